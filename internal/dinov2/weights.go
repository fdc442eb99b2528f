package dinov2

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/hub"
	"cfrlab/internal/params"
	"cfrlab/internal/pretrained"
)

// Catalog finds the weights.
var Catalog = pretrained.Catalog{
	Network: "DINOv2",
	Default: hub.File{
		Repository: "facebook/dinov2-small",
		Revision:   "ed25f3a31f01632728cabb09d1542f84ab7b0056",
		Name:       "model.safetensors",
		SHA256:     "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
	},
}

// trainedGridSide is the patches along a side of the 518×518 images that the position embeddings are for.
const trainedGridSide = 37

// Load reads a file of weights, and tells the model's size from them.
func Load(path string) (params.Weights, Size, error) {
	state, err := pretrained.Read(path)
	if err != nil {
		return nil, Size{}, err
	}
	weights, size, err := fromState(state)
	if err != nil {
		return nil, Size{}, fmt.Errorf("%s does not hold DINOv2 as transformers names it: %w", path, err)
	}
	return weights, size, nil
}

func fromState(state *pretrained.State) (params.Weights, Size, error) {
	size, err := sizeOf(state)
	if err != nil {
		return nil, size, err
	}
	l := loader{state: state, weights: params.Weights{}, width: size.Width}
	l.embeddings()
	for index := range size.Layers {
		l.layer(fmt.Sprintf("layer%d/", index), layerPrefix(index))
	}
	l.norm("norm", "layernorm")
	return l.weights, size, state.Err()
}

func layerPrefix(index int) string { return fmt.Sprintf("encoder.layer.%d.", index) }

func sizeOf(state *pretrained.State) (Size, error) {
	norm := state.Shape("layernorm.weight")
	if len(norm) != 1 || norm[0] == 0 || norm[0]%headWidth != 0 {
		return Size{}, errors.New("it has no layernorm.weight in float32")
	}
	if state.Shape("embeddings.register_tokens") != nil {
		return Size{}, errors.New("it has register tokens, which this network lacks")
	}
	size := Size{Width: norm[0]}
	for state.Shape(layerPrefix(size.Layers)+"norm1.weight") != nil {
		size.Layers++
	}
	return size, nil
}

// loader copies tensors from their names in transformers (from) to their paths in [Size.Build] (to).
type loader struct {
	state   *pretrained.State
	weights params.Weights
	width   int
}

func (l loader) embeddings() {
	const projection = "embeddings.patch_embeddings.projection"
	kernel := l.state.Take(projection+".weight", l.width, channels, patchSide, patchSide)
	kernel.Dims = []int{l.width, patchValues}
	l.weights.Put("patches/weight", kernel)
	l.weights.Put("patches/bias", l.state.Take(projection+".bias", l.width))
	l.weights.Put("class", l.state.Take("embeddings.cls_token", 1, 1, l.width))
	positions := l.state.Take("embeddings.position_embeddings", 1, 1+trainedGridSide*trainedGridSide, l.width)
	if l.state.Err() == nil {
		l.weights.Put("positions", resizePositions(positions.Values, l.width))
	}
}

func (l loader) layer(to, from string) {
	hidden := mlpRatio * l.width
	l.norm(to+"norm1", from+"norm1")
	for _, name := range []string{"query", "key", "value"} {
		l.linear(to+name, from+"attention.attention."+name, l.width, l.width)
	}
	l.linear(to+"output", from+"attention.output.dense", l.width, l.width)
	l.foldScale(to+"output", from+"layer_scale1.lambda1")
	l.norm(to+"norm2", from+"norm2")
	l.linear(to+"fc1", from+"mlp.fc1", l.width, hidden)
	l.linear(to+"fc2", from+"mlp.fc2", hidden, l.width)
	l.foldScale(to+"fc2", from+"layer_scale2.lambda1")
}

func (l loader) norm(to, from string) {
	l.weights.Put(to+"/weight", l.state.Take(from+".weight", l.width))
	l.weights.Put(to+"/bias", l.state.Take(from+".bias", l.width))
}

func (l loader) linear(to, from string, inputs, outputs int) {
	l.weights.Put(to+"/weight", l.state.Take(from+".weight", outputs, inputs))
	l.weights.Put(to+"/bias", l.state.Take(from+".bias", outputs))
}

// foldScale multiplies each output of a loaded linear layer by its λ.
func (l loader) foldScale(to, from string) {
	weight := l.weights.In(to + "/weight").Values
	bias := l.weights.In(to + "/bias").Values
	inputs := len(weight) / l.width
	for out, lambda := range l.state.Take(from, l.width).Values {
		bias[out] *= lambda
		for in := range inputs {
			weight[out*inputs+in] *= lambda
		}
	}
}

// resizePositions scales the patches' position embeddings from the trained grid to ours.
// It is PyTorch's bicubic interpolation, without antialiasing, as transformers uses it.
func resizePositions(trained []float32, width int) params.Array {
	classPosition, grid := trained[:width], trained[width:]
	values := slices.Clone(classPosition)
	for patch := range patches {
		sum := make([]float64, width)
		for _, row := range bicubicTaps(patch / gridSide) {
			for _, column := range bicubicTaps(patch % gridSide) {
				for k, value := range grid[(row.index*trainedGridSide+column.index)*width:][:width] {
					sum[k] += row.weight * column.weight * float64(value)
				}
			}
		}
		for _, value := range sum {
			values = append(values, float32(value))
		}
	}
	return params.Array{Dims: []int{1, tokens, width}, Values: values}
}

// tap is a row or column of the trained grid, with its weight in one of ours.
type tap struct {
	index  int
	weight float64
}

// bicubicTaps returns the four nearest. Past the grid's edge, the edge is repeated.
func bicubicTaps(index int) []tap {
	const pytorchA = -0.75
	centre := (float64(index)+0.5)*trainedGridSide/gridSide - 0.5
	below := int(math.Floor(centre))
	var taps []tap
	for i := below - 1; i <= below+2; i++ {
		weight := pretrained.Cubic(pytorchA, float64(i)-centre)
		taps = append(taps, tap{index: min(max(i, 0), trainedGridSide-1), weight: weight})
	}
	return taps
}
