// Package celeba reads CelebA (Liu et al. 2015) in its official layout and in Kaggle's.
// Its licence forbids passing it on, so you must fetch it yourself.
package celeba

import (
	"context"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/datasets/folder"
	"cfrlab/datasets/graphs"
	"cfrlab/internal/names"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// Source says where to get the data.
const Source = "https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html, or kaggle.com/datasets/jessicali9530/celeba-dataset"

// attribute is a column, and its sign.
type attribute struct {
	column string
	sign   float64
}

// variables are the papers' names. The authors' loader leaves two of them with the opposite sign.
var variables = map[string]attribute{
	"gender": {"male", 1}, "smile": {"smiling", 1}, "eyes_open": {"narrow_eyes", -1}, "mouth_open": {"mouth_slightly_open", 1},
	"age": {"young", 1}, "beard": {"no_beard", -1},
}

func attributesIn(dir string) string {
	return folder.Find(dir, "Anno/list_attr_celeba.txt", "list_attr_celeba.txt", "list_attr_celeba.csv")
}

// Holds reports whether dir has CelebA's list of attributes.
func Holds(dir string) bool { return attributesIn(dir) != "" }

// Open reads the CelebA in dir, by default under the graph celeba-smile. A graph's variables
// are the papers', or any of the 40 attributes by name.
func Open(ctx context.Context, dir string, o folder.Options) (*folder.Set, error) {
	images := folder.Find(dir, "Img/img_align_celeba/img_align_celeba", "Img/img_align_celeba", "img_align_celeba/img_align_celeba", "img_align_celeba")
	if images == "" {
		return nil, fmt.Errorf("%s has CelebA's attributes but no folder img_align_celeba: unpack the aligned images there, from %s", dir, Source)
	}
	info := dataset.Info{Name: "celeba", Benchmark: "celeba", Free: 32, Frame: centre}
	if err := describe(&info, o); err != nil {
		return nil, err
	}
	items, err := readItems(attributesIn(dir), images, o, &info)
	if err != nil {
		return nil, err
	}
	path := folder.Find(dir, "Eval/list_eval_partition.txt", "list_eval_partition.txt", "list_eval_partition.csv")
	if err := folder.Locate(&info, dir, attributesIn(dir), path); err != nil {
		return nil, err
	}
	if path != "" {
		if err := partition(path, items); err != nil {
			return nil, err
		}
	}
	if err := folder.HoldOut(items, &info); err != nil {
		return nil, err
	}
	return folder.New(ctx, images, info, items, o.Side)
}

// centre is the authors' crop of an aligned image. Any other, such as a counterfactual, is left whole.
func centre(m *picture.Image) *picture.Image {
	if m.W != 178 || m.H != 218 {
		return m
	}
	return m.Crop(image.Rect(25, 45, 25+128, 45+128))
}

// describe chooses the graph: one of the papers' if that has the variables asked for.
func describe(info *dataset.Info, o folder.Options) (err error) {
	for _, name := range []string{"celeba-smile", "celeba-beard"} {
		var own *dag.Graph
		if own, err = graphs.Builtin(name); err != nil {
			return err
		}
		if info.Graph, err = o.Graph(own); err != nil {
			return err
		}
		if info.Graph == own {
			info.Name, info.Benchmark = name, name
			break
		}
	}
	for _, name := range info.Graph.Names() {
		info.Variables = append(info.Variables, dataset.Variable{Name: name, Scale: 1, Binary: true})
	}
	return nil
}

// eachLine passes on the cells of every line that has any. The two layouts differ only in their separator.
func eachLine(path string, visit func(line int, cells []string) error) error {
	text, err := folder.ReadText(path)
	if err != nil {
		return err
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if cells := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || r == ',' || r == ';' || r == '"' }); len(cells) > 0 {
			if err := visit(number, cells); err != nil {
				return fmt.Errorf("%s, line %d: %w", path, number, err)
			}
		}
	}
	return nil
}

func readItems(path, images string, o folder.Options, info *dataset.Info) (items []dataset.Item, err error) {
	var header []string
	var columns []int
	var signs []float64
	var missing folder.Missing
	err = eachLine(path, func(line int, cells []string) (err error) {
		switch {
		case header == nil && len(cells) == 1: // the count
			return nil
		case header == nil:
			header = slices.DeleteFunc(cells, func(name string) bool { return strings.EqualFold(name, "image_id") })
			columns, signs, err = locate(info.Names(), header)
			return err
		case len(cells) != 1+len(header):
			missing.Add(line, "%.40s has %d of its %d attributes", cells[0], len(cells)-1, len(header))
			return nil
		}
		if _, err := os.Stat(filepath.Join(images, cells[0])); err != nil || !filepath.IsLocal(cells[0]) {
			missing.Add(line, "there is no image %.200q", cells[0])
			return nil //nolint:nilerr // Report has it
		}
		item := dataset.Item{Name: strings.Clone(cells[0]), Labels: make([]float64, len(columns))}
		for v, k := range columns {
			value, known := map[string]float64{"1": 1, "-1": -1, "0": -1}[cells[1+k]]
			if item.Labels[v] = signs[v] * value; !known {
				return fmt.Errorf("%s is %.40q, and must be 1 or -1", header[k], cells[1+k])
			}
		}
		items = append(items, item)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return items, missing.Report(path, o, info)
}

func locate(wanted, header []string) (columns []int, signs []float64, err error) {
	for _, name := range wanted {
		a, renamed := variables[names.Fold(name)]
		if !renamed {
			a = attribute{names.Fold(name), 1}
		}
		k, err := names.Find("attribute", a.column, header)
		if err != nil {
			return nil, nil, err
		}
		columns, signs = append(columns, k), append(signs, a.sign)
	}
	return columns, signs, nil
}

func partition(path string, items []dataset.Item) error {
	unplaced := make(map[string]*dataset.Item, len(items))
	for i := range items {
		if unplaced[items[i].Name] != nil {
			return fmt.Errorf("the attributes list %s twice", items[i].Name)
		}
		unplaced[items[i].Name] = &items[i]
	}
	err := eachLine(path, func(_ int, cells []string) error {
		item := unplaced[cells[0]]
		if item == nil {
			return nil
		}
		if len(cells) != 2 || !slices.Contains([]string{"0", "1", "2"}, cells[1]) {
			return fmt.Errorf("the partition of %s must be 0, 1 or 2", cells[0])
		}
		item.Validation, item.Test = cells[1] == "1", cells[1] == "2"
		delete(unplaced, item.Name)
		return nil
	})
	if i := slices.IndexFunc(items, func(item dataset.Item) bool { return unplaced[item.Name] != nil }); err == nil && i >= 0 {
		err = fmt.Errorf("%s has no line for %d of the images, such as %s: fetch it again", path, len(unplaced), items[i].Name)
	}
	return err
}
