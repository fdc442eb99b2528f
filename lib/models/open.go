package models

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/datasets/celeba"
	"cfrlab/internal/engine"
	"cfrlab/internal/names"
	"cfrlab/internal/params"
	"cfrlab/internal/store"
	"cfrlab/lib/backend"
	"cfrlab/lib/causal"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// Saved says which folder to open, and how. Only Dir is required.
type Saved struct {
	Dir  string
	Name string // what results call the model; by default the folder's name
	// Data is the set that the model will be used on. It must have the model's variables and size. Interventions
	// and latents are then in its normalised units. By default they are in those of the training data.
	Data        dataset.Set
	Backend     backend.Name
	Extrapolate bool // as in [Config]
}

// Open reads a folder that cfrlab train --out wrote. It needs neither the training data nor the store.
func Open(ctx context.Context, s Saved) (*Model, error) {
	m, err := open(ctx, s)
	if err != nil {
		return nil, fmt.Errorf("the model in %s: %w", s.Dir, err)
	}
	return m, nil
}

func open(ctx context.Context, s Saved) (*Model, error) {
	d, err := readDescription(s.Dir)
	if err != nil {
		return nil, err
	}
	c, err := d.config(s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", DescriptionFile, err)
	}
	content, err := readRegular(filepath.Join(s.Dir, WeightsFile))
	if err != nil {
		return nil, err
	}
	weights, err := params.FromSafetensors(content)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", WeightsFile, err)
	}
	// The key follows the content, so weights that were edited by hand are measured again.
	key, err := store.NewKey("model", d.Network, d.Data.Variables, d.Data.Size, store.Hash(content), c.Backend)
	if err != nil {
		return nil, err
	}
	m := newModel(c, c.Graph)
	m.saved = d
	m.Trained = &engine.Trained{
		Key: key.Hash, Backend: c.Backend, Weights: weights, Curve: d.Training.Curve, StepLimit: d.Training.StepLimit,
	}
	if err := m.checkWeights(ctx); err != nil {
		return nil, fmt.Errorf("%s does not fit %s: %w", WeightsFile, DescriptionFile, err)
	}
	m.compile()
	if s.Data == nil {
		return m, nil
	}
	return m, m.useOn(ctx, s.Data)
}

func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("there is no file %s, which cfrlab train --out writes", filepath.Base(path))
	}
	return os.ReadFile(path)
}

func readDescription(dir string) (*description, error) {
	text, err := readRegular(filepath.Join(dir, DescriptionFile))
	if err != nil {
		return nil, err
	}
	d := new(description)
	err = json.Unmarshal(text, d)
	switch {
	case d.Format > folderFormat:
		return nil, fmt.Errorf("it is in format %d, of a newer cfrlab: upgrade this one", d.Format)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", DescriptionFile, err)
	case d.Format < 1 || d.Network.Model == "":
		return nil, fmt.Errorf("%s is not one that cfrlab train --out wrote", DescriptionFile)
	}
	return d, nil
}

// config returns the resolved configuration of the saved model, on a stand-in for its training data.
func (d *description) config(s Saved) (c Config, err error) {
	data, err := d.trainingData()
	if err != nil {
		return c, err
	}
	dir, err := filepath.Abs(s.Dir)
	if err != nil {
		return c, err
	}
	n := d.Network
	c, err = Config{
		Data: data, Name: cmp.Or(s.Name, filepath.Base(dir)), Seed: d.Training.Seed,
		Model: n.Model, Profile: n.Profile, Layer: n.Layer, Edges: n.Edges, Free: &n.Free, Lipschitz: n.Lipschitz,
		Augment: n.Augment, Smooth: n.Smooth,
		Steps: d.Training.Steps, Backend: s.Backend, Extrapolate: s.Extrapolate,
	}.Resolve()
	if err == nil && c.kind().version != n.Version {
		err = fmt.Errorf("it has version %d of %s, and this cfrlab has version %d",
			n.Version, n.Model, c.kind().version)
	}
	return c, err
}

func (d *description) trainingData() (described, error) {
	data := d.Data
	info := dataset.Info{
		Name: data.Name, Key: data.Key, Benchmark: data.Benchmark, W: data.Size[0], H: data.Size[1],
		Free: data.Free, Grey: data.Grey, Variables: data.Variables,
	}
	if isCelebA(info) {
		info.Frame = celeba.CropCentre
	}
	noScale := func(v dataset.Variable) bool { return v.Scale == 0 }
	switch {
	case min(info.W, info.H) < 1 || float64(info.W)*float64(info.H) > picture.MaxPixels:
		return described{}, fmt.Errorf("%d×%d is not the size of an image", info.W, info.H)
	case len(info.Variables) == 0 || len(data.Ranges) != len(info.Variables):
		return described{}, errors.New("it needs variables, and a range for each")
	case slices.ContainsFunc(info.Variables, noScale):
		return described{}, errors.New("each variable needs a scale")
	}
	g, err := dag.Parse(d.Network.Graph)
	info.Graph = g
	return described{info: info, ranges: data.Ranges, subjects: data.Subjects}, err
}

