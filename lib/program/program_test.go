package program_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/engine"
	"cfrlab/internal/parallel"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/program"
	"cfrlab/lib/progress"
)

var twoDos = []dataset.Do{{"a": 0.5}, nil}

func start(t testing.TB, shellCommand string) *program.Program {
	p := program.New("mine", shellCommand, toy.Set{})
	t.Cleanup(p.Close)
	return p
}

// draw asks for the counterfactuals of four images of noise, in a batch with spare rows.
func draw(ctx context.Context, g models.Generator, seed int) (inputs []*picture.Image, _ [][]*picture.Image, _ error) {
	random := rand.NewChaCha8([32]byte{byte(seed)})
	for range 4 {
		image := picture.New(10, 9)
		testkit.Must(random.Read(image.Pix))
		inputs = append(inputs, image)
	}
	drawn, err := models.Pictures(ctx, g, engine.Pack(inputs, 7, 10, 9), len(inputs), twoDos...)
	return inputs, drawn, err
}

func drawError(ctx context.Context, g models.Generator) error {
	_, _, err := draw(ctx, g, 0)
	return err
}

// checkAnswer fails unless the model gives the fake model's right answer.
func checkAnswer(ctx context.Context, g models.Generator, seed int) error {
	inputs, drawn, err := draw(ctx, g, seed)
	if err != nil {
		return err
	}
	for k, do := range twoDos {
		for i, input := range inputs {
			if !slices.Equal(drawn[k][i].Pix, shifted(&picture.Image{Pix: slices.Clone(input.Pix)}, do).Pix) {
				return fmt.Errorf("image %d of request %d is wrong under %v", i, seed, do)
			}
		}
	}
	return nil
}

// shifted is the fake model, as a Go function.
func shifted(image *picture.Image, do dataset.Do) *picture.Image {
	added := shift(do)
	for i := range image.Pix {
		image.Pix[i] += added
	}
	return image
}

// withNotes returns a context, and the notes that were reported to it.
func withNotes(ctx context.Context) (context.Context, *strings.Builder) {
	var notes strings.Builder
	return progress.With(ctx, func(e progress.Event) { notes.WriteString(e.Text + "\n") }), &notes
}

