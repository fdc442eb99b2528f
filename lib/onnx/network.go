package onnx

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	converter "github.com/gomlx/onnx-gomlx/onnx"
	"github.com/gomlx/onnx-gomlx/onnx/parser"
	"google.golang.org/protobuf/proto"

	"cfrlab/internal/params"
	"cfrlab/lib/dataset"
)

// network is an ONNX graph that can be built in GoMLX.
//
// onnx-gomlx converts most operators. Those in [ownLayers] are built here, because it lacks them, or they are slow
// or have a wrong gradient. It has no hook for that, so they are cut out of the graph that it is given:
// their inputs become outputs of that graph, and their outputs become inputs.
type network struct {
	signature
	output string

	weights     params.Weights // by their positions in weightNames
	weightNames []string

	// encoder has the own layers that do not depend on the intervention, and decoder has the others.
	encoder, decoder []node
	// shared names the images, and the encoder's results that the rest of the graph reads.
	shared []string

	mu        sync.Mutex // onnx-gomlx changes its model while it converts an If
	converter converter.Model
}

// values are the nodes of a GoMLX graph, by their names in the ONNX graph.
type values map[string]*graph.Node

func newNetwork(file *protos.ModelProto, data dataset.Info) (net *network, err error) {
	net = &network{weights: params.Weights{}}
	if net.output, err = outputOf(file.Graph); err != nil {
		return nil, err
	}
	nodes, used := neededFor(net.output, file.Graph.Node)
	if net.signature, err = signatureOf(file.Graph, used); err != nil {
		return nil, err
	}
	if err := net.check(data); err != nil {
		return nil, err
	}
	cut := &protos.GraphProto{
		Input:  []*protos.ValueInfoProto{declare(net.images.name, imageRank)},
		Output: []*protos.ValueInfoProto{declare(net.output, imageRank)},
	}
	for _, tensor := range file.Graph.Initializer {
		if !used[tensor.Name] {
			continue
		}
		if err := net.addTensor(cut, tensor); err != nil {
			return nil, err
		}
	}
	if err := checkOperators(slices.Concat(cut.Node, nodes)); err != nil {
		return nil, err
	}
	if net.intervenes() {
		net.addIntervention(cut)
	}
	net.addNodes(cut, nodes)

	encoded, err := proto.Marshal(&protos.ModelProto{OpsetImport: file.OpsetImport, Graph: cut})
	if err != nil {
		return nil, err
	}
	if net.converter, err = parse(encoded); err != nil {
		return nil, fmt.Errorf("its graph is not valid: %w", err)
	}
	net.converter.DisableFusion() // a fused operator may lack a gradient
	return net, nil
}

func parse(encoded []byte) (parsed converter.Model, err error) {
	defer func() {
		if cause := recover(); cause != nil { // onnx-gomlx panics on a node that lacks an input or an attribute
			err = fmt.Errorf("%v", cause)
		}
	}()
	return parser.Parse(encoded)
}

// addTensor makes a stored tensor a weight of the network, and an input of the cut graph. One that is small, or is
// not of floats, may be a shape or a scale. onnx-gomlx must know those as it converts, so they become constants.
func (net *network) addTensor(cut *protos.GraphProto, tensor *protos.TensorProto) error {
	const largestConstant, floatBytes = 8, 4
	count := len(tensor.FloatData) + len(tensor.RawData)/floatBytes
	if tensor.DataType != int32(protos.TensorProto_FLOAT) || count <= largestConstant {
		cut.Node = append(cut.Node, newConstant(tensor.Name, tensor))
		return nil
	}
	size := 1.0 // a product of ints could overflow
	for _, dim := range tensor.Dims {
		size *= float64(max(0, dim))
	}
	if size != float64(count) {
		return fmt.Errorf("it is damaged: the weights %q are %v, but have %d values", tensor.Name, tensor.Dims, count)
	}
	array := params.Zeros(toInts(tensor.Dims)...)
	if len(tensor.FloatData) > 0 {
		copy(array.Values, tensor.FloatData)
	} else if _, err := binary.Decode(tensor.RawData, binary.LittleEndian, array.Values); err != nil {
		return err
	}
	net.weights.Put(strconv.Itoa(len(net.weightNames)), array)
	net.weightNames = append(net.weightNames, tensor.Name)
	cut.Input = append(cut.Input, declare(tensor.Name, len(tensor.Dims)))
	return nil
}

