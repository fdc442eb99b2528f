package results

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/margin"
	"cfrlab/lib/metric"
	"cfrlab/lib/verdict"
)

// Setting is what every figure of a study is conditional on.
type Setting struct {
	Dataset    string `json:"dataset"`
	DatasetKey string `json:"dataset_key"`
	Graph      string `json:"graph,omitempty"`
	// Benchmark is set if the data and the graph are those of the papers: see dataset.Info.
	Benchmark string            `json:"benchmark,omitempty"`
	Size      [2]int            `json:"size,omitzero"`
	Notes     []string          `json:"notes,omitempty"` // on how the data was read
	Versions  map[string]string `json:"versions,omitempty"`

	Profile     string        `json:"profile"`
	Backend     string        `json:"backend"`
	Features    string        `json:"features"`
	FeaturesKey string        `json:"features_key"`
	Weights     string        `json:"weights,omitempty"` // the extractor's pretrained ones
	Metric      metric.Metric `json:"metric,omitempty"`
	N           int           `json:"n"`
	// C is the first of Values. Claims, and figures that name no other, are at C.
	C      float64   `json:"c"`
	Values []float64 `json:"c_values,omitempty"`

	Models    []string          `json:"models"`
	Twins     []string          `json:"twins,omitempty"` // the models that use no graph
	Layer     string            `json:"layer,omitempty"` // empty if each model has its default
	Edges     string            `json:"edges,omitempty"`
	Steps     int               `json:"steps,omitempty"`
	Batch     int               `json:"batch,omitempty"`
	Rate      float64           `json:"rate,omitempty"`
	Free      *int              `json:"free,omitempty"`
	Lipschitz *margin.Lipschitz `json:"lipschitz,omitempty"`
	Augment   []string          `json:"augment,omitempty"`
	Smooth    float64           `json:"smooth,omitempty"`
	Seeds     []int64           `json:"seeds"`

	// Interventions lists the variables and the joint interventions, if any model has do, and then None.
	Interventions []string `json:"interventions"`
	Corruptions   []string `json:"corruptions"`
	Severities    []int    `json:"severities"`

	// Categories has the words of each variable that is a category. It is set to each of them, and not to c.
	Categories map[string][]string `json:"categories,omitempty"`
	// Sets has the variables of each intervention whose name does not show them, because one has a + in its own.
	Sets map[string][]string `json:"intervention_variables,omitempty"`

	// Own lists the models whose networks are the user's. The profile, the layer and the edges say
	// nothing of them, and they belong to no family, whatever their names.
	Own []string `json:"own_models,omitempty"`
	// Variants has the settings of each model that was trained otherwise than the fields above say.
	Variants map[string]string `json:"variants,omitempty"`
	// TrainedOn has, for each hardened model, the study's corruptions that it saw in training.
	TrainedOn map[string][]string `json:"trained_on,omitempty"`
	// Graphs has the graph of each model that follows another than Graph. Discovering lists those that find their own.
	Graphs      map[string]string `json:"model_graphs,omitempty"`
	Discovering []string          `json:"discovering,omitempty"`
	// StepLimit is the value of CFRLAB_STEP_LIMIT if that cut any training short, and otherwise 0.
	StepLimit int `json:"step_limit,omitempty"`
	// Extrapolated says that a value of c lies far outside the labels.
	Extrapolated bool `json:"extrapolated,omitempty"`
	// TestImages names the N images that every distance is measured on. Older files do not say.
	TestImages []string `json:"test_images,omitempty"`
	// Subjects groups the test images by the person or object that they show. A group holds positions in TestImages.
	// Intervals resample whole groups. It is empty if no two test images show the same subject.
	Subjects [][]int `json:"test_subjects,omitempty"`
	// Source is empty unless the study was run from the command line.
	Source Source `json:"source,omitzero"`
}

// Source is where a study's data and models came from, so that it can be run again.
// Paths are as the user typed them, with ~ for the home folder. It never holds a program's command.
type Source struct {
	// Flags has the value of each flag that was given and that can change a result. A list has several.
	Flags map[string][]string `json:"flags,omitempty"`
	// ModelFiles lists the model folders and the ONNX files.
	ModelFiles []string `json:"model_files,omitempty"`
	// Programs names the models that another program ran.
	Programs []string `json:"programs,omitempty"`
}

// BuiltIn reports whether the study has the built-in model of this name.
func (s Setting) BuiltIn(model string) bool {
	return slices.Contains(s.Models, model) && !slices.Contains(s.Own, model)
}

// hasProfile reports whether any model was built from the profile.
func (s Setting) hasProfile() bool {
	return s.Profile != "" && (len(s.Own) == 0 || slices.ContainsFunc(s.Models, s.BuiltIn))
}

// Describe names what a distance is measured on. Every figure needs it.
func (s Setting) Describe() string { return s.describeAt(nil) }

// DescribeWhole is [Setting.Describe] for a figure that covers every value of c.
func (s Setting) DescribeWhole() string { return s.describeAt(s.Values) }

