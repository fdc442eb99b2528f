package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"

	"cfrlab/internal/store"
)

// maxFileBytes is the limit of a protocol buffer. Exporters put the weights of a larger model in side files.
const maxFileBytes = math.MaxInt32

// contents is an ONNX model with the weights of its side files put in place.
type contents struct {
	model *protos.ModelProto
	// paths and digests are those of the ONNX file, and then of each side file.
	paths, digests []string
	sideFiles      map[string][]byte // by their paths from the model's folder
}

func read(path string) (*contents, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	switch stat, err := os.Stat(path); {
	case err != nil:
		return nil, errors.Unwrap(err) // the caller names the path
	case !stat.Mode().IsRegular():
		return nil, errors.New("it is not a file")
	case stat.Size() > maxFileBytes:
		return nil, errors.New("it is over 2 GiB, which no ONNX file is")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c := &contents{
		model: &protos.ModelProto{}, paths: []string{path}, digests: []string{store.Hash(data)},
		sideFiles: map[string][]byte{},
	}
	if err := proto.Unmarshal(data, c.model); err != nil || len(c.model.GetGraph().GetOutput()) == 0 {
		return nil, fmt.Errorf("it is not an ONNX model: %s", whatElse(data))
	}
	for _, tensor := range tensorsOf(c.model.Graph) {
		if tensor.DataLocation != protos.TensorProto_EXTERNAL {
			continue
		}
		if err := c.fill(tensor); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// whatElse says what a file holds that should have been a model, or its weights.
func whatElse(data []byte) string {
	const pickle, lfsPointer = "\x80", "version https://git-lfs"
	switch kind := http.DetectContentType(data); {
	case len(data) == 0:
		return "it is empty"
	case bytes.HasPrefix(data, []byte(lfsPointer)):
		return "it is a Git LFS pointer, so fetch the file itself with git lfs pull"
	case strings.HasPrefix(kind, "text/html"):
		return "it is a web page, so download the file that the page links to"
	case kind == "application/zip" || bytes.HasPrefix(data, []byte(pickle)):
		return "it looks like a PyTorch checkpoint, so load it and export it with torch.onnx.export"
	}
	return "it is cut short, damaged, or in another format"
}

// fill gives a tensor its bytes from a side file.
func (c *contents) fill(tensor *protos.TensorProto) error {
	fields := map[string]string{}
	for _, field := range tensor.ExternalData {
		fields[field.Key] = field.Value
	}
	location := fields["location"]
	data, err := c.sideFile(location)
	if err != nil {
		return err
	}
	number := func(key string, fallback int) int {
		text, given := fields[key]
		if !given {
			return fallback
		}
		if value, err := strconv.Atoi(text); err == nil {
			return value
		}
		return -1
	}
	offset := number("offset", 0)
	length := number("length", len(data)-offset)
	if offset < 0 || length < 0 || length > len(data)-offset {
		return fmt.Errorf("its side file %q lacks the weights %q: %s", location, tensor.Name, whatElse(data))
	}
	tensor.RawData = data[offset : offset+length]
	tensor.ExternalData = nil
	tensor.DataLocation = protos.TensorProto_DEFAULT
	return nil
}

// sideFile reads a file of weights once. A model comes from anywhere, so it may name only files in its own folder.
func (c *contents) sideFile(location string) ([]byte, error) {
	if data, found := c.sideFiles[location]; found {
		return data, nil
	}
	dir := filepath.Dir(c.paths[0])
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // nothing was written
	switch stat, err := root.Stat(location); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("its weights are in the side file %q, which is not in %s: copy it there", location, dir)
	case err != nil:
		return nil, fmt.Errorf("its side file must be in the model's own folder, and not a link out of it: %w", err)
	case !stat.Mode().IsRegular():
		return nil, fmt.Errorf("its side file %q is not a file", location)
	}
	data, err := root.ReadFile(location)
	if err != nil {
		return nil, err
	}
	c.sideFiles[location] = data
	c.paths = append(c.paths, filepath.Join(dir, location))
	c.digests = append(c.digests, store.Hash(data))
	return data, nil
}

// tensorsOf lists every tensor that a graph stores, in its branches too.
func tensorsOf(g *protos.GraphProto) []*protos.TensorProto {
	var all []*protos.TensorProto
	for _, part := range append(branchesOf(g.Node...), g) {
		all = append(all, part.Initializer...)
		for _, node := range part.Node {
			for _, attribute := range node.Attribute {
				if attribute.T != nil {
					all = append(all, attribute.T)
				}
			}
		}
	}
	return all
}

// branchesOf lists the graphs inside nodes such as If, at any depth.
func branchesOf(nodes ...*protos.NodeProto) []*protos.GraphProto {
	var branches []*protos.GraphProto
	for _, node := range nodes {
		for _, attribute := range node.Attribute {
			if attribute.G != nil {
				branches = append(branches, attribute.G)
				branches = append(branches, branchesOf(attribute.G.Node...)...)
			}
		}
	}
	return branches
}
