package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/npy"
	"cfrlab/internal/parallel"
	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/guard"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
)

// workPrefix, with the model's name, is what the guard records as the writer of a folder's files.
const workPrefix = "requests of "

// Unanswered is the error of a folder whose requests are written, and not all answered yet.
type Unanswered struct {
	Name, Dir   string
	Left, Total int // requests
	// InputBytes and AnswerBytes are the sizes of the files of the requests that are left, with answers as uint8.
	InputBytes, AnswerBytes int64
	// Damaged says what is wrong with the first answer that is there but cannot be used, if there is one.
	Damaged error
}

func (u *Unanswered) Error() string {
	const float32Bytes = 4
	text := fmt.Sprintf("%d of the %d requests of %s are not answered yet. Their inputs take %s, and their answers "+
		"will take %s as uint8, or %s as float32.\n", u.Left, u.Total, u.Name,
		mebibytes(u.InputBytes), mebibytes(u.AnswerBytes), mebibytes(float32Bytes*u.AnswerBytes))
	if u.Damaged != nil {
		text += fmt.Sprintf("An answer that is half-written or wrong is asked for again: %v.\n", u.Damaged)
	}
	text += "Where the model is, run this, with the path of your own program in place of serve.py:\n"
	text += fmt.Sprintf("    cd %s && python serve.py < %s\n", shellWord(u.Dir), listFile)
	return text + "Then bring " + answersFolder + "/ back, and run cfrlab again"
}

func mebibytes(n int64) string { return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20)) }

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes a path if a shell needs that.
func shellWord(path string) string {
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// Prepare finds out which requests some work needs, and writes those that have no answer to the folder.
// It calls ask with a stand-in for the model, which ask must use as the work will use the model.
//
// It returns nil if every request is answered, and otherwise an [*Unanswered]. requests.jsonl lists those that
// are left. Once none is, it lists them all, so that a retrained model can answer them again.
func (r *Requests) Prepare(ctx context.Context, ask func(models.Generator) error) error {
	r.key.Store("")
	rec := &recorder{folder: r, guard: guard.New(ctx, workPrefix+r.name), requests: map[string]*recorded{}}
	if err := r.checkOwner(); err != nil {
		return err
	}
	progress.Note(ctx, "listing the requests of %s in %s", r.name, r.dir)
	if err := ask(rec); err != nil {
		return err
	}
	all := rec.list()
	left := slices.DeleteFunc(slices.Clone(all), func(asked *recorded) bool { return asked.problem == nil })
	if len(left) > 0 {
		if err := rec.writeList(left); err != nil {
			return err
		}
		return r.unanswered(left, len(all))
	}
	if err := rec.writeList(all); err != nil { // measuring needs no list, so a read-only folder will do
		progress.Note(ctx, "%s is left as it is: %v", listFile, err)
	}
	return r.identify(ctx, all)
}

// checkOwner refuses another model's folder, whose answers would be taken for this model's.
func (r *Requests) checkOwner() error {
	list := r.path(listFile)
	owner, recorded := strings.CutPrefix(guard.WorkOf(list), workPrefix)
	_, err := os.Stat(list)
	if listed := err == nil; !listed || !recorded || owner == r.name {
		return nil
	}
	return fmt.Errorf("%s holds the requests of %s: give %s a folder of its own, or if they are one model, delete %s",
		r.dir, owner, r.name, list)
}

func (r *Requests) unanswered(left []*recorded, total int) *Unanswered {
	u := &Unanswered{Name: r.name, Dir: r.dir, Left: len(left), Total: total}
	counted := map[string]bool{}
	for _, asked := range left {
		if !counted[asked.Images] {
			u.InputBytes += int64(asked.inputValues())
			counted[asked.Images] = true
		}
		u.AnswerBytes += int64(len(asked.Do) * asked.inputValues())
		if u.Damaged == nil && !errors.Is(asked.problem, fs.ErrNotExist) {
			u.Damaged = asked.problem
		}
	}
	return u
}

// checkAnswer returns nil if a request has an answer that is whole and of the right shape.
func (r *Requests) checkAnswer(asked request) error {
	valueType, shape, err := npy.Describe(r.path(asked.Out))
	if err != nil {
		return err
	}
	if err := checkLayout(valueType, shape, asked); err != nil {
		return fmt.Errorf("%s: %w", r.path(asked.Out), err)
	}
	return nil
}

// identify sets the model's key from all of its answers. A few would not do: the files can be replaced one by one.
func (r *Requests) identify(ctx context.Context, all []*recorded) error {
	sums, err := parallel.Map(ctx, len(all), func(i int) (uint32, error) { return checksum(r.path(all[i].Out)) })
	if err != nil {
		return err
	}
	byAnswer := map[string]uint32{}
	for i, asked := range all {
		byAnswer[asked.Out] = sums[i]
	}
	for _, asked := range all {
		if asked.repeats != "" && byAnswer[asked.repeats] != byAnswer[asked.Out] {
			progress.Notice(ctx, "%s answered the same request differently twice. It is random, or it was changed "+
				"between the answers. Its distances then have a floor, which a folder of requests cannot measure: "+
				"seed the model, and have it answer %s again.", r.name, r.path(listFile))
		}
	}
	r.key.Store(store.Hash(fmt.Append(nil, byAnswer))) // fmt sorts a map
	return nil
}

// checksum is a file's CRC-32, which keeps up with the disk on gigabytes of answers.
func checksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}

