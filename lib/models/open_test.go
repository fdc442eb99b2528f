package models_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/gradient"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/study"
)

func saved(t *testing.T, c models.Config) (m *models.Model, dir string) {
	t.Setenv("CFRLAB_STEP_LIMIT", "30")
	c.Data = toy.Set{}
	m = testkit.Must(models.Train(t.Context(), c))
	dir = filepath.Join(t.TempDir(), "kept")
	testkit.OK(t, study.Save(t.Context(), m, dir))
	return m, dir
}

func TestASavedModelNeedsNoDataAndNoStore(t *testing.T) {
	testkit.EmptyStore(t)
	images := testkit.Must(dataset.Sample(t.Context(), toy.Set{}, 3))
	do := dataset.Do{"a": 0.5}
	for _, c := range []models.Config{
		{Model: "causalvae", Free: new(2), Lipschitz: new(models.Lipschitz)},
		{Model: "dear", Edges: models.Given},
		{Model: "causaldiffae"},
	} {
		m, dir := saved(t, c)
		want := testkit.Must(m.Counterfactual(t.Context(), images, do))
		gradient.OnEachBackend(t, func(t *testing.T, on backend.Name) {
			store := testkit.EmptyStore(t)
			opened := testkit.Must(models.Open(t.Context(), models.Saved{Dir: dir, Backend: on}))
			tolerance := 0.1 // levels
			if on == m.Backend {
				tolerance = 0
			}
			for i, got := range testkit.Must(opened.Counterfactual(t.Context(), images, do)) {
				testkit.Near(t, c.Model, picture.MeanDifference(got, want[i]), 0, tolerance)
			}
			if entries := testkit.Must(os.ReadDir(store)); len(entries) > 0 || opened.Info().Name != "kept" {
				t.Errorf("%+v left %v in the store", opened.Info(), entries)
			}
			testkit.Fails(t, opened.Config.Check(dataset.Do{"a": 20}), "far outside")
		})
	}
}

// reordered is the toy set with its variables in reverse, and a in other units.
type reordered struct{ toy.Set }

func (r reordered) Info() dataset.Info {
	info := r.Set.Info()
	info.Key = "reordered"
	info.Variables[0] = dataset.Variable{Name: "a", Centre: 0.25, Scale: 0.5}
	slices.Reverse(info.Variables)
	return info
}

func (r reordered) Item(i int) dataset.Item {
	item := r.Set.Item(i)
	slices.Reverse(item.Labels)
	return item
}

func TestASavedModelTakesTheUnitsOfTheSetThatItIsUsedOn(t *testing.T) {
	testkit.EmptyStore(t)
	m, dir := saved(t, models.Config{})
	opened := testkit.Must(models.Open(t.Context(), models.Saved{Dir: dir, Data: reordered{}}))
	images := testkit.Must(dataset.Sample(t.Context(), toy.Set{}, 1))
	// Both interventions set a to 0.75 in raw units.
	want := testkit.Must(m.Latents(t.Context(), images, dataset.Do{"a": 0.75}))[0]
	got := testkit.Must(opened.Latents(t.Context(), images, dataset.Do{"a": 1}))[0]
	if !slices.Equal(got, []float64{want[2], want[1], 1}) {
		t.Errorf("got %v, from %v", got, want)
	}
}

func TestADamagedFolderIsRefusedWithTheCause(t *testing.T) {
	testkit.EmptyStore(t)
	_, dir := saved(t, models.Config{Model: "causalvae"})
	replace := func(old, with string) func([]byte) []byte {
		return func(content []byte) []byte { return []byte(strings.Replace(string(content), old, with, 1)) }
	}
	half := func(content []byte) []byte { return content[:len(content)/2] }
	for _, c := range []struct {
		file, phrase string
		edit         func([]byte) []byte
	}{
		{models.WeightsFile, "model.safetensors is damaged", half},
		{models.DescriptionFile, "model.json is damaged", half},
		{models.DescriptionFile, "newer cfrlab", replace(`"format": 1`, `"format": 2`)},
		{models.DescriptionFile, "version 7", replace(`"version": 1`, `"version": 7`)},
		{models.DescriptionFile, "does not fit", replace(`"free": 0`, `"free": 3`)},
		{models.DescriptionFile, "edges/0 to 2", replace(`"graph": "`, `"graph": "a, b, c\na -> c\n`)},
	} {
		path := filepath.Join(dir, c.file)
		whole := testkit.Must(os.ReadFile(path))
		testkit.OK(t, os.WriteFile(path, c.edit(bytes.Clone(whole)), 0o666))
		_, err := models.Open(t.Context(), models.Saved{Dir: dir})
		testkit.Fails(t, err, c.phrase)
		testkit.OK(t, os.WriteFile(path, whole, 0o666))
	}
	_, err := models.Open(t.Context(), models.Saved{Dir: t.TempDir()})
	testkit.Fails(t, err, "no file model.json")
}