func TestUnusualProgramsGiveTheRightImages(t *testing.T) {
	for _, behaviour := range []string{
		"plain", "float16", "float32", "float64", "fortran", "prints", "CRLF", "after a return", "glued to a bar",
		"twice", "stray done", "done while writing",
	} {
		t.Run(behaviour, func(t *testing.T) {
			t.Parallel()
			p := start(t, command(behaviour))
			testkit.OK(t, parallel.For(t.Context(), 3, func(i int) error { return checkAnswer(t.Context(), p, i) }))
		})
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for behaviour, phrases := range map[string][]string{
		"dies":           {"ended before it answered request 1", "exit status 3", "     2%\n    RuntimeError: no CUDA"},
		"killed":         {"lack of memory"},
		"channels first": {"(2, 4, 3, 9, 10)", "(2, 4, 9, 10, 3)", "channels come first"},
		"no do axis":     {"np.stack"},
		"swapped":        {"first two axes"},
		"small":          {"resize them to 10×9"},
		"grey":           {"three channels"},
		"-1 to 1":        {"(out + 1) / 2"},
		"0 to 255":       {"out / 255"},
		"NaN":            {"holds NaN"},
		"infinite":       {"infinite value"},
		"int64":          {"is int64, and must be uint8"},
		"0 and 1":        {"only 0 and 1"},
	} {
		t.Run(behaviour, func(t *testing.T) {
			err := drawError(t.Context(), start(t, command(behaviour)))
			testkit.Fails(t, err, append(phrases, "the program of mine")...)
			if len(err.Error()) > 1000 {
				t.Errorf("the message has %d bytes", len(err.Error()))
			}
		})
	}
	testkit.Fails(t, drawError(t.Context(), start(t, "no-such-command")), "127", "not found")
	testkit.Fails(t, drawError(t.Context(), start(t, " ")), "empty")
}

func TestHangsAreNamed(t *testing.T) {
	t.Parallel()
	var waits sync.WaitGroup // all at once, since they only wait
	defer waits.Wait()
	for behaviour, phrase := range map[string]string{
		"hangs":       "printed nothing for 4s",
		"reads all":   "reads all of stdin first",
		"unflushed":   "PYTHONUNBUFFERED",
		"not alone":   "on a line of its own",
		"no file":     "printed done, but wrote no answer",
		"half a file": "cut short",
		"not npy":     "numpy.save",
	} {
		check := func(t *testing.T) {
			p := start(t, command(behaviour))
			p.Timeout = 4 * time.Second // enough for the program to start on a busy machine
			testkit.Fails(t, drawError(t.Context(), p), phrase)
			testkit.Fails(t, drawError(t.Context(), p), phrase) // it is not started again
		}
		waits.Go(func() { t.Run(behaviour, check) })
	}
}

func TestTheTimeoutComesFromTheEnvironment(t *testing.T) {
	t.Setenv(program.TimeoutVariable, "0.3")
	ctx, notes := withNotes(t.Context())
	testkit.Fails(t, drawError(ctx, start(t, "yes trying again")), "keeps printing", "in 3s", "trying again")
	testkit.Holds(t, notes.String(), "still waiting for mine")
	t.Setenv(program.TimeoutVariable, "soon")
	testkit.Fails(t, drawError(ctx, start(t, command("plain"))), `"soon"`, "such as 90s")
}

func TestAProgramThatAnswersOnceIsToldToLoop(t *testing.T) {
	p := start(t, command("once"))
	testkit.OK(t, checkAnswer(t.Context(), p, 0))
	testkit.Fails(t, drawError(t.Context(), p), "request 2", "each line of stdin")
}

func TestFloatsSlightlyOutsideAreClipped(t *testing.T) {
	p := start(t, command("overshoots")) // it returns 1.2 x - 0.1
	const values = 21
	for position := range values {
		input := slices.Repeat([]float32{0.2}, values)
		want := slices.Repeat([]float32{0.14}, values)
		input[position] = float32(position % 2)
		want[position] = input[position]
		batch := tensors.FromFlatDataAndDimensions(input, 1, 1, values/3, 3)
		testkit.OK(t, p.Generate(t.Context(), batch, 1, []dataset.Do{nil}, func(_ int, drawn *tensors.Tensor) error {
			return tensors.ConstFlatData(drawn, func(got []float32) {
				if !slices.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
			})
		}))
	}
}

func TestBlackIsMeasuredWithANotice(t *testing.T) {
	ctx, notes := withNotes(t.Context())
	testkit.OK(t, drawError(ctx, start(t, command("black"))))
	testkit.Holds(t, notes.String(), "mine drew only black")
}

func TestACancelledRequestDoesNotDisturbTheNext(t *testing.T) {
	p := start(t, command("slow"))
	testkit.OK(t, checkAnswer(t.Context(), p, 0))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := checkAnswer(ctx, p, 1); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
	testkit.OK(t, checkAnswer(t.Context(), p, 2))
}

// labelled is the toy set with other variables.
type labelled struct{ toy.Set }

func (labelled) Info() dataset.Info {
	info := toy.Set{}.Info()
	info.Variables = []dataset.Variable{
		{Name: "Angle", Centre: 0.1, Scale: 0.2}, {Name: "tiny", Centre: 3e-9, Scale: 1e-8},
		{Name: "pose", Centre: 0.5, Scale: 0.5, Binary: true, Words: []string{"left", "right"}},
		{Name: "sex", Centre: 1.5, Scale: 0.5, Binary: true}, dataset.Category("digit", "7", "8", "9"),
	}
	return info
}

func TestValuesGoOutAsTheLabelsHaveThem(t *testing.T) {
	copied := filepath.Join(t.TempDir(), "stdin")
	p := program.New("mine", "tee "+copied+" | "+command("plain"), labelled{})
	defer p.Close()
	batch := engine.Pack([]*picture.Image{picture.White(10, 9)}, 1, 10, 9)
	testkit.Must(models.Pictures(t.Context(), p, batch, 1, dataset.Do{"angle": 1}, dataset.Do{"tiny": -0.3},
		dataset.Do{"tiny": 0.25}, dataset.Do{"pose": 0.8, "sex": 0.8}, dataset.Do{"pose": -1, "sex": -0.1}, nil,
		dataset.Do{"digit": 1}))
	_, err := models.Pictures(t.Context(), p, batch, 1, dataset.Do{"pose": 0})
	testkit.Fails(t, err, "pose is binary", "neither")
	_, err = models.Pictures(t.Context(), p, batch, 1, dataset.Do{"digit": 0.8})
	testkit.Fails(t, err, "digit is a category", "7, 8, 9")
	p.Close()
	testkit.Holds(t, string(testkit.Must(os.ReadFile(copied))),
		`"do":[{"Angle":0.3},{"tiny":0},{"tiny":5.5e-9},{"pose":"right","sex":2},{"pose":"left","sex":1},{},`+
			`{"digit":"8"}]}`+"\n")
}

// holdsOpen returns a command whose processes all hold a pipe open, and a function that waits until all have ended.
func holdsOpen(t *testing.T) (shellCommand string, awaitEnd func()) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	testkit.OK(t, syscall.Mkfifo(pipe, 0o600))
	ended := make(chan struct{})
	go func() {
		testkit.Must(os.ReadFile(pipe))
		close(ended)
	}()
	return fmt.Sprintf("exec 3>%s; trap '' TERM; sleep 60 & %s", pipe, command("stubborn")), func() {
		select {
		case <-ended:
		case <-time.After(30 * time.Second):
			t.Error("the program, or its child, is still running")
		}
	}
}

