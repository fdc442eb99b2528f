package onnx

import (
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"
)

// node is one operator of an ONNX graph. A graph lists its nodes so that each follows those whose results it reads.
type node = *protos.NodeProto

// attribute returns a node's attribute, or nil. The getters of nil give zero values.
func attribute(n node, name string) *protos.AttributeProto {
	for _, a := range n.Attribute {
		if a.Name == name {
			return a
		}
	}
	return nil
}

func dropAttribute(n node, name string) {
	n.Attribute = slices.DeleteFunc(n.Attribute, func(a *protos.AttributeProto) bool { return a.Name == name })
}

// ints returns an attribute that is a list of whole numbers.
func ints(n node, name string, fallback ...int) []int {
	if a := attribute(n, name); a != nil {
		return toInts(a.Ints)
	}
	return fallback
}

func toInts(values []int64) []int {
	list := make([]int, len(values))
	for i, value := range values {
		list[i] = int(value)
	}
	return list
}

func float(n node, name string, fallback float32) float32 {
	if a := attribute(n, name); a != nil {
		return a.F
	}
	return fallback
}

func text(n node, name string) string { return string(attribute(n, name).GetS()) }

// reads lists the values that a node reads. A branch of an If may read any value around it.
func reads(n node) []string {
	values := slices.Clone(n.Input)
	for _, branch := range branchesOf(n) {
		for _, inner := range branch.Node {
			values = append(values, inner.Input...)
		}
		for _, output := range branch.Output {
			values = append(values, output.Name)
		}
	}
	return slices.DeleteFunc(values, func(name string) bool { return name == "" }) // an optional input, left out
}

// neededFor returns those of the nodes that a result depends on, and all the values that it depends on.
func neededFor(result string, nodes []node) (needed []node, values map[string]bool) {
	values = map[string]bool{result: true}
	for _, n := range slices.Backward(nodes) {
		if !slices.ContainsFunc(n.Output, func(name string) bool { return values[name] }) {
			continue
		}
		needed = append(needed, n)
		for _, name := range reads(n) {
			values[name] = true
		}
	}
	slices.Reverse(needed)
	return needed, values
}

// dependentOn returns the given values, and all that the nodes compute from them.
func dependentOn(nodes []node, sources ...string) map[string]bool {
	values := map[string]bool{}
	for _, name := range sources {
		values[name] = true
	}
	for _, n := range nodes {
		if slices.ContainsFunc(reads(n), func(name string) bool { return values[name] }) {
			for _, name := range n.Output {
				values[name] = true
			}
		}
	}
	return values
}

func newNode(operator, output string, inputs ...string) node {
	return &protos.NodeProto{OpType: operator, Name: output, Input: inputs, Output: []string{output}}
}

func newConstant(name string, value *protos.TensorProto) node {
	n := newNode("Constant", name)
	n.Attribute = []*protos.AttributeProto{{Name: "value", Type: protos.AttributeProto_TENSOR, T: value}}
	return n
}

// declare describes a float32 value whose axes may have any length.
func declare(name string, rank int) *protos.ValueInfoProto {
	tensor := &protos.TypeProto_Tensor{ElemType: int32(protos.TensorProto_FLOAT), Shape: &protos.TensorShapeProto{}}
	for range rank {
		tensor.Shape.Dim = append(tensor.Shape.Dim, &protos.TensorShapeProto_Dimension{})
	}
	kind := &protos.TypeProto{Value: &protos.TypeProto_TensorType{TensorType: tensor}}
	return &protos.ValueInfoProto{Name: name, Type: kind}
}
