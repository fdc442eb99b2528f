package celeba_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/datasets/celeba"
	"cfrlab/datasets/folder"
	"cfrlab/datasets/graphs"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/faces"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// meanings gives the attribute of each variable, and the variable's value in a face that has the attribute.
var meanings = map[string]struct {
	attribute string
	value     float64
}{
	"gender":     {attribute: "Male", value: 1},
	"smile":      {attribute: "Smiling", value: 1},
	"eyes_open":  {attribute: "Narrow_Eyes", value: -1},
	"mouth_open": {attribute: "Mouth_Slightly_Open", value: 1},
	"age":        {attribute: "Young", value: 1},
	"bald":       {attribute: "Bald", value: 1},
	"beard":      {attribute: "No_Beard", value: -1},
	"Chubby":     {attribute: "Chubby", value: 1},
}

func checkFaces(t *testing.T, set dataset.Set) {
	t.Helper()
	for i := range set.Len() {
		for v, variable := range set.Info().Variables {
			want := meanings[variable.Name].value
			if !faces.Has(i, meanings[variable.Name].attribute) {
				want = -want
			}
			testkit.Near(t, variable.Name, variable.Normalise(set.Item(i).Labels[v]), want, 0)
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

func TestBothLayoutsGiveOneSetWithTheSignsPutRight(t *testing.T) {
	testkit.EmptyStore(t)
	official, kaggle := t.TempDir(), t.TempDir()
	faces.Write(t, official, 20, false)
	faces.Write(t, kaggle, 20, true)
	for name, tried := range map[string][]*dag.Graph{
		"celeba-smile": nil,
		"celeba-beard": {testkit.Must(graphs.Builtin("celeba-beard"))},
		"celeba":       {testkit.Must(dag.Parse("smile -> Chubby"))},
	} {
		set := testkit.Must(celeba.Open(t.Context(), official, folder.Options{Graphs: tried}))
		info := set.Info()
		other := testkit.Must(celeba.Open(t.Context(), kaggle, folder.Options{Graphs: tried})).Info()
		if info.Key != other.Key || info.Benchmark != name || info.DefaultC() != 0.8 {
			t.Errorf("%+v\n%+v", info, other)
		}
		checkFaces(t, set)
	}
	testkit.OK(t, os.Remove(filepath.Join(official, "Img/img_align_celeba/000002.jpg")))
	_, err := celeba.Open(t.Context(), official, folder.Options{})
	testkit.Fails(t, err, `line 4: there is no image "000002.jpg"`, "--skip-missing")
}

func TestPNGImagesUnderAConvertedList(t *testing.T) {
	testkit.EmptyStore(t)
	dir := t.TempDir()
	faces.Write(t, dir, 20, true)
	jpegs := filepath.Join(dir, "img_align_celeba")
	for _, file := range testkit.Must(picture.Names(filepath.Join(jpegs, "img_align_celeba"))) {
		image := testkit.Must(picture.Read(file.Path))
		testkit.OK(t, image.Write(filepath.Join(dir, "img_align_celeba_png", file.Stem()+".png")))
	}
	testkit.OK(t, os.RemoveAll(jpegs))
	list := filepath.Join(dir, "list_attr_celeba.csv")
	converted := strings.Replace(string(testkit.Must(os.ReadFile(list))), "image_id", "filename", 1)
	testkit.OK(t, os.WriteFile(list, []byte(converted), 0o666))

	set := testkit.Must(celeba.Open(t.Context(), dir, folder.Options{}))
	checkFaces(t, set)
	testkit.Holds(t, strings.Join(set.Info().Notes, " "), "eyes_open is binary (+1 is not Narrow_Eyes)", "4 to test")
}
