package morphomnist_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"cfrlab/datasets/folder"
	"cfrlab/datasets/morphomnist"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
)

func TestFilesByHand(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) {
		testkit.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	digits := "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x1c\x00\x00\x00\x1c"
	for _, stroke := range []string{"\x10\x64\x6e\x78", "\xff\xff\xff\x01"} {
		digits += stroke + string(bytes.Repeat([]byte{0}, 780))
	}
	write("train-images-idx3-ubyte", strings.NewReplacer("\x10", "\x11", "\x01", "\x03").Replace(digits))
	write("t10k-images-idx3-ubyte", digits)
	write("train-morpho.csv", "index,thickness,intensity\n1,3,250\n0,2,100\n")
	write("t10k-morpho.csv", "index,area,thickness\n0,9,1.5\n1,9,4\n")
	set := testkit.Must(morphomnist.Open(dir, folder.Options{}))
	train, test := set.Item(0), set.Item(2)
	if train.Test || train.Labels[1] != 100 || !test.Test || test.Labels[0] != 1.5 || test.Labels[1] != 110 {
		t.Errorf("%+v %+v", train, test)
	}
	write("t10k-morpho.csv", "index,thickness\n0,1.5\n")
	_, err := morphomnist.Open(dir, folder.Options{})
	testkit.Fails(t, err, "image 1 has no row")
	write("t10k-images-idx3-ubyte", digits[:900])
	_, err = morphomnist.Open(dir, folder.Options{})
	testkit.Fails(t, err, "t10k-images-idx3-ubyte is not a readable")
}

func TestMeasuredIntensityFollowsThePublishedOne(t *testing.T) {
	set := testkit.Must(morphomnist.Open(testkit.Reference(t, "morphomnist"), folder.Options{}))
	items := dataset.Select(set, dataset.Test, 0)
	var measured, published []float64
	for _, i := range items {
		measured = append(measured, morphomnist.Intensity(testkit.Must(set.Image(i)).Pix))
		published = append(published, set.Item(i).Labels[1])
	}
	testkit.Near(t, "the share held out", float64(len(items))/10_000, 0.2, 0.01)
	testkit.Near(t, "the correlation", stat.Correlation(measured, published, nil), 1, 0.002)
	testkit.Near(t, "the mean", stat.Mean(measured, nil), stat.Mean(published, nil), 2)
}

func TestAGraphMayNameTheDigitAndAnyMeasurement(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) {
		testkit.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	for p, part := range []string{"train", "t10k"} {
		images := "\x00\x00\x08\x03\x00\x00\x00\x03\x00\x00\x00\x1c\x00\x00\x00\x1c"
		for i := range 3 {
			images += string(bytes.Repeat([]byte{byte(10*p + i)}, 784))
		}
		write(part+"-images-idx3-ubyte", images)
		write(part+"-morpho.csv", "index,thickness,slant\n2,4,3\n0,2,-1\n1,3,1\n")
	}
	open := func(graph string) (*morphomnist.Set, error) {
		return morphomnist.Open(dir, folder.Options{Graphs: []*dag.Graph{testkit.Must(dag.Parse(graph))}})
	}
	const graph = "Digit -> slant, thickness"
	_, err := open(graph)
	testkit.Fails(t, err, "no train-labels-idx1-ubyte")
	write("train-labels-idx1-ubyte", "\x00\x00\x08\x01\x00\x00\x00\x03\x07\x00\x09")
	write("t10k-labels-idx1-ubyte", "\x00\x00\x08\x01\x00\x00\x00\x03\x07\x00\x0a")
	_, err = open(graph)
	testkit.Fails(t, err, "t10k-labels-idx1-ubyte does not hold a digit")
	write("t10k-labels-idx1-ubyte", "\x00\x00\x08\x01\x00\x00\x00\x03\x07\x00\x09")

	set := testkit.Must(open(graph))
	variables := set.Info().Variables
	// The slants -1, 1 and 3 have a mean of 1 and a standard deviation of 2.
	got := fmt.Sprint(variables, set.Item(2).Labels, set.Info().Grey)
	const want = "[{Digit 0 1 false [0 1 2 3 4 5 6 7 8 9]} {slant 1 4 false []} {thickness 2.5 1.25 false []}]"
	if got != want+" [9 3 4] true" {
		t.Error(got)
	}
	testkit.Must(dataset.Validate(t.Context(), set))
	_, err = open("colour -> thickness")
	testkit.Fails(t, err, `no column "colour"`, "thickness, slant", "digit")
	published := testkit.Must(morphomnist.Open(dir, folder.Options{}))
	if testkit.Must(open("intensity -> thickness")).Info().Key != published.Info().Key {
		t.Error("a graph of the default variables gives another set")
	}
}
