package folder_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cfrlab/datasets/folder"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// lookAlike is the toy set, in which the training image 1 has the pixels of the test image 0.
type lookAlike struct{ toy.Set }

func (s lookAlike) Image(i int) (*picture.Image, error) {
	if i == 1 {
		i = 0
	}
	return s.Set.Image(i)
}

// renderedLookAlike is the same set as a [dataset.Simulator].
type renderedLookAlike struct{ lookAlike }

func (s renderedLookAlike) Counterfactual(i int, _ map[int]float64) []float64 {
	return s.Item(i).Labels
}

func (s renderedLookAlike) Render(i int, _ []float64) *picture.Image { return testkit.Must(s.Image(i)) }

func TestRenderedImagesThatLookAlikeAreKeptUntilTheFolderChanges(t *testing.T) {
	testkit.EmptyStore(t)
	export := func(set dataset.Set) string {
		dir := t.TempDir()
		testkit.OK(t, dataset.Export(t.Context(), set, dir))
		return dir
	}
	leftOut := func(dir string) int {
		return toy.Set{}.Len() - testkit.Must(folder.Open(t.Context(), dir, folder.Options{})).Len()
	}
	if n := leftOut(export(lookAlike{})); n != 1 {
		t.Errorf("of a set that is not rendered, %d images are left out, want the copy", n)
	}

	dir := export(renderedLookAlike{})
	if n := leftOut(dir); n != 0 {
		t.Errorf("of a rendered set, %d images are left out", n)
	}

	// A copy of the folder has no record of who wrote it, but the same export changes none of its files.
	elsewhere := t.TempDir()
	testkit.OK(t, os.CopyFS(elsewhere, os.DirFS(dir)))
	testkit.OK(t, dataset.Export(t.Context(), renderedLookAlike{}, elsewhere))

	testImage := testkit.Must(os.ReadFile(filepath.Join(dir, "3.png")))
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "4.png"), testImage, 0o666))
	if n := leftOut(dir); n != 2 {
		t.Errorf("after a test image is copied over a training one, %d images are left out, want 2", n)
	}
}

// unsorted is a rendered set whose variables are not in order of name.
type unsorted struct{ renderedLookAlike }

func (s unsorted) Info() dataset.Info {
	info := s.renderedLookAlike.Info()
	info.Variables[0].Name = "z"
	info.Graph = testkit.Must(dag.Parse("z -> b -> c"))
	return info
}

func TestAnExportIsTunedInTheRenderedOrderUnderAnyGraph(t *testing.T) {
	testkit.EmptyStore(t)
	w := workspace{TB: t, dir: t.TempDir()}
	testkit.OK(t, dataset.Export(t.Context(), unsorted{}, w.dir))
	keys := map[string]bool{}
	for _, graph := range []string{"z -> b -> c", "c -> B -> z"} {
		w.write("graph.dag", graph)
		sorted, _, err := dataset.SortVariables(testkit.Must(folder.Open(t.Context(), w.dir, folder.Options{})))
		testkit.OK(t, err)
		if got := sorted.Info().Names(); !slices.EqualFunc(got, []string{"z", "b", "c"}, strings.EqualFold) {
			t.Errorf("under %s the order is %v", graph, got)
		}
		keys[sorted.Info().Key] = true
	}
	if len(keys) != 1 {
		t.Errorf("the graphs give the keys %v", keys)
	}
}
