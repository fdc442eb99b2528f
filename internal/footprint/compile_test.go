//go:build gpu

package footprint_test

import (
	"fmt"
	"runtime/debug"
	"testing"

	"cfrlab/datasets"
	"cfrlab/datasets/graphs"
	"cfrlab/datasets/pendulum"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/faces"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/models"
	"cfrlab/lib/study"
)

// compile compiles a study for both cards, and logs the memory of each program.
func compile(t *testing.T, c study.Config) {
	for _, card := range []string{"h100", "t4"} {
		t.Run(card, func(t *testing.T) {
			defer debug.FreeOSMemory()
			needs, err := study.FootprintOn(t.Context(), c, card)
			testkit.OK(t, err)
			t.Log("\n", needs.Table())
			// The features and the model each train and run, and the model may be attacked.
			if want := 4 + len(c.Corruptions); len(needs.Parts) != want {
				t.Errorf("%d stages were compiled, want %d", len(needs.Parts), want)
			}
			for _, part := range needs.Parts {
				if part.Programs[0].Inputs == 0 {
					t.Errorf("%s of %s takes no input", part.Stage, part.Network)
				}
			}
		})
	}
}

func TestEveryModelCompiles(t *testing.T) {
	dir := t.TempDir()
	faces.Write(t, dir, 200, false)
	smile := datasets.Options{}
	smile.Folder.Graphs = append(smile.Folder.Graphs, testkit.Must(graphs.Builtin("celeba-smile")))
	type setting struct {
		profile models.Profile
		data    dataset.Set
	}
	for _, s := range []setting{
		{profile: models.Quick, data: pendulum.Default()},
		{profile: models.Photo, data: testkit.Must(datasets.Open("portraits", datasets.Options{}))},
		{profile: models.Paper, data: pendulum.Default()},
		{profile: models.Paper, data: testkit.Must(datasets.Open(dir, smile))}, // CelebA has other VAEs
	} {
		for _, name := range models.Names() {
			c := study.Config{
				Train:       models.Config{Data: s.data, Profile: s.profile, Model: name},
				Extractor:   features.Choice{Name: "tuned"},
				Corruptions: testkit.Must(corrupt.Named("attack")),
			}
			if testkit.Must(c.Train.Resolve()).Attackable() != nil {
				c.Corruptions = nil
			}
			t.Run(fmt.Sprint(s.profile, "/", s.data.Info().Name, "/", name), func(t *testing.T) { compile(t, c) })
		}
	}
}

func TestEveryExtractorCompiles(t *testing.T) {
	for _, name := range features.Names() {
		if name == "inception-int16" {
			continue // it always runs on the CPU
		}
		c := study.Config{Train: models.Config{Data: pendulum.Default()}, Extractor: features.Choice{Name: name}}
		t.Run(name, func(t *testing.T) { compile(t, c) })
	}
}
