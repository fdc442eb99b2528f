package onnx

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gomlx/compute-onnx/support/protos"

	"cfrlab/internal/testkit"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
)

// shift is how much brighter a model makes the first value of the first image, which is black.
func shift(t *testing.T, m *Model, do dataset.Do) float64 {
	return float64(generate(t, m, pack(1, 1), 1, do)[0][0])
}

func TestValuesAreInTheLabelsUnitsAndTheGivenOrder(t *testing.T) {
	path := save(t, brightening("images", "set", "value"))
	m := mustOpen(t, path)
	if info := m.Info(); info.Name != "mine" || info.W != testW || info.H != testH || info.NoDo {
		t.Errorf("info is %+v", info)
	}
	testkit.Near(t, "no intervention", shift(t, m, nil), 0, 0)
	testkit.Near(t, "cause = 9", shift(t, m, dataset.Do{"cause": 1}), 0.09, 1e-6)
	testkit.Near(t, "cause = 9, effect = -10", shift(t, m, dataset.Do{"cause": 1, "effect": 1}), 0.08, 1e-6)

	var notes string
	ctx := progress.With(t.Context(), func(e progress.Event) { notes += e.Text })
	file := File{Path: path, Name: "other", Data: data, Variables: []string{"Effect", "cause"}}
	swapped := testkit.Must(Open(ctx, file))
	testkit.Near(t, "cause = 9 in the second column", shift(t, swapped, dataset.Do{"cause": 1}), 0.009, 1e-6)
	testkit.Holds(t, notes, "other: the columns of set and value are effect, cause")

	for phrase, variables := range map[string][]string{
		"must list all 2": {"cause"}, "cause twice": {"cause", "cause"}, "angle": {"angle", "cause"},
	} {
		_, err := Open(t.Context(), File{Path: path, Data: data, Variables: variables})
		testkit.Fails(t, err, phrase)
	}
}

func TestInputsAreFoundHoweverTheyAreNamed(t *testing.T) {
	reversed := brightening("images.1", "set_", "value.3")
	slices.Reverse(reversed.Input)
	boolean := brightening("images", "set", "value")
	typed(boolean.Input[1], protos.TensorProto_BOOL)
	withLatents := brightening("images", "set", "value")
	withLatents.Output = slices.Insert(withLatents.Output, 0, shaped("noise", 0, 2))
	withLatents.Node = append(withLatents.Node, newNode("RandomNormalLike", "noise", "value"))
	weightsAsInputs := brightening("images", "set", "value")
	weightsAsInputs.Input = append(weightsAsInputs.Input, shaped("shares", 2, 1))
	for name, g := range map[string]*protos.GraphProto{
		"by their order":     brightening("input.1", "onnx::Mul_1", "onnx::Mul_2"),
		"by their names":     reversed,
		"set as booleans":    boolean,
		"with other outputs": withLatents,
		"weights as inputs":  weightsAsInputs,
	} {
		testkit.Near(t, name, shift(t, mustOpen(t, save(t, g)), dataset.Do{"cause": 1}), 0.09, 1e-6)
	}
}

func TestAModelThatReadsOnlyImagesReconstructs(t *testing.T) {
	kept, dropped := graphOf(newNode("Identity", "out", "images")), graphOf(newNode("Identity", "out", "images"))
	dropped.Input = dropped.Input[:1]
	for _, g := range []*protos.GraphProto{kept, dropped} {
		m, images := mustOpen(t, save(t, g)), firstImages(3)
		drawn := testkit.Must(models.Counterfactual(t.Context(), m, images))
		if !m.Info().NoDo || !slices.Equal(drawn[2].Pix, images[2].Pix) {
			t.Errorf("it does not reconstruct, or claims to intervene: %+v", m.Info())
		}
		_, err := models.Counterfactual(t.Context(), m, images, dataset.Do{"cause": 0})
		testkit.Fails(t, err, "reads neither set nor value")
	}
}

