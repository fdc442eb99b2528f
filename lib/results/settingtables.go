package results

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cfrlab/lib/table"
)

// PretrainedWeights takes [Setting.Weights] apart. Both parts are empty for an extractor that has none.
func (s Setting) PretrainedWeights() (name, checksum string) {
	name, checksum, _ = strings.Cut(s.Weights, " sha256:")
	return name, checksum
}

// SettingTable lists what a reader needs to run the study again.
func (s Setting) SettingTable() table.Table {
	t := table.Table{
		Title:  "What the study was measured on",
		Header: []string{"what", "was used"},
		Notes:  append([]string{s.Conditions() + "."}, s.Notes...),
		Rows: [][]string{
			{"data", fmt.Sprintf("%s, %d×%d", s.Dataset, s.Size[0], s.Size[1])},
			{"its key", s.DatasetKey},
			{"backend", s.Backend},
			{"features", s.Features},
			{"their key", s.FeaturesKey},
		},
	}
	if len(s.Subjects) > 1 {
		t.Rows = append(t.Rows, []string{"intervals resample", s.Resampled()})
	}
	if name, checksum := s.PretrainedWeights(); checksum != "" {
		t.Rows = append(t.Rows, []string{"their weights", name}, []string{"SHA-256", checksum})
	}
	for _, module := range slices.Sorted(maps.Keys(s.Versions)) {
		t.Rows = append(t.Rows, []string{module, s.Versions[module]})
	}
	return t
}

// KeyTable says which model each name stands for.
func KeyTable(cards ...Card) table.Table {
	t := table.Table{
		Title:  "The models and their keys",
		Header: []string{"model", "seed", "key", "settings"},
		Notes:  []string{"Two models with the same key are the same model."},
	}
	for _, c := range cards {
		t.Rows = append(t.Rows, []string{c.Label(), strconv.FormatInt(c.Seed, 10), c.Key, c.Settings})
	}
	return t
}
