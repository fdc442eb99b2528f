package celeba

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/datasets/internal/labels"
	"cfrlab/datasets/internal/source"
	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

// attribute is the column that a variable is read from.
type attribute struct {
	name    string
	negated bool // the variable is +1 where the attribute is -1
	column  int  // among the attributes of the list
}

// papersVariables are the papers' names for attributes. The authors' loader does not negate the two that need it.
var papersVariables = map[string]attribute{
	"gender":     {name: "male"},
	"smile":      {name: "smiling"},
	"eyes_open":  {name: "narrow_eyes", negated: true},
	"mouth_open": {name: "mouth_slightly_open"},
	"age":        {name: "young"},
	"beard":      {name: "no_beard", negated: true},
}

// attributeValues are the cells of the official list, and the 0 that converted ones have for -1.
var attributeValues = map[string]float64{"1": 1, "-1": -1, "0": -1}

// eachRow passes on the cells of every line that has any. The layouts differ only in their separator.
func eachRow(ctx context.Context, path string, visit func(line int, cells []string) error) error {
	isSeparator := func(r rune) bool { return r <= ' ' || r == ',' || r == ';' || r == '"' }
	return source.EachLine(ctx, path, func(line int, text []byte) error {
		cells := strings.FieldsFunc(string(text), isSeparator)
		if len(cells) == 0 {
			return nil
		}
		if err := visit(line, cells); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		return nil
	})
}

// attributeReader turns the rows of the list of attributes into items.
type attributeReader struct {
	images    string // their folder
	variables []string
	header    []string
	used      []attribute // one for each variable; nil until the first image's row
	items     []dataset.Item
	listed    map[string]bool
	missing   labels.Missing
}

func readAttributes(ctx context.Context, path, images string, skip bool, info *dataset.Info) ([]dataset.Item, error) {
	r := attributeReader{images: images, variables: info.Names(), listed: map[string]bool{}}
	if err := eachRow(ctx, path, r.read); err != nil {
		return nil, err
	}
	var meanings []string
	for v, a := range r.used {
		meaning := r.header[a.column]
		if a.negated {
			meaning = "not " + meaning
		}
		meanings = append(meanings, fmt.Sprintf("%s is binary (+1 is %s)", r.variables[v], meaning))
	}
	note := fmt.Sprintf("Variables, from %s: %s.", filepath.Base(path), strings.Join(meanings, "; "))
	info.Notes = append(info.Notes, note)
	return r.items, r.missing.Report(path, skip, info)
}

func (r *attributeReader) read(line int, cells []string) error {
	if r.header == nil {
		if len(cells) > 1 { // the official list starts with the number of images
			r.header = cells
		}
		return nil
	}
	file, values := cells[0], cells[1:]
	if r.used == nil {
		// The official header names only the attributes. A converted one may also name the column of files.
		if len(r.header) == len(cells) || strings.EqualFold(r.header[0], "image_id") {
			r.header = r.header[1:]
		}
		if err := r.locateVariables(); err != nil {
			return err
		}
	}
	if len(values) != len(r.header) {
		r.missing.Add(line, "%.40s has %d of its %d attributes", file, len(values), len(r.header))
		return nil
	}
	item := dataset.Item{Name: r.findImage(file), Labels: make([]float64, len(r.used))}
	if item.Name == "" {
		r.missing.Add(line, "there is no image %.200q", file)
		return nil
	}
	if r.listed[stem(item.Name)] {
		return fmt.Errorf("the attributes list %s twice", file)
	}
	r.listed[stem(item.Name)] = true
	for v, a := range r.used {
		value, known := attributeValues[values[a.column]]
		if !known {
			return fmt.Errorf("%s is %.40q, and must be 1 or -1", r.header[a.column], values[a.column])
		}
		if a.negated {
			value = -value
		}
		item.Labels[v] = value
	}
	r.items = append(r.items, item)
	return nil
}

func (r *attributeReader) locateVariables() (err error) {
	for _, name := range r.variables {
		a, renamed := papersVariables[names.Fold(name)]
		if !renamed {
			a = attribute{name: names.Fold(name)}
		}
		if a.column, err = names.Find("attribute", a.name, r.header); err != nil {
			return err
		}
		r.used = append(r.used, a)
	}
	return nil
}

func stem(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }

// findImage returns the name of a listed image, or "". The lists say .jpg even of the PNG images.
func (r *attributeReader) findImage(listed string) string {
	if !filepath.IsLocal(listed) {
		return ""
	}
	for _, name := range []string{listed, stem(listed) + ".png", stem(listed) + ".jpg"} {
		if _, err := os.Stat(filepath.Join(r.images, name)); err == nil {
			return strings.Clone(name)
		}
	}
	return ""
}

// readPartition marks each item with its official split.
func readPartition(ctx context.Context, path string, items []dataset.Item) error {
	const train, validation, test = "0", "1", "2"
	unplaced := make(map[string]*dataset.Item, len(items))
	for i := range items {
		unplaced[stem(items[i].Name)] = &items[i]
	}
	err := eachRow(ctx, path, func(_ int, cells []string) error {
		item := unplaced[stem(cells[0])]
		if item == nil {
			return nil
		}
		if len(cells) != 2 || !slices.Contains([]string{train, validation, test}, cells[1]) {
			return fmt.Errorf("the partition of %s must be 0, 1 or 2", cells[0])
		}
		item.Validation = cells[1] == validation
		item.Test = cells[1] == test
		delete(unplaced, stem(item.Name))
		return nil
	})
	if err != nil || len(unplaced) == 0 {
		return err
	}
	first := slices.IndexFunc(items, func(item dataset.Item) bool { return unplaced[stem(item.Name)] != nil })
	return fmt.Errorf("%s has no line for %d of the images, such as %s: fetch it again",
		path, len(unplaced), items[first].Name)
}
