// Package resnet is ResNet-18 (He et al. 2016) without its classifier, on the weights of timm or torchvision.
// Each block computes ReLU(shortcut(x) + conv2(ReLU(conv1(x)))). The package has one file, resnet.go.
package resnet

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors/images"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/hub"
	"cfrlab/internal/params"
	"cfrlab/internal/pretrained"
	"cfrlab/lib/neural"
)

// Side is that of the square images that the weights were trained on. The network takes any size.
const Side = 224

// Catalog finds the weights.
var Catalog = pretrained.Catalog{
	Network: "ResNet-18",
	Default: hub.File{
		Repository: "timm/resnet18.a1_in1k",
		Revision:   "491b427b45c94c7fb0e78b5474cc919aff584bbf",
		Name:       "model.safetensors",
		SHA256:     "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
	},
}

const (
	blocksPerStage   = 2
	batchNormEpsilon = 1e-5
)

var stageChannels = []int{64, 128, 256, 512}

// conv is a square convolution with its batch norm. It is padded so that only the stride shrinks the image.
type conv struct {
	name, norm      string // as in PyTorch's state dict
	inputs, outputs int
	side, stride    int
}

var stem = conv{name: "conv1", norm: "bn1", inputs: 3, outputs: stageChannels[0], side: 7, stride: 2}

type block struct {
	first, second conv
	shortcut      *conv // nil where the block keeps the image's size and channels
}

func blocks() []block {
	var all []block
	inputs := stem.outputs
	for stage, outputs := range stageChannels {
		for index := range blocksPerStage {
			all = append(all, newBlock(fmt.Sprintf("layer%d.%d.", stage+1, index), inputs, outputs))
			inputs = outputs
		}
	}
	return all
}

// newBlock halves the image's sides if it changes the number of channels.
func newBlock(prefix string, inputs, outputs int) block {
	layer := func(name, norm string, inputs int) conv {
		return conv{name: prefix + name, norm: prefix + norm, inputs: inputs, outputs: outputs, side: 3, stride: 1}
	}
	b := block{first: layer("conv1", "bn1", inputs), second: layer("conv2", "bn2", outputs)}
	if inputs != outputs {
		b.first.stride = 2
		b.shortcut = &conv{
			name: prefix + "downsample.0", norm: prefix + "downsample.1",
			inputs: inputs, outputs: outputs, side: 1, stride: 2,
		}
	}
	return b
}

// Load reads a file of weights, and folds each batch norm into its convolution.
func Load(path string) (params.Weights, error) {
	state, err := pretrained.Read(path)
	if err != nil {
		return nil, err
	}
	// ResNet-34 has all the tensors of ResNet-18, and more blocks.
	if state.Shape(fmt.Sprintf("layer1.%d.conv1.weight", blocksPerStage)) != nil {
		return nil, fmt.Errorf("%s holds a deeper network than ResNet-18", path)
	}
	convs := []conv{stem}
	for _, b := range blocks() {
		convs = append(convs, b.first, b.second)
		if b.shortcut != nil {
			convs = append(convs, *b.shortcut)
		}
	}
	weights := params.Weights{}
	for _, c := range convs {
		layer := pretrained.NormedConv{Conv: c.name, Norm: c.norm, Shape: c.shape(), Epsilon: batchNormEpsilon}
		kernel, bias := state.Fold(layer)
		weights.Put(c.name+"/kernel", kernel)
		weights.Put(c.name+"/bias", bias)
	}
	if err := state.Err(); err != nil {
		return nil, fmt.Errorf("%s does not hold ResNet-18 as timm and torchvision name it: %w", path, err)
	}
	return weights, nil
}

// Build returns the last stage's 512 channels, each averaged over all positions.
// x is [batch, H, W, 3], from 0 to 1.
func Build(s *model.Scope, x *graph.Node) *graph.Node { return build(s, x, blocks()) }

// BuildEarly is [Build] as far as the first stage, which has 64 channels. They respond to edges and texture.
func BuildEarly(s *model.Scope, x *graph.Node) *graph.Node {
	return build(s, x, blocks()[:blocksPerStage])
}

func build(s *model.Scope, x *graph.Node, blocks []block) *graph.Node {
	// The Go backend is fastest with the channels first.
	x = graph.TransposeAllAxes(pretrained.Normalise(x), 0, 3, 1, 2)
	x = maxPool(neural.ReLU(stem.build(s, x)))
	for _, b := range blocks {
		residual := b.second.build(s, neural.ReLU(b.first.build(s, x)))
		if b.shortcut != nil {
			x = b.shortcut.build(s, x)
		}
		x = neural.ReLU(graph.Add(residual, x))
	}
	return graph.ReduceMean(x, 2, 3)
}

// maxPool takes the maximum of 3×3 windows at a stride of 2, with a border of one pixel.
func maxPool(x *graph.Node) *graph.Node {
	border := [][2]int{{1, 1}, {1, 1}}
	return graph.MaxPool(x).ChannelsAxis(images.ChannelsFirst).Window(3).Strides(2).PaddingPerDim(border).Done()
}

func (c conv) shape() []int { return []int{c.outputs, c.inputs, c.side, c.side} }

func (c conv) build(s *model.Scope, x *graph.Node) *graph.Node {
	s = s.At("%s", c.name)
	kernel := neural.Weight(s, "kernel", x, pretrained.RandomDeviation, c.shape()...)
	bias := neural.Weight(s, "bias", x, 0, 1, c.outputs, 1, 1)
	radius := c.side / 2
	padding := [][2]int{{radius, radius}, {radius, radius}}
	x = graph.Convolve(x, kernel).ChannelsAxis(images.ChannelsFirst).Strides(c.stride).PaddingPerDim(padding).Done()
	return graph.Add(x, bias)
}