func TestCloseLeavesNothing(t *testing.T) {
	shellCommand, awaitEnd := holdsOpen(t)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	p := start(t, shellCommand)
	if made := testkit.Must(os.ReadDir(temporary)); len(made) > 0 {
		t.Errorf("before the first request, there is %v", made)
	}
	testkit.OK(t, checkAnswer(t.Context(), p, 0))
	if files := testkit.Must(filepath.Glob(temporary + "/*/*")); len(files) > 0 {
		t.Errorf("a finished request left %v", files)
	}
	p.Close()
	awaitEnd()
	if left := testkit.Must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("Close left %v", left)
	}
	testkit.Fails(t, drawError(t.Context(), p), "closed")
}

// actAsCell uses a program, and is then killed before it can close it.
func actAsCell() {
	testkit.Must(0, checkAnswer(context.Background(), program.New("mine", os.Args[1], toy.Set{}), 0))
	fmt.Print("answered")
	testkit.Must(0, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	testkit.Must(io.ReadAll(os.Stdin))
}

func TestAKilledCellLeavesNothing(t *testing.T) {
	t.Parallel()
	shellCommand, awaitEnd := holdsOpen(t)
	temporary := t.TempDir()
	cell := exec.Command(testkit.Must(os.Executable()), shellCommand)
	cell.Env = append(os.Environ(), behaviourVariable+"=cell", "TMPDIR="+temporary)
	printed, _ := cell.CombinedOutput()
	if string(printed) != "answered" {
		t.Fatalf("the cell printed %q", printed)
	}
	awaitEnd()
	if left := testkit.Must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("the cell left %v", left)
	}
}

// BenchmarkRequest is one request of a Pendulum grid: 50 images under five interventions.
func BenchmarkRequest(b *testing.B) {
	data := testkit.Must(pendulum.New(0))
	info := data.Info()
	images := testkit.Must(dataset.Sample(b.Context(), data, engine.BatchSize))
	batch := engine.Pack(images, len(images), info.W, info.H)
	dos := make([]dataset.Do, 5)
	for _, behaviour := range []string{"uint8", "float32", "float16", "fortran"} {
		b.Run(behaviour, func(b *testing.B) {
			// The program links to one saved answer, so the time is all cfrlab's.
			p := program.New("mine", command("links "+behaviour), data)
			defer p.Close()
			ask := func() error {
				return p.Generate(b.Context(), batch, len(images), dos, func(int, *tensors.Tensor) error { return nil })
			}
			testkit.OK(b, ask())
			b.ReportAllocs()
			for b.Loop() {
				testkit.OK(b, ask())
			}
		})
	}
}