// described is a data set of which only the description is at hand. It has no images.
type described struct {
	info     dataset.Info
	ranges   dataset.Ranges
	subjects bool
}

func (d described) Info() dataset.Info     { return d.info }
func (d described) Ranges() dataset.Ranges { return d.ranges }
func (d described) HasSubjects() bool      { return d.subjects }
func (d described) Len() int               { return 0 }
func (d described) Item(int) dataset.Item  { return dataset.Item{} }

func (d described) Image(int) (*picture.Image, error) {
	return nil, fmt.Errorf("a saved model does not hold the images of %s", d.info.Name)
}

// checkWeights builds the model's graph, to see that it finds every weight that it needs.
// A layer would otherwise make up a missing one at random.
func (m *Model) checkWeights(ctx context.Context) error {
	info, network := m.Config.Data.Info(), m.recipe.network
	decoding := m.recipe.decoding
	if m.recipe.abridged != nil { // it has the same weights, and a far smaller graph
		decoding = m.recipe.abridged.decoding
	}
	missing, err := engine.MissingWeights(ctx, m.Weights, func(s *model.Scope, g *graph.Graph) {
		images := graph.Parameter(g, "images", shapes.Make(dtypes.Float32, 1, info.H, info.W, 3))
		z := network.Intervene(s, network.Encode(s, images), causal.Do{})
		decoding.build(s, images, z, func() *graph.Node { return z })
	})
	if err == nil && len(missing) > 0 {
		err = fmt.Errorf("it lacks %s", names.List(missing))
	}
	return err
}

// useOn makes the model take interventions, and give latents, in the order and the units of another data set.
func (m *Model) useOn(ctx context.Context, set dataset.Set) error {
	set, err := dataset.Validate(ctx, set)
	if err != nil {
		return err
	}
	own, other := m.Config.Data.Info(), set.Info()
	advice := fmt.Sprintf("it was trained on %s: name that data set, or one like it", own.Name)
	if own.W != other.W || own.H != other.H {
		return fmt.Errorf("it takes images of %d×%d, but those of %s are %d×%d; %s",
			own.W, own.H, other.Name, other.W, other.H, advice)
	}
	if own.Grey && !other.Grey {
		return fmt.Errorf("it draws grey images, but those of %s have colour; %s", other.Name, advice)
	}
	if !slices.Equal(slices.Sorted(slices.Values(own.Names())), slices.Sorted(slices.Values(other.Names()))) {
		return fmt.Errorf("its variables are %s, but those of %s are %s; %s",
			names.List(own.Names()), other.Name, names.List(other.Names()), advice)
	}
	for _, v := range other.Variables {
		position := slices.Index(own.Names(), v.Name)
		trained := own.Variables[position]
		if trained.Binary != v.Binary || !slices.Equal(trained.Words, v.Words) {
			return fmt.Errorf("%s has other values in %s than it had in training; %s", v.Name, other.Name, advice)
		}
		m.conversions = append(m.conversions, conversion{position: position, given: v, trained: trained})
	}
	m.Config.Data = set
	m.ranges = rangesOnce(set)
	m.Config.Graph, err = m.Graph.Over(other.Names())
	return err
}

// conversion relates a variable of the data set that a model is used on to the one that it was trained on.
type conversion struct {
	position       int // in the causal layer
	given, trained dataset.Variable
}

// convert turns a normalised value of one variable into that of the other, through raw units.
// Binary variables are −1 and 1 on both sides.
func convert(c float64, from, to dataset.Variable) float64 {
	if from.Binary || from.Centre == to.Centre && from.Scale == to.Scale {
		return c
	}
	return to.Normalise(from.Raw(c))
}

// toLayer converts values, by the number of their variable in Config.Data, to those of the causal layer.
func (m *Model) toLayer(values map[int]float64) map[int]float64 {
	if m.conversions == nil {
		return values
	}
	converted := map[int]float64{}
	for v, c := range values {
		to := m.conversions[v]
		converted[to.position] = convert(c, to.given, to.trained)
	}
	return converted
}

// fromLayer converts the variables of a latent to the order and the units of Config.Data.
func (m *Model) fromLayer(z []float64) []float64 {
	converted := slices.Clone(z)
	for v, from := range m.conversions {
		converted[v] = convert(z[from.position], from.trained, from.given)
	}
	return converted
}

// savedSettings describes an opened model for its results, such as "a saved dear of flow, seed 0; steps 3000".
func (m *Model) savedSettings() string {
	c := m.Config
	c.Name = c.Model
	return fmt.Sprintf("a saved %s of %s, seed %d; %s", c.Model, m.saved.Data.Name, c.Seed, c.settings())
}