func TestAModelThatBreaksTheContractIsRefused(t *testing.T) {
	withInput := func(i int, input *protos.ValueInfoProto) *protos.GraphProto {
		g := brightening("images", "set", "value")
		g.Input[i] = input
		return g
	}
	mapped := func(scale, offset float32) *protos.GraphProto {
		return graphOf(number("scale", scale), number("offset", offset),
			newNode("Mul", "scaled", "images", "scale"), newNode("Add", "out", "scaled", "offset"))
	}
	ignoresSet := brightening("images", "set", "value")
	ignoresSet.Node[1] = newNode("Identity", "masked", "value")
	addsValue := brightening("images", "set", "value")
	addsValue.Node[1].OpType = "Add"
	twoOutputs := mapped(1, 0)
	twoOutputs.Output = append(twoOutputs.Output, shaped("scaled", 0, 3, testH, testW))
	training := newConstant("on", &protos.TensorProto{DataType: int32(protos.TensorProto_BOOL), RawData: []byte{1}})
	bytes := typed(shaped("images", 0, 3, testH, testW), protos.TensorProto_UINT8)

	refused := func(g *protos.GraphProto, phrases ...string) {
		t.Helper()
		_, err := open(t, save(t, g))
		testkit.Fails(t, err, append(phrases, "mine.onnx: ")...)
	}

	refused(withInput(0, shaped("images", 0, 3, 64, 64)), `takes "images" [?, 3, 64, 64]`, "tiny are [n, 3, 8, 12]")
	refused(withInput(0, shaped("images", 0, testH, testW, 3)), "three channels first")
	refused(withInput(0, bytes), "is UINT8: it must be float32")
	refused(withInput(1, shaped("set", 0, 4)), "has 4 variables, but tiny has 2: cause, effect")
	refused(withInput(2, shaped("value", 2)), `"value" [2], but it must take images`)
	refused(ignoresSet, "cannot apply an intervention")
	refused(addsValue, `changes what it draws even where "set" is 0`)

	refused(twoOutputs, "export it with one output")
	refused(graphOf(with(newNode("Transpose", "out", "images"), "perm", []int64{0, 2, 3, 1})), "the same shape")
	refused(mapped(2, -1), "(out + 1) / 2")
	refused(mapped(255, 0), "out / 255")
	refused(graphOf(newNode("Neg", "negative", "images"), newNode("Sqrt", "out", "negative")), "NaN")

	refused(graphOf(newNode("RandomNormalLike", "out", "images")), "samples at random, in RandomNormalLike")
	refused(graphOf(training, newNode("Dropout", "out", "images", "", "on")), "Dropout is in training mode")
	most := newNode("ReduceMax", "most", "images", "axes")
	refused(graphOf(list("axes", 0), most, newNode("Mul", "out", "images", "most")), "the others in the batch")
	twoRows := list("shape", 2, 3, testH, testW)
	refused(graphOf(twoRows, newNode("Reshape", "out", "images", "shape")), "export it with a fixed batch size")

	refused(graphOf(newNode("Atan", "out", "images")), "the operator Atan", "--program")
	refused(graphOf(with(newNode("Resize", "out", "images"), "mode", "cubic")), "a bicubic Resize", "--program")
}

func TestTheRangeIsCheckedUnderEachIntervention(t *testing.T) {
	m := mustOpen(t, save(t, brightening("images", "set", "value")))
	if drawn := generate(t, m, pack(1, 1), 1, dataset.Do{"cause": 5})[0]; slices.Max(drawn) != 1 {
		t.Errorf("values a little over 1 were not clipped: %v", slices.Max(drawn))
	}
	_, err := models.Counterfactual(t.Context(), m, firstImages(1), dataset.Do{"cause": 50})
	testkit.Fails(t, err, "mine, under do(cause = 50)", "from 0 to 1")
}

