package program

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"sync/atomic"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/store"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/study"
)

// The layout of a folder of requests.
const (
	listFile      = "requests.jsonl"
	inputsFolder  = "inputs"
	answersFolder = "answers"
	// nameLength is the number of hexadecimal digits of a hash that name a file.
	nameLength = 24
)

// Requests is a [models.Generator] that reads its answers from a folder. [Requests.Prepare] writes the requests
// there, and the user has a program answer them on any machine.
type Requests struct {
	name, dir string
	data      dataset.Info
	reader    answerReader
	key       atomic.Value // a string: the hash of all the answers, once Prepare has found them
}

// Folder returns the model whose requests and answers are in dir. data gives the size of the images,
// and the units of the variables.
func Folder(name, dir string, data dataset.Set) *Requests {
	return &Requests{name: name, dir: dir, data: data.Info(), reader: answerReader{name: name}}
}

// Ask writes to dir the requests that a study would put to a model. Once they are all answered, it returns
// the model, to be listed in c.Own. Until then it returns an [*Unanswered], which says what to run.
func Ask(ctx context.Context, c study.Config, name, dir string) (*Requests, error) {
	data, err := dataset.Validate(ctx, c.Train.Data)
	if err != nil {
		return nil, err
	}
	r := Folder(name, dir, data)
	if err := r.Prepare(ctx, func(g models.Generator) error { return study.Ask(ctx, c, g) }); err != nil {
		return nil, err
	}
	return r, nil
}

// Info describes the model. After [Requests.Prepare] its key covers every answer, so none can be replaced unseen.
func (r *Requests) Info() models.Info {
	key, _ := r.key.Load().(string)
	return models.Info{Name: r.name, Key: key, W: r.data.W, H: r.data.H, OneRound: true}
}

// Generate reads the answer to a request that [Requests.Prepare] has written.
func (r *Requests) Generate(ctx context.Context, batch *tensors.Tensor, n int, dos []dataset.Do, use models.Use) error {
	asked, _, err := r.request(batch, n, dos)
	if err != nil {
		return err
	}
	blame := func(err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s has no answer %s: call Prepare or Ask with the same settings first",
				r.name, r.path(asked.Out))
		}
		return fmt.Errorf("the program of %s, in %s: %w", r.name, r.path(asked.Out), err)
	}
	return r.reader.read(ctx, r.path(asked.Out), asked, blame, use)
}

// request returns a request whose files are named by their content, and the content of its input file.
func (r *Requests) request(batch *tensors.Tensor, n int, dos []dataset.Do) (request, []byte, error) {
	asked, err := newRequest(r.data, batch, n, dos)
	if err != nil {
		return asked, nil, err
	}
	var input bytes.Buffer
	if err := writeImages(&input, batch, n); err != nil {
		return asked, nil, err
	}
	asked.Images = path.Join(inputsFolder, store.Hash(input.Bytes())[:nameLength]+".npy")
	question, err := json.Marshal([]any{asked.Images, asked.Do})
	asked.Out = path.Join(answersFolder, store.Hash(question)[:nameLength]+".npy")
	return asked, input.Bytes(), err
}

func (r *Requests) path(inFolder string) string { return filepath.Join(r.dir, inFolder) }
