// Package compare says which of two or more models is the more robust. For models A and B, that is
//
//	ratio = A's mean distance / B's mean distance
//
// over the same test images, corruptions and severities. Below 1, A is the more robust. The ratio is taken on each
// seed, and package verdict gives its geometric mean a 95% interval.
//
// The models may be of one study or of several. Read compare.go first. alike.go says when results can be compared.
package compare

import (
	"errors"
	"fmt"
	"slices"

	"cfrlab/internal/names"
	"cfrlab/lib/results"
)

const (
	// format is the version of a comparison's JSON.
	format = 1
	// maxModels limits a comparison, which has a ratio for every two models.
	maxModels = 50
)

// Entry is one model of a study.
type Entry struct {
	Study *results.Study
	// Model may be empty if the study has only one.
	Model string
	// Name is what the comparison calls the model. By default it is Model.
	Name string
	// Folder is where the study was read from, if it was. It tells apart models of one name.
	Folder string
}

// Comparison sets every two models against each other. It is shown as a whole by nb.Show.
type Comparison struct {
	Format int `json:"format"`
	// Conclusion says in a sentence or two which model is the more robust, if any is.
	Conclusion string `json:"conclusion"`
	// MostRobust names that model. It is empty if none can be named.
	MostRobust string `json:"most_robust"`
	// Notes says what was left out, and what the intervals cover.
	Notes   []string `json:"notes"`
	Setting Setting  `json:"setting"`
	Models  []Model  `json:"models"`
	// Pairs has the first model against each later one, then the second, and so on.
	Pairs []Pair `json:"pairs"`

	// withDo is the setting of a study that has the compared interventions.
	withDo results.Setting
	// subjects groups the test images, as in [results.Setting].
	subjects [][]int
}

// Setting is what all the models were measured on.
type Setting struct {
	Dataset     string `json:"dataset"`
	DatasetKey  string `json:"dataset_key"`
	Features    string `json:"features"`
	FeaturesKey string `json:"features_key"`
	Measure     string `json:"measure"`
	N           int    `json:"n"`
	// Subjects is the number of people or objects that the test images show. Intervals resample them.
	Subjects int `json:"subjects,omitempty"`
	// Values and Interventions are empty unless two of the models have do.
	Values        []float64 `json:"c_values"`
	Interventions []string  `json:"interventions"`
	Corruptions   []string  `json:"corruptions"`
	Severities    []int     `json:"severities"`
}

// Pair is the first model's distances over the second's.
type Pair struct {
	First  string `json:"first"`
	Second string `json:"second"`
	// Counterfactuals is nil if either model has no do.
	Counterfactuals *Ratios `json:"counterfactuals"`
	Reconstructions *Ratios `json:"reconstructions"`
}

// Ratios is a ratio over all cells, and over those of each intervention and of each corruption.
type Ratios struct {
	Overall Ratio `json:"overall"`
	// ByIntervention has a ratio for each value of a category. In the other two, a category's values together
	// weigh as much as one variable.
	ByIntervention []Ratio `json:"by_intervention,omitempty"`
	ByCorruption   []Ratio `json:"by_corruption"`
	// Unseen is the ratio over the corruptions that neither model trained on. It is nil if that is all or none.
	Unseen *Ratio `json:"unseen,omitempty"`
}

// Models compares the named models of one study, or all of them.
func Models(s *results.Study, models ...string) (*Comparison, error) {
	if len(models) == 0 && s != nil {
		models = s.Models
	}
	var entries []Entry
	for _, model := range models {
		entries = append(entries, Entry{Study: s, Model: model})
	}
	return Entries(entries...)
}

// Studies compares all the models of several studies.
func Studies(studies ...*results.Study) (*Comparison, error) {
	if slices.Contains(studies, nil) {
		return nil, errors.New("one of the studies is nil")
	}
	var entries []Entry
	for _, s := range studies {
		for _, model := range s.Models {
			entries = append(entries, Entry{Study: s, Model: model})
		}
	}
	return Entries(entries...)
}

// Entries compares models of any studies. It refuses results that were not measured alike.
// Where corruptions, severities, interventions or values of c differ, it compares the common ones and says so.
func Entries(entries ...Entry) (*Comparison, error) {
	entries, err := resolve(entries)
	if err != nil {
		return nil, err
	}
	c := &Comparison{Format: format}
	if err := c.findCommon(entries); err != nil {
		return nil, err
	}
	seeds := c.pairSeeds(entries)
	for k, e := range entries {
		m, err := c.newModel(e, seeds[k])
		if err != nil {
			return nil, err
		}
		c.Models = append(c.Models, m)
	}
	c.markResizing()
	c.measurePairs()
	c.conclude()
	return c, nil
}

// resolve returns the entries with each model spelt as its study spells it, and with names that differ.
func resolve(given []Entry) ([]Entry, error) {
	if len(given) < 2 || len(given) > maxModels {
		return nil, fmt.Errorf("a comparison takes from 2 to %d models, not %d", maxModels, len(given))
	}
	entries := slices.Clone(given)
	uses := map[string]int{}
	for k := range entries {
		e := &entries[k]
		if err := e.findModel(); err != nil {
			return nil, err
		}
		uses[e.Name]++
	}
	var studies []*results.Study
	taken := map[string]bool{}
	for k := range entries {
		e := &entries[k]
		if !slices.Contains(studies, e.Study) {
			studies = append(studies, e.Study)
		}
		switch {
		case uses[e.Name] > 1 && e.Folder != "":
			e.Name += " in " + e.Folder
		case uses[e.Name] > 1:
			e.Name += fmt.Sprint(" in study ", slices.Index(studies, e.Study)+1)
		}
		if taken[e.Name] {
			return nil, fmt.Errorf("%s is there twice", e.Name)
		}
		taken[e.Name] = true
	}
	return entries, nil
}

func (e *Entry) findModel() error {
	if e.Study == nil {
		return errors.New("an entry has no Study")
	}
	known := e.Study.Models
	if e.Model == "" && len(known) == 1 {
		e.Model = known[0]
	}
	i, err := names.Find("model", e.Model, known)
	if err != nil {
		return err
	}
	e.Model = known[i]
	if e.Name == "" {
		e.Name = e.Model
	}
	return nil
}
