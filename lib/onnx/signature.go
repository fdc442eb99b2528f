package onnx

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gomlx/compute-onnx/support/protos"

	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

// The ranks of a batch of images, and of set and value.
const (
	imageRank  = 4
	matrixRank = 2
)

const contract = "it must take images [n, 3, height, width], set [n, variables] and value [n, variables]"

// port is an input or an output of a graph. The zero port is an input that the graph lacks.
type port struct {
	name string
	kind protos.TensorProto_DataType
	dims []int // 0 for an axis of any length
}

func portOf(value *protos.ValueInfoProto) port {
	tensor := value.GetType().GetTensorType()
	p := port{name: value.Name, kind: protos.TensorProto_DataType(tensor.GetElemType())}
	for _, dim := range tensor.GetShape().GetDim() {
		p.dims = append(p.dims, max(0, int(dim.GetDimValue())))
	}
	return p
}

func (p port) String() string {
	dims := make([]string, len(p.dims))
	for axis, dim := range p.dims {
		dims[axis] = strconv.Itoa(dim)
		if dim == 0 {
			dims[axis] = "?"
		}
	}
	return fmt.Sprintf("%q [%s]", p.name, strings.Join(dims, ", "))
}

// called reports whether the port has a name, or one that an exporter makes of it, such as "set.1" or "set_".
func (p port) called(name string) bool {
	return strings.EqualFold(strings.TrimRightFunc(p.name, func(r rune) bool { return !unicode.IsLetter(r) }), name)
}

func (p port) fits(axis, length int) bool { return p.dims[axis] == 0 || p.dims[axis] == length }

func describe(ports []port) string {
	var list []string
	for _, p := range ports {
		list = append(list, p.String())
	}
	return cmp.Or(names.List(list), "nothing")
}

func ofRank(ports []port, rank int) []port {
	return slices.DeleteFunc(slices.Clone(ports), func(p port) bool { return len(p.dims) != rank })
}

// signature says which input of a graph is which.
type signature struct {
	images, set, value port
	// fixedRows is the batch size if the file fixes it, and otherwise 0.
	fixedRows int
}

// outputOf chooses the graph's one output that is images. A VAE may also return its latents.
func outputOf(g *protos.GraphProto) (string, error) {
	var outputs []port
	for _, output := range g.Output {
		outputs = append(outputs, portOf(output))
	}
	if len(outputs) == 1 {
		return outputs[0].name, nil
	}
	if images := ofRank(outputs, imageRank); len(images) == 1 {
		return images[0].name, nil
	}
	return "", fmt.Errorf("it returns %s: export it with one output, the counterfactual images", describe(outputs))
}

// signatureOf tells the inputs apart by their ranks, then by their names, and then by their order.
// It ignores inputs that are not used, since one of PyTorch's exporters keeps those and the other drops them.
func signatureOf(g *protos.GraphProto, used map[string]bool) (s signature, err error) {
	var inputs []port
	for _, input := range g.Input {
		isWeight := slices.ContainsFunc(g.Initializer, func(t *protos.TensorProto) bool { return t.Name == input.Name })
		if used[input.Name] && !isWeight {
			inputs = append(inputs, portOf(input))
		}
	}
	images, matrices := ofRank(inputs, imageRank), ofRank(inputs, matrixRank)
	if len(images) != 1 || len(matrices) > 2 || len(inputs) != len(images)+len(matrices) {
		return s, fmt.Errorf("it reads %s, but %s", describe(inputs), contract)
	}
	s.images = images[0]
	if len(matrices) == 1 {
		return s, fmt.Errorf("it reads only %s, so it cannot apply an intervention: %s, and use both of the last two",
			describe(inputs), contract)
	}
	if len(matrices) == 2 {
		if matrices[0].called("value") || matrices[1].called("set") {
			slices.Reverse(matrices)
		}
		s.set, s.value = matrices[0], matrices[1]
	}
	for _, input := range inputs {
		s.fixedRows = cmp.Or(s.fixedRows, input.dims[0])
		if !input.fits(0, s.fixedRows) {
			return s, fmt.Errorf("its inputs differ in their batch size: %s", describe(inputs))
		}
	}
	return s, nil
}

func (s signature) intervenes() bool { return s.set.name != "" }

// check refuses inputs that do not fit the data set.
func (s signature) check(data dataset.Info) error {
	const channels, height, width = 1, 2, 3 // the axes of the images
	switch images := s.images; {
	case images.kind != protos.TensorProto_FLOAT:
		return fmt.Errorf("its input %v is %v: it must be float32, from 0 to 1", images, images.kind)
	case !images.fits(channels, 3):
		return fmt.Errorf("its input %v must be [n, 3, height, width], with the three channels first", images)
	case !images.fits(height, data.H) || !images.fits(width, data.W):
		return fmt.Errorf("it takes %v, but the images of %s are [n, 3, %d, %d]: "+
			"export it at that size, or resize the images inside it", images, data.Name, data.H, data.W)
	}
	if !s.intervenes() {
		return nil
	}
	for _, input := range []port{s.set, s.value} {
		if !input.fits(1, len(data.Variables)) {
			return fmt.Errorf("its input %v has %d variables, but %s has %d: %s",
				input, input.dims[1], data.Name, len(data.Variables), names.List(data.Names()))
		}
	}
	if s.value.kind != protos.TensorProto_FLOAT {
		return fmt.Errorf("its input %v is %v: it must be float32", s.value, s.value.kind)
	}
	return nil
}
