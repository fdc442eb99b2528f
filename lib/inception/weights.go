package inception

import (
	"context"
	"fmt"
	"slices"

	"cfrlab/internal/hub"
	"cfrlab/internal/params"
	"cfrlab/internal/pretrained"
)

// The names of the published weights.
const (
	// Default is the Hugging Face repository of the default weights, which are torchvision's.
	Default = "timm/inception_v3.tv_in1k"
	// PyTorchFID is TensorFlow's weights of 2015, as pytorch-fid converted them. Published FIDs use these.
	PyTorchFID = "pytorch-fid"
)

// PyTorchFIDChecksum is the SHA-256 of the file that [PyTorchFID] names.
const PyTorchFIDChecksum = "6726825d0af5f729cebd5821db510b11b1cfad8faad88a03f1befd49fb9129b2"

const (
	batchNormEpsilon = 0.001
	fidClasses       = 1008 // torchvision's network has 1,000
)

// Catalog lists the published weights. [Find] looks them up.
var Catalog = pretrained.Catalog{
	Network: "InceptionV3",
	Default: hub.File{
		Repository: Default,
		Revision:   "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
		Name:       "model.safetensors",
		SHA256:     "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
	},
	Named: map[string]hub.Checkpoint{
		PyTorchFID: {
			URL: "https://github.com/mseitzer/pytorch-fid/releases/download/fid_weights/" +
				"pt_inception-2015-12-05-6726825d.pth",
			SHA256:     PyTorchFIDChecksum,
			OtherNames: []string{"weights-inception-2015-12-05-6726825d.pth"}, // torch-fidelity's
		},
	},
}

// Source is a file of weights that has been found, and not yet read. It has a Name, a SHA256 and a Path.
type Source pretrained.Source

// Find returns the weights that name stands for, and downloads them once if need be. The name is [Default],
// [PyTorchFID], a .safetensors or PyTorch file, or a Hugging Face repository. An empty name means [Default].
func Find(ctx context.Context, name string) (Source, error) {
	source, err := Catalog.Find(ctx, name)
	return Source(source), err
}

// Load reads the weights, with each batch norm folded into its convolution.
// It tells their variant from the number of classes.
func (s Source) Load() (params.Weights, Variant, error) {
	state, err := pretrained.Read(s.Path)
	if err != nil {
		return nil, "", err
	}
	weights := params.Weights{}
	eachConv(func(b block, c conv, inputs int) {
		name := b.prefix + c.name
		kernel, bias := state.Fold(pretrained.NormedConv{
			Conv:    name + ".conv",
			Norm:    name + ".bn",
			Shape:   []int{c.channels, inputs, c.h, c.w},
			Epsilon: batchNormEpsilon,
		})
		weights.Put(b.scope()+"/"+name+"/kernel", kernel)
		weights.Put(b.scope()+"/"+name+"/bias", bias)
	})
	if err := state.Err(); err != nil {
		const format = "%s does not hold InceptionV3 as torchvision, timm and pytorch-fid name it: %w"
		return nil, "", fmt.Errorf(format, s.Path, err)
	}
	if slices.Equal(state.Shape("fc.bias"), []int{fidClasses}) {
		return weights, FID, nil
	}
	return weights, Torchvision, nil
}
