// Package onnx measures and attacks a model that was exported to an ONNX file, from PyTorch or anywhere else.
// The model runs on cfrlab's own backends, and needs no Python. It must compute
//
//	counterfactuals = model(images, set, value)
//
// The images and their counterfactuals are [n, 3, height, width], from 0 to 1. set and value are [n, variables].
// set is 1 for each variable that is intervened on, and value gives it in the labels' own units.
//
// Start with onnx.go. network.go turns the file into a GoMLX graph, and gradient.go readies it for an attack.
package onnx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cfrlab/internal/engine"
	"cfrlab/internal/names"
	"cfrlab/internal/store"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// version must change with what any file draws, because stored results are found by it.
const version = 1

// File says which model to open, and on what data. Path and Data are required.
type File struct {
	Path string
	// Name is what results call the model. By default it is the file's name without its extension.
	Name string
	// Data gives the size of the images, and the variables with their units.
	Data dataset.Set
	// Variables lists the variables of Data in the order of the columns of set and value.
	// By default that is the data set's own order.
	Variables []string
	Backend   backend.Name
}

// Model is an opened ONNX file. It is a [models.Generator], and [models.Differentiable].
type Model struct {
	info    models.Info
	files   []string
	backend backend.Name
	data    dataset.Info
	columns []int // for each column of set and value, the number of its variable in data
	network *network

	// rows is the number of images in one call of encode or decode.
	rows           int
	encode, decode *engine.Function

	// samples are a few test images, on which the model is checked.
	samples       []*picture.Image
	checkGradient func() error // runs once
}

// Open reads a model, and tries it on a few test images. It refuses one that does not keep to the contract.
func Open(ctx context.Context, f File) (*Model, error) {
	if f.Data == nil {
		return nil, errors.New("an ONNX model needs a data set, for the units of its variables: set File.Data")
	}
	m, err := load(f)
	if err == nil {
		err = m.try(ctx, f.Data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	if m.info.NoDo {
		progress.Notice(ctx, "%s reads neither set nor value, so it can only reconstruct", m.info.Name)
	} else {
		progress.Notice(ctx, "%s: the columns of set and value are %s", m.info.Name, names.List(m.columnNames()))
	}
	return m, nil
}

// load reads the file, and runs nothing.
func load(f File) (m *Model, err error) {
	m = &Model{data: f.Data.Info()}
	if m.backend, err = f.Backend.Resolve(); err != nil {
		return nil, err
	}
	if m.columns, err = columnsOf(m.data, f.Variables); err != nil {
		return nil, err
	}
	file, err := read(f.Path)
	if err != nil {
		return nil, err
	}
	m.files = file.paths
	if m.network, err = newNetwork(file.model, m.data); err != nil {
		return nil, err
	}
	key, err := store.NewKey("onnx", version, file.digests, m.data.Variables, m.columns, m.data.W, m.data.H, m.backend)
	if err != nil {
		return nil, err
	}
	stem := strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path))
	m.info = models.Info{
		Name: cmp.Or(f.Name, stem), Key: key.Hash, W: m.data.W, H: m.data.H, NoDo: !m.network.intervenes(),
	}
	m.compile()
	m.checkGradient = sync.OnceValue(func() error { return m.compareGradient(context.Background()) })
	return m, nil
}

// Info implements [models.Generator].
func (m *Model) Info() models.Info { return m.info }

// Files lists the absolute paths of the ONNX file and of the side files that hold its weights.
func (m *Model) Files() []string { return slices.Clone(m.files) }

// columnsOf numbers the listed variables as the data set does.
func columnsOf(data dataset.Info, variables []string) ([]int, error) {
	if len(variables) == 0 {
		variables = data.Names()
	}
	var columns []int
	for _, name := range variables {
		v, err := names.Find("variable", name, data.Names())
		if err != nil {
			return nil, err
		}
		if slices.Contains(columns, v) {
			return nil, fmt.Errorf("the order of the variables lists %s twice", data.Variables[v].Name)
		}
		columns = append(columns, v)
	}
	if len(columns) != len(data.Variables) {
		return nil, fmt.Errorf("the order of the variables lists %d, and must list all %d of %s: %s",
			len(columns), len(data.Variables), data.Name, names.List(data.Names()))
	}
	return columns, nil
}

func (m *Model) columnNames() []string {
	var list []string
	for _, v := range m.columns {
		list = append(list, m.data.Variables[v].Name)
	}
	return list
}
