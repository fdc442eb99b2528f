package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

// TestMain lets doctor, and the tests that need a new process, run the test binary as the command.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && slices.Contains([]string{"doctor", "train"}, os.Args[1]) {
		main()
	}
	m.Run()
}

// execute runs a command line, which is split as a shell would.
func execute(t *testing.T, line string) (stdout, stderr string, status int) {
	var out, errs bytes.Buffer
	status = run(t.Context(), testkit.Must(shellwords.Parse(line)), &out, &errs)
	return out.String(), errs.String(), status
}

// succeed runs a line that must succeed, and returns what it prints.
func succeed(t *testing.T, line string) string {
	t.Helper()
	stdout, stderr, status := execute(t, line)
	if status != 0 {
		t.Fatalf("cfrlab %s: %s", line, stderr)
	}
	return stdout
}

// decode runs a line that must succeed, and reads what it prints as JSON.
func decode[T any](t *testing.T, line string) (value T) {
	t.Helper()
	testkit.OK(t, json.Unmarshal([]byte(succeed(t, line)), &value))
	return value
}

func write(t *testing.T, path, content string) {
	testkit.OK(t, os.MkdirAll(filepath.Dir(path), 0o777))
	testkit.OK(t, os.WriteFile(path, []byte(content), 0o666))
}

func read(path string) string { return string(testkit.Must(os.ReadFile(path))) }

// singleSpaced drops the padding of a printed table.
func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// workspace moves into a new folder with three images in "in", and empties the store.
func workspace(t *testing.T) {
	testkit.EmptyStore(t)
	t.Chdir(t.TempDir())
	data := testkit.Must(pendulum.New(1))
	for i, name := range []string{"a.png", "b.PNG", "sub/c.png"} {
		m := testkit.Must(data.Image(3000 * i))
		width := 96 - 20*i
		testkit.OK(t, m.Fit(width, 96).Write(filepath.Join("in", name)))
	}
}

// npy returns a NumPy file of format 1.0, whose header takes 128 bytes in all.
func npy(kind, shape string, values any) string {
	const start = "\x93NUMPY\x01\x00\x76\x00" // the magic word, the version, and the length of the rest: 118
	header := fmt.Sprintf("%-117s\n", "{'descr': '"+kind+"', 'fortran_order': False, 'shape': ("+shape+"), }")
	return string(testkit.Must(binary.Append([]byte(start+header), binary.LittleEndian, values)))
}

func TestERS(t *testing.T) {
	type scores struct {
		Lambda1   float64
		Edges     []map[string]any
		Variables []map[string]any
	}
	s := decode[scores](t, "ers --json celeba-smile")
	testkit.Near(t, "lambda1", s.Lambda1, 2.2279, 5e-5)
	for field, want := range map[string]float64{"ers": 1.0642, "lambda1_after": 1.5126, "gain": 1.5126, "rank": 1} {
		testkit.Near(t, field, s.Variables[0][field].(float64), want, 5e-5)
	}
	if first := s.Variables[0]["name"]; first != "eyes_open" {
		t.Errorf("%v is first", first)
	}
	if e := s.Edges[1]; e["from"] != "smile" || e["to"] != "eyes_open" || e["weight"] != 0.65 {
		t.Errorf("the second edge is %v", e)
	}
	testkit.Holds(t, succeed(t, "ers pendulum"), "1.7707", "0.4572", "1.5135")
	if first := decode[scores](t, "ers pendulum --json --transpose").Variables[0]["name"]; first != "angle" {
		t.Errorf("transposed, %v is first", first)
	}
}