func TestAFileThatIsNotONNXIsNamed(t *testing.T) {
	whole := string(testkit.Must(os.ReadFile("testdata/strided.script.onnx")))
	for content, phrase := range map[string]string{
		"PK\x03\x04\x00\x00\x08\x08":                            "PyTorch checkpoint",
		"\x80\x02\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19.":              "PyTorch checkpoint",
		"\n<!DOCTYPE html><html><body>Sign in</body></html>":    "web page",
		"version https://git-lfs.github.com/spec/v1\nsize 12\n": "git lfs pull",
		"":                   "empty",
		whole[:len(whole)/2]: "cut short",
	} {
		_, err := open(t, testkit.File(t, "model.onnx", content))
		testkit.Fails(t, err, "not an ONNX model", phrase)
	}
	_, err := open(t, t.TempDir())
	testkit.Fails(t, err, "not a file")
	_, err = open(t, "absent.onnx")
	testkit.Fails(t, err, "absent.onnx: no such file")
}

const withSideFile, sideFile = "strided.dynamo.onnx", "strided.dynamo.onnx.data"

func TestSideFilesAreReadOnlyFromTheModelsFolder(t *testing.T) {
	path := copyFixture(t, withSideFile, sideFile)
	if files := mustOpen(t, path).Files(); !slices.Equal(files, []string{path, path + ".data"}) {
		t.Errorf("the files are %v", files)
	}
	outside := path + ".data"

	alone := copyFixture(t, withSideFile)
	_, err := open(t, alone)
	testkit.Fails(t, err, sideFile, "copy it there")
	testkit.OK(t, os.Symlink(outside, alone+".data"))
	_, err = open(t, alone)
	testkit.Fails(t, err, "in the model's own folder")

	dir := t.TempDir()
	for _, location := range []string{outside, testkit.Must(filepath.Rel(dir, outside))} {
		g := brightening("images", "set", "value")
		g.Initializer[0].DataLocation = protos.TensorProto_EXTERNAL
		g.Initializer[0].ExternalData = []*protos.StringStringEntryProto{{Key: "location", Value: location}}
		testkit.OK(t, os.WriteFile(filepath.Join(dir, "mine.onnx"), encode(g), 0o666))
		_, err = open(t, filepath.Join(dir, "mine.onnx"))
		testkit.Fails(t, err, "in the model's own folder")
	}

	testkit.OK(t, os.WriteFile(outside, []byte("version https://git-lfs.github.com/spec/v1\n"), 0o666))
	_, err = open(t, path)
	testkit.Fails(t, err, "its side file", "git lfs pull")
}

func TestTheKeyCoversAllThatChangesTheAnswers(t *testing.T) {
	base := File{Path: copyFixture(t, withSideFile, sideFile), Data: data, Backend: backend.Go}
	key := func(change func(*File)) string {
		f := base
		change(&f)
		return testkit.Must(load(f)).Info().Key
	}
	same := key(func(*File) {})
	if key(func(f *File) { f.Path, f.Name = copyFixture(t, withSideFile, sideFile), "moved" }) != same {
		t.Error("the key follows the model's folder or name")
	}
	for what, change := range map[string]func(*File){
		"the file":    func(f *File) { f.Path = "testdata/strided.script.onnx" },
		"the order":   func(f *File) { f.Variables = []string{"effect", "cause"} },
		"the units":   func(f *File) { f.Data = tiny{causeScale: 5} },
		"the backend": func(f *File) { f.Backend = backend.CPU },
		"the side file": func(f *File) {
			f.Path = copyFixture(t, withSideFile, sideFile)
			weights := testkit.Must(os.ReadFile(f.Path + ".data"))
			weights[0]++
			testkit.OK(t, os.WriteFile(f.Path+".data", weights, 0o666))
		},
	} {
		if key(change) == same {
			t.Errorf("the key misses %s", what)
		}
	}
}

// FuzzOpen checks that a damaged file gives an error, and no panic.
func FuzzOpen(f *testing.F) {
	f.Add(encode(brightening("images", "set", "value")))
	f.Add(encode(convolving(true)))
	f.Fuzz(func(t *testing.T, content []byte) {
		file := File{Path: testkit.File(t, "model.onnx", string(content)), Data: data, Backend: backend.Go}
		if m, err := Open(context.Background(), file); (m == nil) == (err == nil) {
			t.Errorf("got the model %v with the error %v", m, err)
		}
	})
}
