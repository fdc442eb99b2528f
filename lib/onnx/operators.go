package onnx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/advice"

	"github.com/gomlx/compute-onnx/support/protos"
)

var useProgram = "Measure the model as a program instead, with " +
	advice.Setting("--program (in a cell, program.New)", "program.New")

func unsupported(what string) error {
	return fmt.Errorf("it uses %s, which cfrlab cannot run. %s", what, useProgram)
}

// checkOperators refuses nodes that sample, and those that onnx-gomlx would compute wrongly without a word.
func checkOperators(nodes []node) error {
	for _, branch := range branchesOf(nodes...) {
		nodes = slices.Concat(nodes, branch.Node)
	}
	for _, n := range nodes {
		switch {
		case strings.HasPrefix(n.OpType, "Random") || n.OpType == "Bernoulli" || n.OpType == "Multinomial":
			return fmt.Errorf("it samples at random, in %s: export it so that it decodes the mean of its latents. "+
				"To measure it as it is, use %s", n.OpType, advice.Setting("--program", "program.New"))
		case attribute(n, "training_mode").GetI() != 0 || n.OpType == "Dropout" && drops(n, nodes):
			return fmt.Errorf("its %s is in training mode: call model.eval() before the export", n.OpType)
		case n.OpType == "Resize" && text(n, "mode") == "cubic":
			return unsupported("a bicubic Resize")
		case n.OpType == "Resize" && attribute(n, "antialias").GetI() != 0:
			return unsupported("a Resize with antialiasing")
		case n.OpType == "Resize" && attribute(n, "axes") != nil:
			return unsupported("a Resize of chosen axes")
		}
	}
	return nil
}

// drops reports whether a Dropout may be in training mode, which its third input says.
func drops(dropout node, nodes []node) bool {
	const trainingMode = 2
	if len(dropout.Input) <= trainingMode || dropout.Input[trainingMode] == "" {
		return false
	}
	return !slices.ContainsFunc(nodes, func(n node) bool {
		value := attribute(n, "value").GetT()
		isFalse := slices.Equal(value.GetRawData(), []byte{0}) || slices.Equal(value.GetInt32Data(), []int32{0})
		return isFalse && slices.Contains(n.Output, dropout.Input[trainingMode])
	})
}

// rewrite returns nodes that onnx-gomlx can run, and that compute what n does.
func rewrite(n node) []node {
	if len(n.Output) == 0 {
		return nil
	}
	y := n.Output[0]
	step := func(name string) string { return y + "#" + name }
	switch {
	case n.OpType == "Constant" && len(n.Attribute) == 1 && n.Attribute[0].T == nil:
		return []node{newConstant(y, asTensor(n.Attribute[0]))}
	case n.OpType == "BatchNormalization":
		dropAttribute(n, "momentum") // it matters only in training
	case n.OpType == "AveragePool" && cmp.Or(ints(n, "pads")...) == 0:
		dropAttribute(n, "count_include_pad") // there is no padding to count
	case n.OpType == "Dropout" && len(n.Input) > 0:
		return []node{newNode("Identity", y, n.Input[0])}
	case n.OpType == "Mish" && len(n.Input) == 1: // x · tanh(softplus(x))
		x := n.Input[0]
		return []node{
			newNode("Softplus", step("softplus"), x),
			newNode("Tanh", step("gate"), step("softplus")),
			newNode("Mul", y, x, step("gate")),
		}
	case n.OpType == "Elu" && len(n.Input) == 1: // max(x, 0) + α·exp(min(x, 0)) − α
		// onnx-gomlx's own takes expm1 of all of x. That is slow, and its gradient is NaN where it overflows.
		x := n.Input[0]
		alpha := &protos.AttributeProto{Type: protos.AttributeProto_FLOAT, F: float(n, "alpha", 1)}
		return []node{
			newConstant(step("alpha"), asTensor(alpha)),
			newNode("Relu", step("positive"), x),
			newNode("Sub", step("negative"), x, step("positive")),
			newNode("Exp", step("exp"), step("negative")),
			newNode("Mul", step("scaled"), step("exp"), step("alpha")),
			newNode("Sub", step("lowered"), step("scaled"), step("alpha")),
			newNode("Add", y, step("positive"), step("lowered")),
		}
	case n.OpType == "PRelu" && len(n.Input) == 2: // max(x, 0) + slope · min(x, 0)
		x, slope := n.Input[0], n.Input[1]
		return []node{
			newNode("Relu", step("positive"), x),
			newNode("Sub", step("negative"), x, step("positive")),
			newNode("Mul", step("scaled"), step("negative"), slope),
			newNode("Add", y, step("positive"), step("scaled")),
		}
	}
	return []node{n}
}

// asTensor converts the value of a Constant that is given as a number or a list.
func asTensor(a *protos.AttributeProto) *protos.TensorProto {
	const floats, integers = int32(protos.TensorProto_FLOAT), int32(protos.TensorProto_INT64)
	switch a.Type {
	case protos.AttributeProto_FLOAT:
		return &protos.TensorProto{DataType: floats, FloatData: []float32{a.F}}
	case protos.AttributeProto_FLOATS:
		return &protos.TensorProto{DataType: floats, FloatData: a.Floats, Dims: []int64{int64(len(a.Floats))}}
	case protos.AttributeProto_INT:
		return &protos.TensorProto{DataType: integers, Int64Data: []int64{a.I}}
	case protos.AttributeProto_INTS:
		return &protos.TensorProto{DataType: integers, Int64Data: a.Ints, Dims: []int64{int64(len(a.Ints))}}
	}
	return nil
}