func TestGraphCommands(t *testing.T) {
	workspace(t)
	write(t, "m.csv", ",a,b,c\na,0,0.8,0\nb,0,0,-0.5\nc,0,0,0\n")
	testkit.Holds(t, succeed(t, "ers m.csv --do a,b --best 2 --paths 'a->b' --uncertainty 0.1"),
		"rows as causes", "do(a, b)", "best of all sets", "a → b → c", "± 10%")
	testkit.Holds(t, succeed(t, "graph convert m.csv back.dot --transpose"), "columns as causes")
	succeed(t, "graph convert back.dot again.csv --transpose --matrix")
	if read("again.csv") != read("m.csv") {
		t.Errorf("the matrix came back as\n%s", read("again.csv"))
	}
	testkit.Holds(t, succeed(t, "graph compare m.csv back.dot"), "absent", "same independences", "up ")

	write(t, "gap.dag", "a -> b")
	const scene = " --dataset scene --truth m.csv"
	testkit.Holds(t, succeed(t, "graph test m.csv gap.dag"+scene), `"m.csv" passes`, `"gap.dag" fails`)
	for _, source := range []string{"fitted", "learned --steps 400"} {
		type scores struct{ Edges []struct{ Weight float64 } }
		edges := decode[scores](t, "ers gap.dag --json --weights "+source+scene).Edges
		testkit.Near(t, source, edges[0].Weight, 0.8, 0.05)
	}
	t.Setenv(engine.StepLimit, "20") // for the features' network
	evidence := succeed(t, "graph evidence m.csv back.dot --out e --steps 20 --images 5 --seeds 2"+scene)
	testkit.Holds(t, evidence, "counterfactual error", "same independences")
	if rows := testkit.Records("e/evidence.csv"); len(rows) != 6 {
		t.Errorf("%d rows", len(rows))
	}
	if !json.Valid([]byte(read("e/evidence.json"))) {
		t.Error("evidence.json is not valid JSON")
	}
	testkit.Holds(t, read("e/evidence.html"), "back.dot")

	succeed(t, "data scene out")
	succeed(t, "data scene out --graph m.csv")
	testkit.Holds(t, read("out/labels.csv"), "file,split,a,b,c\n0000.png,train,")
}

func TestData(t *testing.T) {
	workspace(t)
	succeed(t, "data pendulum out --noise 0")
	rows := testkit.Records("out/labels.csv")
	testkit.Holds(t, read("out/labels.csv"),
		"file,split,angle,light,shadow_length,shadow_position\na_-40_60.png,train,-40,60,3,2.00803219194")
	if len(rows) != 7308 || rows[4]["split"] != "test" {
		t.Errorf("%d rows, of which the fifth is %v", len(rows), rows[4])
	}
	last := testkit.Must(picture.Read(filepath.Join("out", rows[len(rows)-1]["file"])))
	if last.W != 96 {
		t.Errorf("the last image is %d pixels wide", last.W)
	}
}

func TestCorrupt(t *testing.T) {
	workspace(t)
	testkit.Holds(t, succeed(t, "corrupt in all"), "wrote 240 images")
	succeed(t, "corrupt --kind Fog --severity 2 in/a.png one")
	succeed(t, "corrupt --kind fog --severity 2 in/a.png other --seed 1")
	if fog := read("one/fog/2/a.png"); fog != read("all/fog/2/a.png") || fog == read("other/fog/2/a.png") {
		t.Error("a file's corruption must follow from its name and the seed alone")
	}
	if m := testkit.Must(picture.Read("all/speckle_noise/5/sub/c.png")); m.W != 56 || m.H != 96 {
		t.Errorf("the size became %d×%d", m.W, m.H)
	}
}

func TestFID(t *testing.T) {
	workspace(t)
	type result struct {
		Distance float64
		Features string
		N        int
	}
	// The means are 1 and 7, and the deviations √2 and 3√2: 36 + 8.
	write(t, "a.npy", npy("<f4", "2, 1", []float32{0, 2}))
	write(t, "b.npy", npy("<i8", "2, 1", []int64{4, 10}))
	testkit.Near(t, "distance", decode[result](t, "fid a.npy b.npy --json").Distance, 44, 1e-12)
	same := decode[result](t, "fid in in --json --features tuned")
	if same != (result{Distance: 0, Features: "tuned", N: 3}) {
		t.Errorf("a folder against itself: %+v", same)
	}
	succeed(t, "corrupt in out --kind fog --severity 5")
	if got := decode[result](t, "fid in out/fog/5 --json --features tuned"); got.Distance < 1 {
		t.Errorf("against fog: %+v", got)
	}
}