// describeAt names the given values of c, or by default the first.
func (s Setting) describeAt(values []float64) string {
	if len(values) == 0 {
		values = []float64{s.C}
	}
	parts := []string{s.Dataset}
	if s.hasProfile() {
		profile := s.Profile + " profile"
		if len(s.Own) > 0 {
			profile += " except for " + strings.Join(s.Own, " and ")
		}
		parts = append(parts, profile)
	}
	parts = append(parts, s.Features+" features", fmt.Sprint("N = ", s.N)+verdict.OfSubjects(len(s.Subjects)))
	if len(s.Categories) == 0 || slices.ContainsFunc(s.Interventions, s.SetsC) {
		parts = append(parts, "c = "+joinNumbers(values))
	}
	if s.Extrapolated {
		parts = append(parts, "extrapolated beyond the labels")
	}
	if s.Lipschitz != nil {
		parts = append(parts, "held to "+s.Lipschitz.String())
	}
	if hardening := s.Hardening(); hardening != "" {
		parts = append(parts, "trained with "+hardening)
	}
	if s.Steps > 0 {
		parts = append(parts, fmt.Sprint(s.Steps, " steps"))
	}
	if s.Rate > 0 {
		parts = append(parts, fmt.Sprint("a learning rate of ", s.Rate))
	}
	if s.StepLimit > 0 {
		parts = append(parts, margin.CutShort(s.StepLimit))
	}
	return strings.Join(parts, ", ")
}

// Conditions names all that a verdict holds under.
func (s Setting) Conditions() string {
	return fmt.Sprintf("%s; %s over %d corruptions at severities %s; seeds %s",
		s.Describe(), s.Measure(), len(s.Corruptions), joinNumbers(s.Severities), joinNumbers(s.Seeds))
}

func joinNumbers[T int | int64 | float64](numbers []T) string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = fmt.Sprint(number)
	}
	return strings.Join(texts, ", ")
}

// Warnings returns a sentence for each reason not to take the study's figures at face value.
func (s Setting) Warnings() []string {
	var warnings []string
	if s.StepLimit > 0 {
		warnings = append(warnings, stepLimitWarning(s.StepLimit))
	}
	if s.Extrapolated {
		warnings = append(warnings, "A value of c lies far outside the labels, so the models extrapolate.")
	}
	if len(s.Subjects) == 1 {
		warnings = append(warnings, "Since "+verdict.OneSubject+", the intervals say nothing of any other.")
	}
	return warnings
}

// Bootstrap resamples the test images, or their subjects if they have any.
func (s Setting) Bootstrap() *verdict.Bootstrap { return verdict.NewBootstrap(s.N, s.Subjects...) }

// Resampled names what the intervals resample: "test images", or "8 test subjects".
func (s Setting) Resampled() string { return verdict.Resampled(len(s.Subjects)) }

// checkSubjects refuses groups that do not hold each test image once.
func (s Setting) checkSubjects() error {
	if len(s.Subjects) == 0 {
		return nil
	}
	positions := slices.Sorted(slices.Values(slices.Concat(s.Subjects...)))
	complete := len(positions) == s.N && !slices.ContainsFunc(s.Subjects, func(g []int) bool { return len(g) == 0 })
	for k, position := range positions {
		complete = complete && position == k
	}
	if !complete {
		return fmt.Errorf("its test_subjects do not hold each of the %d test images once", s.N)
	}
	return nil
}

func stepLimitWarning(limit int) string {
	return margin.CutShort(limit) + ", so these are not the figures of trained models."
}

// Measure is what the study's distance is called. It is FID or KID only on Inception's features.
func (s Setting) Measure() string {
	inception := strings.HasPrefix(s.Features, "inception") && s.Weights != ""
	switch {
	case inception && s.Metric == metric.KID:
		return "KID"
	case inception && s.Metric == metric.Frechet:
		return "FID"
	}
	return s.Metric.Title()
}

// noiseCorruptions are the corruptions whose effect ERS predicts.
var noiseCorruptions = []string{"gaussian_noise", "shot_noise", "impulse_noise", "speckle_noise"}

// Noises lists the study's noise corruptions, which are those whose effect ERS predicts.
func (s Setting) Noises() []string {
	noises := []string{}
	for _, name := range s.Corruptions {
		if slices.Contains(noiseCorruptions, name) {
			noises = append(noises, name)
		}
	}
	return noises
}

// HasAllNoises reports whether the study has all four noise corruptions.
func (s Setting) HasAllNoises() bool { return len(s.Noises()) == len(noiseCorruptions) }

// DescribeCorruptions names what the images were corrupted by, to follow "under" or "robustness to":
// "noise", "fog", "fog and frost" or "16 corruptions".
func (s Setting) DescribeCorruptions() string {
	count := len(s.Corruptions)
	switch {
	case count > 1 && count == len(s.Noises()):
		return "noise"
	case count == 1 || count == 2:
		return strings.Join(s.Corruptions, " and ")
	}
	return fmt.Sprint(count, " corruptions")
}
