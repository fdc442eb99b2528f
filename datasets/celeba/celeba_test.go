package celeba_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"cfrlab/datasets/celeba"
	"cfrlab/datasets/folder"
	"cfrlab/datasets/graphs"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/faces"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

func TestBothLayoutsGiveOneSetWithTheSignsPutRight(t *testing.T) {
	testkit.EmptyStore(t)
	official, kaggle := t.TempDir(), t.TempDir()
	faces.Write(t, official, 20, false)
	faces.Write(t, kaggle, 20, true)
	means := map[string]func(i int) bool{
		"gender": func(i int) bool { return faces.Has(i, "Male") }, "smile": func(i int) bool { return faces.Has(i, "Smiling") },
		"eyes_open": func(i int) bool { return !faces.Has(i, "Narrow_Eyes") }, "mouth_open": func(i int) bool { return faces.Has(i, "Mouth_Slightly_Open") },
		"age": func(i int) bool { return faces.Has(i, "Young") }, "bald": func(i int) bool { return faces.Has(i, "Bald") },
		"beard": func(i int) bool { return !faces.Has(i, "No_Beard") }, "Chubby": func(i int) bool { return faces.Has(i, "Chubby") },
	}
	for name, tried := range map[string][]*dag.Graph{
		"celeba-smile": nil, "celeba-beard": {testkit.Must(graphs.Builtin("celeba-beard"))}, "celeba": {testkit.Must(dag.Parse("smile -> Chubby"))},
	} {
		set := testkit.Must(celeba.Open(t.Context(), official, folder.Options{Graphs: tried}))
		info := set.Info()
		if other := testkit.Must(celeba.Open(t.Context(), kaggle, folder.Options{Graphs: tried})).Info(); info.Key != other.Key || info.Benchmark != name || info.DefaultC() != 0.8 {
			t.Errorf("%+v\n%+v", info, other)
		}
		for i := range set.Len() {
			for v, variable := range info.Variables {
				if got := variable.Normalise(set.Item(i).Labels[v]); got != map[bool]float64{true: 1, false: -1}[means[variable.Name](i)] {
					t.Errorf("face %d has %s = %v", i, variable.Name, got)
				}
			}
		}
		for split, want := range map[dataset.Split][]int{dataset.Validation: {3, 8, 13, 18}, dataset.Test: {4, 9, 14, 19}} {
			if got := slices.Sorted(slices.Values(dataset.Select(set, split, 0))); !slices.Equal(got, want) {
				t.Errorf("%s is %v", split, got)
			}
		}
		// Only the right crop has no black in its corners.
		if m := testkit.Must(set.Image(0)); m.W != 128 || m.H != 128 || m.Pix[0] < 200 || m.Pix[len(m.Pix)-1] < 200 {
			t.Errorf("the crop is %d×%d, from %d to %d", m.W, m.H, m.Pix[0], m.Pix[len(m.Pix)-1])
		}
	}
	testkit.OK(t, os.Remove(filepath.Join(official, "Img/img_align_celeba/000002.jpg")))
	_, err := celeba.Open(t.Context(), official, folder.Options{})
	testkit.Fails(t, err, `line 4: there is no image "000002.jpg"`, "--skip-missing")
}