// recorder stands in for the model. It writes down each request, and answers with the images that it was given.
type recorder struct {
	folder *Requests
	guard  *guard.Guard

	mu       sync.Mutex
	requests map[string]*recorded // by the path of the answer
}

// recorded is a request that some work needs.
type recorded struct {
	request
	problem error  // why it counts as unanswered; nil if it is answered
	times   int    // how often it was asked
	repeats string // the answer of the request that this one is a copy of, if it is one
}

func (rec *recorder) Info() models.Info { return rec.folder.Info() }

func (rec *recorder) Generate(_ context.Context, batch *tensors.Tensor, n int, dos []dataset.Do, use models.Use) error {
	asked, input, err := rec.folder.request(batch, n, dos)
	if err != nil {
		return err
	}
	if rec.add(asked) {
		if err := rec.guard.Write(guard.File{Path: rec.folder.path(asked.Images), Data: input}); err != nil {
			return err
		}
	}
	for k := range dos {
		if err := use(k, batch); err != nil {
			return err
		}
	}
	return nil
}

// add counts a request, and reports whether its input has to be written.
func (rec *recorder) add(asked request) (needsInput bool) {
	problem := rec.folder.checkAnswer(asked)
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if known := rec.requests[asked.Out]; known != nil {
		known.times++
		return false
	}
	rec.requests[asked.Out] = &recorded{request: asked, problem: problem, times: 1}
	_, err := os.Stat(rec.folder.path(asked.Images))
	return problem != nil || err != nil
}

// list returns the requests in a fixed order. Of those that were asked twice, the one with the most
// interventions is listed again under another name, to show whether the model is random.
func (rec *recorder) list() []*recorded {
	all := slices.SortedFunc(maps.Values(rec.requests), func(a, b *recorded) int {
		return cmp.Or(cmp.Compare(len(b.Do), len(a.Do)), cmp.Compare(a.Out, b.Out))
	})
	twice := slices.IndexFunc(all, func(asked *recorded) bool { return asked.times > 1 })
	if twice < 0 {
		return all
	}
	again := &recorded{request: all[twice].request, repeats: all[twice].Out}
	again.Out = strings.TrimSuffix(again.Out, ".npy") + "-again.npy"
	again.problem = rec.folder.checkAnswer(again.request)
	return append(all, again)
}

func (rec *recorder) writeList(requests []*recorded) error {
	var lines []byte
	for _, asked := range requests {
		line, err := asked.line()
		if err != nil {
			return err
		}
		lines = append(lines, line...)
	}
	if err := os.MkdirAll(rec.folder.path(answersFolder), 0o777); err != nil {
		return err
	}
	return rec.guard.Write(guard.File{Path: rec.folder.path(listFile), Data: lines})
}
