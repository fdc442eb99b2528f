package inception

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"cfrlab/internal/hub"
	"cfrlab/lib/neural"
)

// Default is the Hugging Face repository of the default weights, which are torchvision's.
const Default = "timm/inception_v3.tv_in1k"

var pinned = hub.File{
	Repository: Default, Name: "model.safetensors", Revision: "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
	SHA256: "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
}

// maxFileSize is ten times that of any known weights.
const maxFileSize = 1 << 30

// Source is a file of weights that has been found, and not yet read.
type Source struct {
	Name   string // the repository, or the file's own name
	SHA256 string
	Path   string
}

var repository = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

// remote returns the download that name stands for, if it is no file.
func remote(name string) (file hub.File, is bool) {
	_, err := os.Stat(name)
	switch {
	case name == "" || name == Default && err != nil:
		return pinned, true
	case !errors.Is(err, fs.ErrNotExist) || !repository.MatchString(name):
		return file, false
	}
	file = hub.File{Repository: name, Name: pinned.Name, Revision: "main"}
	return file, !slices.Contains([]string{".pth", ".pt", ".bin", ".safetensors"}, filepath.Ext(name))
}

// NeedsDownload reports whether [Find] would use the network.
func NeedsDownload(name string) bool {
	file, is := remote(name)
	return is && !file.AtHand()
}

// Find returns the weights in a .safetensors or PyTorch file, or else those of the
// Hugging Face repository of that name, which it fetches once. An empty name is [Default].
func Find(ctx context.Context, name string) (Source, error) {
	if file, is := remote(name); is {
		path, sum, err := file.Fetch(ctx)
		if err != nil {
			return Source{}, fmt.Errorf("%w\nyou can also name a file of InceptionV3 weights with --weights", err)
		}
		return Source{file.Repository, sum, path}, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return Source{}, err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	size, err := io.Copy(sum, io.LimitReader(file, maxFileSize+1))
	if size > maxFileSize {
		err = fmt.Errorf("%s is past the limit of 1 GiB for InceptionV3's weights", name)
	}
	return Source{filepath.Base(name), fmt.Sprintf("%x", sum.Sum(nil)), name}, err
}

// Load reads the weights, and tells their variant from the number of classes.
func (s Source) Load() (neural.Weights, Variant, error) {
	state, err := readState(s.Path)
	if err != nil {
		return nil, "", fmt.Errorf("%s is not a readable .safetensors or PyTorch file: %w", s.Path, err)
	}
	weights, err := fold(state)
	if err != nil {
		return nil, "", fmt.Errorf("%s does not hold InceptionV3 as torchvision, timm and pytorch-fid name it: %w", s.Path, err)
	}
	if len(state["fc.bias"].Values) == 1008 {
		return weights, FID, nil
	}
	return weights, Torchvision, nil
}

// fold moves each batch norm into its convolution.
func fold(state map[string]neural.Array) (weights neural.Weights, err error) {
	const epsilon = 0.001
	weights = neural.Weights{}
	eachConv(func(b block, c conv, inputs int) {
		name := b.prefix + c.name
		get := func(part string, dims ...int) []float32 {
			switch array, found := state[name+part]; {
			case err != nil:
			case !found:
				err = fmt.Errorf("it has no %s%s in float32", name, part)
			case !slices.Equal(array.Dims, dims):
				err = fmt.Errorf("%s%s has the shape %v, not %v", name, part, array.Dims, dims)
			}
			return state[name+part].Values
		}
		kernel, size := get(".conv.weight", c.channels, inputs, c.h, c.w), inputs*c.h*c.w
		scale, shift := get(".bn.weight", c.channels), get(".bn.bias", c.channels)
		mean, variance := get(".bn.running_mean", c.channels), get(".bn.running_var", c.channels)
		if err != nil {
			return
		}
		bias := make([]float32, c.channels)
		for out := range c.channels {
			factor := float64(scale[out]) / math.Sqrt(float64(variance[out])+epsilon)
			bias[out] = float32(float64(shift[out]) - float64(mean[out])*factor)
			for k, value := range kernel[out*size:][:size] {
				kernel[out*size+k] = float32(float64(value) * factor)
			}
		}
		weights.Put(b.scope()+"/"+name+"/kernel", neural.Array{Dims: []int{c.channels, inputs, c.h, c.w}, Values: kernel})
		weights.Put(b.scope()+"/"+name+"/bias", neural.Array{Dims: []int{1, c.channels, 1, 1}, Values: bias})
	})
	return weights, err
}
