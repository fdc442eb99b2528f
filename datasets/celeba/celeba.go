// Package celeba reads CelebA (Liu et al. 2015) in its official layout and in Kaggle's.
// Its licence forbids passing it on, so you must fetch it yourself.
//
// Start with [Open] in celeba.go. lists.go reads the attributes and the split.
package celeba

import (
	"context"
	"fmt"
	"image"
	"path/filepath"

	"cfrlab/datasets/folder"
	"cfrlab/datasets/graphs"
	"cfrlab/datasets/internal/source"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// Source says where to get the data.
const Source = "https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html, or kaggle.com/datasets/jessicali9530/celeba-dataset"

const (
	freeLatents = 32
	// The size of an aligned image, and of the authors' crop from its centre.
	alignedWidth, alignedHeight = 178, 218
	cropSide                    = 128
)

func findAttributes(dir string) string {
	return source.Find(dir, "Anno/list_attr_celeba.txt", "list_attr_celeba.txt", "list_attr_celeba.csv")
}

func findPartition(dir string) string {
	return source.Find(dir, "Eval/list_eval_partition.txt", "list_eval_partition.txt", "list_eval_partition.csv")
}

// findImages returns the folder of aligned images: the JPEG ones, or else the PNG ones.
func findImages(dir string) string {
	var paths []string
	for _, name := range []string{"img_align_celeba", "img_align_celeba_png"} {
		for _, parent := range []string{"Img/", ""} {
			// Unpacking an archive into a folder of its own name doubles that name.
			paths = append(paths, parent+name+"/"+name, parent+name+".7z/"+name, parent+name)
		}
	}
	return source.Find(dir, paths...)
}

// Holds reports whether dir has CelebA's list of attributes.
func Holds(dir string) bool { return findAttributes(dir) != "" }

// Open reads the CelebA in dir, by default under the graph celeba-smile. A graph's variables
// are the papers', or any of the 40 attributes by name.
func Open(ctx context.Context, dir string, o folder.Options) (*folder.Set, error) {
	images, attributes, partition := findImages(dir), findAttributes(dir), findPartition(dir)
	if images == "" {
		return nil, fmt.Errorf("%s has CelebA's attributes but no folder img_align_celeba: "+
			"unpack the aligned images there, from %s", dir, Source)
	}
	if err := o.RefuseSubject("CelebA"); err != nil {
		return nil, err
	}
	info, err := describe(o)
	if err != nil {
		return nil, err
	}
	if err := source.Record(&info, dir, attributes, partition); err != nil {
		return nil, err
	}
	items, err := readAttributes(ctx, attributes, images, o.SkipMissing, &info)
	if err != nil {
		return nil, err
	}
	if partition != "" {
		if err := readPartition(ctx, partition, items); err != nil {
			return nil, err
		}
	}
	return folder.New(ctx, folder.Listing{
		Dir: images, Info: info, Items: items, SplitOrigin: filepath.Base(partition), Side: o.Side,
	})
}

// CropCentre is the authors' crop of an aligned image. Any other, such as a counterfactual, is left whole.
func CropCentre(m *picture.Image) *picture.Image {
	if m.W != alignedWidth || m.H != alignedHeight {
		return m
	}
	const left, top = (alignedWidth - cropSide) / 2, (alignedHeight - cropSide) / 2
	return m.Crop(image.Rect(left, top, left+cropSide, top+cropSide))
}

// describe chooses the graph and the variables. The graph is one of the papers', if that has all that o asks for.
func describe(o folder.Options) (dataset.Info, error) {
	info := dataset.Info{Name: "celeba", Benchmark: "celeba", Free: freeLatents, Frame: CropCentre}
	for _, name := range []string{"celeba-smile", "celeba-beard"} {
		published, err := graphs.Builtin(name)
		if err != nil {
			return info, err
		}
		if info.Graph, err = o.Graph(published); err != nil {
			return info, err
		}
		if info.Graph == published {
			info.Name = name
			info.Benchmark = name
			break
		}
	}
	for _, name := range info.Graph.Names() {
		info.Variables = append(info.Variables, dataset.Variable{Name: name, Scale: 1, Binary: true})
	}
	return info, nil
}
