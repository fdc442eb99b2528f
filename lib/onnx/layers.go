package onnx

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
)

// layer is an ONNX node with its inputs. The first is a batch of images, [n, channels, height, width].
type layer struct {
	node           node
	inputs         []*graph.Node
	differentiated bool
}

// ownLayers builds the operators that are not left to onnx-gomlx.
var ownLayers = map[string]func(layer) *graph.Node{
	"Conv":               convLayer,
	"ConvTranspose":      convTransposeLayer,
	"DepthToSpace":       depthToSpaceLayer,
	"SpaceToDepth":       spaceToDepthLayer,
	"GroupNormalization": groupNormLayer,
}

func isOwnLayer(n node) bool {
	if ownLayers[n.OpType] == nil || len(n.Output) != 1 {
		return false
	}
	if n.OpType == "Conv" || n.OpType == "ConvTranspose" {
		return isPlainConvolution(n)
	}
	return true
}

func dimsOf(images *graph.Node) (n, channels, h, w int) {
	if images.Rank() != imageRank {
		panic(fmt.Errorf("a layer for images was given %v", images.Shape()))
	}
	dims := images.Shape().Dimensions
	return dims[0], dims[1], dims[2], dims[3]
}

// perChannel shapes a vector so that it broadcasts over images.
func perChannel(vector *graph.Node) *graph.Node { return graph.Reshape(vector, 1, -1, 1, 1) }

// pixelShuffle turns each run of down·across channels into a block of down×across pixels.
func pixelShuffle(x *graph.Node, down, across int) *graph.Node {
	n, _, h, w := dimsOf(x)
	// The Go backend has a fast kernel for each of these transposes, and none for the two at once.
	widened := graph.Transpose(graph.Reshape(x, -1, across, h*w), 1, 2)
	rows := graph.Transpose(graph.Reshape(widened, -1, down, h, w*across), 1, 2)
	return graph.Reshape(rows, n, -1, h*down, w*across)
}

func depthToSpaceLayer(l layer) *graph.Node {
	x, side := l.inputs[0], int(attribute(l.node, "blocksize").GetI())
	n, channels, h, w := dimsOf(x)
	if text(l.node, "mode") != "CRD" { // in the default mode, the place in the block is the slower index
		x = graph.Transpose(graph.Reshape(x, n, side*side, -1, h*w), 1, 2)
		x = graph.Reshape(x, n, channels, h, w)
	}
	return pixelShuffle(x, side, side)
}

func spaceToDepthLayer(l layer) *graph.Node {
	x, side := l.inputs[0], int(attribute(l.node, "blocksize").GetI())
	n, channels, h, w := dimsOf(x)
	blocks := graph.Reshape(x, n, channels, h/side, side, w/side, side)
	return graph.Reshape(graph.TransposeAllAxes(blocks, 0, 3, 5, 1, 2, 4), n, -1, h/side, w/side)
}

func groupNormLayer(l layer) *graph.Node {
	x, scale, bias := l.inputs[0], l.inputs[1], l.inputs[2]
	epsilon := float(l.node, "epsilon", 1e-5)
	n, channels, h, w := dimsOf(x)
	groups := graph.Reshape(x, n, int(attribute(l.node, "num_groups").GetI()), -1)
	centred := graph.Sub(groups, graph.ReduceAndKeep(groups, graph.ReduceMean, 2))
	variance := graph.ReduceAndKeep(graph.Square(centred), graph.ReduceMean, 2)
	normal := graph.Mul(centred, graph.Rsqrt(graph.AddScalar(variance, epsilon)))
	// scale and bias have a number for each channel since opset 21, and one for each group before it.
	parts := graph.Reshape(normal, n, scale.Shape().Size(), -1, w)
	return graph.Reshape(graph.Add(graph.Mul(parts, perChannel(scale)), perChannel(bias)), n, channels, h, w)
}