func TestTrainCounterfactualAndStudyShareTheStore(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "60") // for the network that reads labels
	const model = " --steps 60"
	testkit.Holds(t, succeed(t, "train"+model), "scmvae", "counterfactual error")
	_, log, _ := execute(t, "counterfactual in same"+model)
	testkit.Holds(t, log, "loaded scmvae")
	succeed(t, "counterfactual in moved --do angle=0.5 --do light=-1"+model)
	if read("same/sub/c.png") == read("moved/sub/c.png") {
		t.Error("--do changed nothing")
	}
	succeed(t, "counterfactual in raw --raw --do angle=22,light=60"+model)
	if read("raw/a.png") != read("moved/a.png") {
		t.Error("raw units give another picture than the same c")
	}
	succeed(t, "counterfactual in swept --do light=-1 --sweep angle=-0.5:0.5:3"+model)
	moved := testkit.Must(picture.Read("moved/a.png"))
	swept := testkit.Must(picture.Read("swept/a.png"))
	lastOfThree := picture.From(swept.NRGBA().SubImage(image.Rect(2*96, 0, 3*96, 96)))
	if !bytes.Equal(lastOfThree.Pix, moved.Pix) {
		t.Error("the end of a sweep gives another picture than the same c")
	}

	for _, out := range []string{"first", "second"} {
		succeed(t, "study --images 5 --out "+out+model)
	}
	rows := testkit.Records("first/results.csv")
	const interventions, corruptions, severities = 5, 16, 5
	if len(rows) != interventions*corruptions*severities {
		t.Fatalf("%d rows", len(rows))
	}
	first, last := rows[0], rows[len(rows)-1]
	if first["n"] != "5" || first.Number("distance") <= 0 || last["intervention"] != "none" {
		t.Errorf("the rows run from %v to %v", first, last)
	}
	for _, name := range []string{"results.csv", "summary.json", "report.html"} {
		if read("first/"+name) != read("second/"+name) {
			t.Errorf("%s differs between runs", name)
		}
	}
}

