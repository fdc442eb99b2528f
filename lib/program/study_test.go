package program_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/store"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/program"
	"cfrlab/lib/results"
	"cfrlab/lib/study"
)

// smallStudy has 3 cells, each of 4 probes. Its seed keeps one test's results from another's.
func smallStudy(t *testing.T, seed int64) study.Config {
	t.Setenv("CFRLAB_STEP_LIMIT", "5")
	return study.Config{
		Train: models.Config{Data: toy.Set{}, Backend: backend.Go, Seed: seed}, Images: 12, C: []float64{0.3},
		Corruptions: testkit.Must(corrupt.Named("impulse_noise")), Severities: []int{1, 3, 5},
	}
}

func run(ctx context.Context, c study.Config, g models.Generator) (*results.Study, error) {
	c.Own = []models.Generator{g}
	return study.Run(ctx, c)
}

func distances(s *results.Study) (all []float64) {
	for _, row := range s.Rows {
		all = append(all, row.Distance)
	}
	return all
}

// counted counts the passes over all of a small study's images, and can fail in the place of one.
type counted struct {
	models.Generator
	passes atomic.Int64
	limit  int64 // 0 for none
}

func (c *counted) Generate(ctx context.Context, batch *tensors.Tensor, n int, dos []dataset.Do, use models.Use) error {
	if n == 12 && len(dos) > 1 && c.passes.Add(1) > c.limit && c.limit > 0 {
		return context.Canceled
	}
	return c.Generator.Generate(ctx, batch, n, dos, use)
}

func TestResultsAreStoredByWhatTheProgramDoes(t *testing.T) {
	c := smallStudy(t, 1)
	weights := testkit.File(t, "weights", "0")
	measure := func(behaviour string, wantPasses int64) []float64 {
		t.Helper()
		model := &counted{Generator: start(t, command(behaviour, weights))}
		s := testkit.Must(run(t.Context(), c, model))
		if got := model.passes.Load(); got != wantPasses {
			t.Errorf("%s made %d passes, want %d", behaviour, got, wantPasses)
		}
		return distances(s)
	}
	const allPasses = 1 + 3 // the clean images, and each cell
	first := measure("plain", allPasses)
	if !slices.Equal(measure("plain", 0), first) {
		t.Error("the stored distances differ")
	}
	if slices.Equal(measure("defended", allPasses), first) {
		t.Error("a change to corrupted inputs alone gave the old distances")
	}
	testkit.OK(t, os.WriteFile(weights, []byte("40"), 0o666))
	if slices.Equal(measure("plain", allPasses), first) {
		t.Error("new weights gave the old distances")
	}

	testkit.EmptyStore(t)
	want := distances(testkit.Must(run(t.Context(), c, models.FromFunc("mine", shifted))))
	if !slices.Equal(first, want) || slices.Min(want) <= 0 {
		t.Errorf("the program's distances are %v, and those of the same function %v", first, want)
	}
}

func TestAnInterruptedStudyResumes(t *testing.T) {
	c := smallStudy(t, 2)
	c.Severities = []int{1, 2, 3, 4, 5}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that the cells before the interrupt are finished
	_, err := run(t.Context(), c, &counted{Generator: start(t, command("plain")), limit: 1 + 2})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	again := &counted{Generator: start(t, command("plain"))}
	testkit.Must(run(t.Context(), c, again))
	if got := again.passes.Load(); got != 1+3 {
		t.Errorf("it made %d passes, and only the clean images and three cells were left", got)
	}
}

func TestARandomProgramHasAFloorAndIsNotStored(t *testing.T) {
	c := smallStudy(t, 3)
	before := len(testkit.Must(store.Keys("cell")))
	ctx, notes := withNotes(t.Context())
	s := testkit.Must(run(ctx, c, start(t, command("random"))))
	testkit.Holds(t, notes.String(), "answers differently each time")
	if stored := len(testkit.Must(store.Keys("cell"))) - before; stored > 0 || s.Cards[0].Floor.Value <= 0 {
		t.Errorf("%d results are stored, and the floor is %v", stored, s.Cards[0].Floor)
	}
}

// answerFolder runs the command that an error gives, with the fake program in the place of the user's.
func answerFolder(t *testing.T, err error, shellCommand string) *program.Unanswered {
	t.Helper()
	unanswered, is := errors.AsType[*program.Unanswered](err)
	if !is {
		t.Fatalf("got %v, and not a list of requests", err)
	}
	if listed := listedIn(unanswered.Dir); listed != unanswered.Left {
		t.Errorf("%d requests are listed, and %d are left", listed, unanswered.Left)
	}
	_, advice, _ := strings.Cut(err.Error(), "\n    ")
	advice, _, _ = strings.Cut(advice, "\n")
	testkit.Must(exec.Command("sh", "-c", strings.Replace(advice, "python serve.py", shellCommand, 1)).Output())
	return unanswered
}

