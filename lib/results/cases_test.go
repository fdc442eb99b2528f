package results_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"cfrlab/internal/testkit"
	"cfrlab/lib/results"
)

// format2 has a study with subjects, a category and a mark. Never write it again.
//
// The distances of the model "sound" are 4 for smile, 6 for light, 3 for none, and 1, 2 and 12 for the three poses.
// Those of "deaf" are half of them, but 0.25 for smile, which it did not learn.
const format2 = "testdata/format2/"

func TestACategoryWeighsAsOneVariable(t *testing.T) {
	s := testkit.Must(results.Read(t.Context(), os.DirFS(format2)))
	for want, f := range map[float64]results.Filter{
		2:                     {Intervention: "pose", Value: "Right"},
		5:                     {Intervention: "pose"},
		(4 + 6 + 5 + 3) / 4.0: {},
	} {
		f.Model = "sound"
		mean, _, err := s.Mean(f)
		testkit.OK(t, err)
		testkit.Near(t, "the mean", mean, want, 1e-12)
	}
	both := s.Sample(
		results.Filter{Model: "sound", Intervention: "pose"}, results.Filter{Model: "sound", Intervention: "light"})
	testkit.Near(t, "the sample", both[0].Value, 5.5, 1e-12)
	testkit.Near(t, "the evidence", results.NewTrial("h", only(s, "sound")).Variables[2].Distance.Mean, 5, 1e-12)

	_, _, err := s.Mean(results.Filter{Intervention: "pose", Value: "down"})
	testkit.Fails(t, err, `unknown value "down"`, "left")
	_, _, err = s.Mean(results.Filter{Intervention: "light", Value: "left"})
	testkit.Fails(t, err, "sets a category")
}

// only returns a study of one of the models.
func only(s *results.Study, model string) *results.Study {
	one := &results.Study{Setting: s.Setting, Scores: s.Scores, Importance: s.Importance, Cards: s.CardsOf(model)}
	one.Models = []string{model}
	for _, r := range s.Rows {
		if r.Model == model {
			one.Rows = append(one.Rows, r)
		}
	}
	return one
}

func TestFormat2ReadsBackAndRefusesDamage(t *testing.T) {
	file := func(name string) []byte { return testkit.Must(os.ReadFile(format2 + name)) }
	s := testkit.Must(results.Read(t.Context(), os.DirFS(format2)))
	if !bytes.Equal(s.CSV(), file(results.RowsFile)) || !s.HasInfluence() {
		t.Errorf("it reads back as\n%s", s.CSV())
	}
	with, without := only(s, "sound").Summary(), handMade(t, "fog").Summary()
	if with.Format != 2 || without.Format != 1 {
		t.Errorf("the formats are %d and %d", with.Format, without.Format)
	}
	for phrase, change := range map[string][2]string{
		"not a value of pose": {",right,", ",down,"},
		"test_subjects":       {"[[0,3],", "[[0,6],"},
		"two combinations":    {`["left","right"`, `["left","left"`},
	} {
		folder := fstest.MapFS{}
		for _, name := range []string{results.RowsFile, results.SummaryFile} {
			folder[name] = &fstest.MapFile{Data: bytes.Replace(file(name), []byte(change[0]), []byte(change[1]), 1)}
		}
		_, err := results.Read(t.Context(), folder)
		testkit.Fails(t, err, phrase)
	}
}

func TestAMarkFollowsItsDistances(t *testing.T) {
	s := only(testkit.Must(results.Read(t.Context(), os.DirFS(format2))), "deaf")
	e := evidenceOf(s)
	for _, text := range []string{s.Table().String(), s.UncertaintyTable().String(), e.Table().String()} {
		testkit.Holds(t, text, "do(smile) (not learned)", results.MarkNote)
	}
	for _, file := range [][]byte{s.CSV(), e.CSV()} {
		for line := range strings.Lines(string(file)) {
			if strings.Contains(line, ",smile,") != strings.Contains(line, "not learned") {
				t.Errorf("the line %q", line)
			}
		}
	}
	for _, r := range s.Summary().Robustness {
		if (r.Intervention == "smile") != (len(r.Marks) == 1) {
			t.Errorf("%s has the marks %q", r.Intervention, r.Marks)
		}
	}
}

func TestAMarkedVariableRanksLast(t *testing.T) {
	// ERS predicts that do(b) is the more robust. do(a) has the lower distance.
	s := handMade(t, "shot_noise")
	testkit.Near(t, "the agreement", *s.Summary().Agreement[0].Raw, -1, 1e-12)
	s.Cards = []results.Card{{
		Model: "scmvae", Tracks: []results.Tracking{{Variable: "a"}}, Effects: []results.Effect{{Variable: "a"}},
	}}
	testkit.Near(t, "with do(a) marked", *s.Summary().Agreement[0].Raw, 1, 1e-12)
	testkit.Holds(t, s.AgreementTable().String(), "ranked last (a: not learned)")
	testkit.Holds(t, evidenceOf(s).AgreementTable().String(), "ranked last (a: not learned)")
}

func TestAVariableMayHaveAPlusInItsName(t *testing.T) {
	s := results.Setting{Categories: map[string][]string{"a+b": {"x", "y", "z"}}}
	s.AddIntervention("a+b")
	s.AddIntervention("a+b", "c")
	if s.SetsC("a+b") || s.Cases("a+b+c", 0.5)[1].String() != "do(a+b = y, c = 0.5)" {
		t.Errorf("the cases are %v", s.Cases("a+b+c", 0.5))
	}
}