func TestBadInputGetsOneMessageAndNoWork(t *testing.T) {
	workspace(t)
	write(t, "cycle.dag", "a -> b -> c -> a")
	write(t, "other.dag", "angle -> moon")
	write(t, "fine.dag", "angle -> shadow_length")
	write(t, "bad/broken.png", "no image")
	write(t, "bad/empty.png", "")
	write(t, "bad/labels.csv", "mine")
	succeed(t, "corrupt in out2 --kind fog --severity 1")
	write(t, "one.npy", npy("<f8", "1, 2", []float64{1, 2}))
	write(t, "flat.npy", npy("<f8", "2,", []float64{1, 2}))
	write(t, "cut.npy", npy("<f8", "20000000, 2000000", []float64{1, 2}))
	const variables = "angle, light, shadow_length, shadow_position"
	for line, phrase := range map[string]string{
		"ers cycle.dag":                                       "a -> b -> c -> a",
		"ers nowhere":                                         "pendulum, celeba-smile, celeba-beard",
		"ers":                                                 "usage: cfrlab ers GRAPH",
		"ers pendulum --do moon":                              variables,
		"ers pendulum --best 5":                               "5 of 4",
		"ers pendulum --paths 'light->angle'":                 "no edge",
		"ers pendulum --weights guessed":                      "fitted",
		"graph convert pendulum g.png":                        ".dagitty",
		"graph compare pendulum":                              "at least 2",
		"graph test other.dag":                                variables,
		"graph evidence other.dag":                            variables,
		"graph guess":                                         "unknown command",
		"data pendulum out --graph other.dag":                 "only a scene",
		"data pendulum bad":                                   "labels.csv is there already",
		"data moon out":                                       "pendulum",
		"data pendulum out --noise -1":                        "from 0",
		"corrupt bad out":                                     "broken.png",
		"corrupt in out --kind rain":                          "gaussian_noise",
		"corrupt in out --severity 6":                         "1 to 5",
		"counterfactual in out --do moon=1":                   variables,
		"counterfactual in out --do angle":                    "name=c",
		"counterfactual in out --do angle=0 --model vae":      "supervised-vae",
		"counterfactual in out --sweep angle=0:1":             "from:to:count",
		"graph evidence fine.dag --model bigan":               "causal model",
		"counterfactual bad out":                              "broken.png",
		"counterfactual in in":                                "holds the input",
		"train --graph other.dag":                             variables,
		"train --model gan":                                   "scmvae, causalvae",
		"train --backend tpu":                                 "cuda, cuda-tf32, cpu, go",
		"train --colour":                                      "--help",
		"fid in in/sub --features tuned":                      "two images",
		"fid in bad --features tuned":                         "broken.png",
		"fid one.npy one.npy":                                 "two images",
		"fid flat.npy flat.npy":                               "a row per image",
		"fid cut.npy cut.npy":                                 "cut.npy",
		"fid in one.npy":                                      "two images",
		"fid in out2 --metric paired":                         "has 0 in",
		"fid in in --metric l2":                               "frechet, kid, paired",
		"fid in in --weights fine.dag":                        "not a readable .safetensors",
		"study --out o --weights fine.dag":                    "choose inception",
		"study --out o --joint angle":                         "two variables",
		"study --out o --c 1,1":                               "twice",
		"study --out o --dataset celeba":                      "kaggle.com",
		"study --out o --dataset in":                          "needs a labels.csv",
		"study --out o --dataset in --noise 0":                "only a rendered set",
		"margin":                                              "give --r",
		"margin --r 1 --k 1 --a 1 --b 1 --sigma 0 --dims 2":   "either --k",
		"margin --r 1 --k 1 --b 1 --sigma 0 --dims 2 --eps 1": "ε is 1",
		"margin --model diffae --profile paper":               "--smooth SIGMA",
		"margin --pairs 10":                                   "needs noise",
		"margin --smooth 1 --confidence 99":                   "such as 0.999",
		"margin --model vae --b 1":                            "--lipschitz",
		"margin --measure --eps 0.9999":                       "too many samples",
		"train --model dear --lipschitz default":              "VAEs",
		"train --lipschitz c=1,sigma=1":                       "either fixed or learned",
		"train --lipschitz k=1":                               "a=100",
		"corrupt in out --kind attack":                        "needs a model",
		"study":                                               "--out",
		"study --out o --images 1":                            "two images",
		"study --out o --features x":                          "tuned",
		"study --out cycle.dag/o":                             "cycle.dag",
		"study --out o --model scmvae,absent":                 "absent",
		"check absent.ipynb":                                  "absent.ipynb",
	} {
		stdout, stderr, status := execute(t, line)
		if status != 1 || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, phrase) {
			t.Errorf("cfrlab %s: status %d, want one line with %q:\n%s%s", line, status, phrase, stdout, stderr)
		}
	}
}

func TestDoctor(t *testing.T) {
	succeed(t, "doctor --self-test cpu")
	testkit.Holds(t, singleSpaced(succeed(t, "doctor")), "ok cpu backend trains correctly")

	t.Setenv("XLA_FLAGS", "--xla_no_such_flag")
	t.Setenv("CFRLAB_BACKEND", "tpu")
	stdout, stderr, status := execute(t, "doctor")
	testkit.Holds(t, stdout, "try without XLA_FLAGS", `unknown backend "tpu"`)
	if status != 1 || !strings.Contains(stderr, "2 of the checks failed") {
		t.Errorf("status %d: %s", status, stderr)
	}
}