func listedIn(dir string) int {
	return strings.Count(string(testkit.Must(os.ReadFile(filepath.Join(dir, "requests.jsonl")))), "\n")
}

func answersIn(dir string) []string {
	return testkit.Must(filepath.Glob(filepath.Join(dir, "answers", "*")))
}

func TestAFolderOfRequests(t *testing.T) {
	c, dir := smallStudy(t, 4), filepath.Join(t.TempDir(), "Ann's requests")
	ask := func() error {
		_, err := program.Ask(t.Context(), c, "mine", dir)
		return err
	}
	measure := func() []float64 {
		ctx, notes := withNotes(t.Context())
		s := testkit.Must(run(ctx, c, testkit.Must(program.Ask(ctx, c, "mine", dir))))
		if strings.Contains(notes.String(), "random") {
			t.Errorf("a model that repeats itself got the notes %s", notes)
		}
		return distances(s)
	}
	first := answerFolder(t, ask(), command("plain"))
	var bytes int64
	for _, path := range answersIn(dir) {
		bytes += testkit.Must(os.Stat(path)).Size()
	}
	headers := bytes - first.AnswerBytes
	if first.Left != first.Total || headers < 0 || headers > 100*int64(first.Left) {
		t.Errorf("the answers take %d bytes, after %+v", bytes, *first)
	}

	// The folder may move, since its paths are relative.
	testkit.OK(t, os.Rename(dir, dir+" back"))
	dir += " back"
	want := distances(testkit.Must(run(t.Context(), c, models.FromFunc("mine", shifted))))
	if got := measure(); !slices.Equal(got, want) {
		t.Errorf("the folder's distances are %v, and those of the same function %v", got, want)
	}

	cut := answersIn(dir)[0]
	testkit.OK(t, os.Truncate(cut, 200))
	err := ask()
	testkit.Fails(t, err, "1 of the", cut+" is cut short")
	_ = answerFolder(t, err, command("plain"))

	c.Severities = append(c.Severities, 4)
	if added := answerFolder(t, ask(), command("plain")); added.Left != 2 {
		t.Errorf("a new cell adds its batch and its fingerprint, and not %d requests", added.Left)
	}
	before := measure()
	if listed := listedIn(dir); listed != first.Total+2 {
		t.Errorf("an answered folder lists %d of its %d requests", listed, first.Total+2)
	}
	retrained := exec.Command("sh", "-c", command("plain", testkit.File(t, "weights", "40"))+" < requests.jsonl")
	retrained.Dir = dir
	testkit.OK(t, retrained.Run())
	if slices.Equal(measure(), before) {
		t.Error("new answers gave the old distances")
	}

	_, err = program.Ask(t.Context(), c, "other", dir)
	testkit.Fails(t, err, "holds the requests of mine")
}

// askTwice is a piece of work that puts the same request twice, as a study does.
func askTwice(g models.Generator) error {
	return errors.Join(drawError(context.Background(), g), drawError(context.Background(), g))
}

func TestAnyReplacedAnswerChangesTheKey(t *testing.T) {
	dir := t.TempDir()
	model := program.Folder("mine", dir, toy.Set{})
	testkit.Fails(t, drawError(t.Context(), model), "has no answer", "Prepare")
	_ = answerFolder(t, model.Prepare(t.Context(), askTwice), command("plain"))
	testkit.OK(t, model.Prepare(t.Context(), askTwice))
	testkit.OK(t, checkAnswer(t.Context(), model, 0))
	before := model.Info().Key

	path := answersIn(dir)[0]
	content := testkit.Must(os.ReadFile(path))
	content[len(content)-1]++
	testkit.OK(t, os.WriteFile(path, content, 0o666))
	ctx, notes := withNotes(t.Context())
	testkit.OK(t, model.Prepare(ctx, askTwice))
	testkit.Holds(t, notes.String(), "It is random, or it was changed")
	if model.Info().Key == before {
		t.Error("the key is the same")
	}
}

func TestAWrongAnswerInAFolderIsNamed(t *testing.T) {
	model := program.Folder("mine", t.TempDir(), toy.Set{})
	_ = answerFolder(t, model.Prepare(t.Context(), askTwice), command("channels first"))
	err := model.Prepare(t.Context(), askTwice)
	testkit.Fails(t, err, "answers/", "channels come first")
	_ = answerFolder(t, err, command("NaN"))
	testkit.OK(t, model.Prepare(t.Context(), askTwice))
	testkit.Fails(t, drawError(t.Context(), model), "answers/", "NaN")
}

func TestAUsersOwnListIsNotReplaced(t *testing.T) {
	own := testkit.File(t, "requests.jsonl", "mine\n")
	err := program.Folder("mine", filepath.Dir(own), toy.Set{}).Prepare(t.Context(), askTwice)
	testkit.Fails(t, err, own, "no record of writing it")
	if content := string(testkit.Must(os.ReadFile(own))); content != "mine\n" {
		t.Errorf("it now holds %q", content)
	}
}