// floatSet names set as we give it. The model may take it as booleans or whole numbers.
const floatSet = "#set"

func (net *network) addIntervention(cut *protos.GraphProto) {
	cut.Input = append(cut.Input, declare(floatSet, matrixRank), declare(net.value.name, matrixRank))
	cast := newNode("Cast", net.set.name, floatSet)
	cast.Attribute = []*protos.AttributeProto{{Name: "to", Type: protos.AttributeProto_INT, I: int64(net.set.kind)}}
	cut.Node = append(cut.Node, cast)
}

// addNodes shares the nodes out among the encoder, the decoder and the cut graph.
func (net *network) addNodes(cut *protos.GraphProto, nodes []node) {
	intervened := dependentOn(nodes, net.set.name, net.value.name)
	var afterEncoder []node
	for _, n := range nodes {
		if !isOwnLayer(n) {
			cut.Node = append(cut.Node, rewrite(n)...)
			afterEncoder = append(afterEncoder, n)
			continue
		}
		// onnx-gomlx may remove a value that nothing in its graph reads.
		for _, input := range reads(n) {
			cut.Node = append(cut.Node, newNode("Identity", n.Output[0]+"#"+input, input))
		}
		cut.Input = append(cut.Input, declare(n.Output[0], imageRank))
		if intervened[n.Output[0]] {
			net.decoder = append(net.decoder, n)
			afterEncoder = append(afterEncoder, n)
		} else {
			net.encoder = append(net.encoder, n)
		}
	}
	_, needed := neededFor(net.output, afterEncoder)
	net.shared = []string{net.images.name}
	for _, n := range net.encoder {
		if needed[n.Output[0]] {
			net.shared = append(net.shared, n.Output[0])
		}
	}
}

// pass is one building of the network.
type pass struct {
	net *network
	// differentiated says that a gradient will be taken, which costs a little even where none is.
	differentiated bool
	graph          *graph.Graph
	known          values // every input of the cut graph
}

func (net *network) newPass(s *model.Scope, g *graph.Graph) pass {
	p := pass{net: net, graph: g, known: values{}}
	// onnx-gomlx wants all inputs each time, though it reads only those that were computed by then.
	names, declared := net.converter.Inputs()
	for i, name := range names {
		p.known[name] = graph.Zeros(g, shapes.Make(dtypes.Float32, slices.Repeat([]int{1}, declared[i].Rank())...))
	}
	for i, name := range net.weightNames {
		p.known[name] = s.GetVariable(strconv.Itoa(i)).NodeValue(g)
	}
	return p
}

// encode takes images of [rows, H, W, 3], and returns the shared values.
func (p pass) encode(images *graph.Node) []*graph.Node {
	p.known[p.net.images.name] = graph.TransposeAllAxes(images, 0, 3, 1, 2)
	p.run(p.net.encoder)
	var shared []*graph.Node
	for _, name := range p.net.shared {
		shared = append(shared, p.known[name])
	}
	return shared
}

// decode returns the counterfactuals as [rows, H, W, 3]. They are not clipped.
func (p pass) decode(shared []*graph.Node, set, value *graph.Node) *graph.Node {
	for i, name := range p.net.shared {
		p.known[name] = shared[i]
	}
	if p.net.intervenes() {
		p.known[floatSet] = set
		p.known[p.net.value.name] = value
	}
	p.run(p.net.decoder)
	images, drawn := shared[0], p.convert(p.net.output)[0]
	if !drawn.Shape().Equal(images.Shape()) {
		panic(fmt.Errorf("it returns %v for images of %v, and must return the same shape and type",
			drawn.Shape(), images.Shape()))
	}
	return graph.TransposeAllAxes(drawn, 0, 2, 3, 1)
}

func (p pass) run(layers []node) {
	for _, n := range layers {
		l := layer{node: n, inputs: p.convert(reads(n)...), differentiated: p.differentiated}
		p.known[n.Output[0]] = ownLayers[n.OpType](l)
	}
}

// convert has onnx-gomlx compute values from those that are known.
func (p pass) convert(names ...string) []*graph.Node {
	p.net.mu.Lock()
	defer p.net.mu.Unlock()
	return p.net.converter.CallGraph(nil, p.graph, p.known, names...)
}
