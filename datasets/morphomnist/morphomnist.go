// Package morphomnist reads Morpho-MNIST (Castro et al. 2019): handwritten digits whose
// thickness causes their intensity (Pawlowski et al. 2020).
//
// Start with [Open] in morphomnist.go. variables.go chooses the variables, labels.go reads their labels,
// and idx.go the images.
package morphomnist

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"slices"

	"cfrlab/datasets/folder"
	"cfrlab/datasets/internal/labels"
	"cfrlab/datasets/internal/source"
	"cfrlab/datasets/internal/split"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

const side = 28

// Set is the digits, which are small enough to keep in memory.
type Set struct {
	info  dataset.Info
	items []dataset.Item
	greys []string // the levels of each digit, a byte for each pixel
}

// Holds reports whether dir has MNIST's image files.
func Holds(dir string) bool { return findImages(dir, "train") != "" || findImages(dir, "t10k") != "" }

// Open reads the train and t10k files in dir. With both, t10k is the test split; with one, a fifth of it is.
// A graph may name the digit, which is a category, and any column of the measurements.
func Open(dir string, o folder.Options) (*Set, error) {
	if o.Side != 0 && o.Side != side {
		return nil, fmt.Errorf("the digits of Morpho-MNIST keep their size of %d, not %d", side, o.Side)
	}
	if err := o.RefuseSubject("Morpho-MNIST"); err != nil {
		return nil, err
	}
	g, isDefault, err := chooseGraph(o)
	if err != nil {
		return nil, err
	}
	s := &Set{info: dataset.Info{
		Name: "morpho-mnist", W: side, H: side, Graph: g, Free: folder.DefaultFree, Grey: true,
	}}
	var files []string
	for _, name := range []string{"train", "t10k"} {
		if findImages(dir, name) == "" {
			continue
		}
		p, paths, err := readPart(dir, name, slices.ContainsFunc(g.Names(), isDigit))
		if err != nil {
			return nil, err
		}
		if err := s.addPart(name, p, o.SkipMissing); err != nil {
			return nil, err
		}
		files = append(files, paths...)
	}
	if err := source.Record(&s.info, dir, files...); err != nil {
		return nil, err
	}
	kept, err := split.Complete(s.items, s.greys, "the files train and t10k", &s.info)
	if err != nil {
		return nil, err
	}
	s.items = split.Keep(s.items, kept)
	s.greys = split.Keep(s.greys, kept)
	if err := s.describeVariables(); err != nil {
		return nil, err
	}
	s.info.ImagesKey = s.imagesKey()
	s.info.Key = dataset.ContentKey(s)
	if isDefault { // no graph changes the order of its variables, so [dataset.SortVariables] must leave them
		s.info.ImagesKey = ""
	}
	return s, nil
}

func (s *Set) imagesKey() string {
	sum := sha256.New()
	for _, grey := range s.greys {
		_, _ = io.WriteString(sum, grey) // writing to a hash cannot fail
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// readPart reads the files whose names start with name, and returns their paths.
func readPart(dir, name string, withDigits bool) (p part, paths []string, err error) {
	images, table := findImages(dir, name), source.Find(dir, name+"-morpho.csv")
	if table == "" {
		return p, nil, fmt.Errorf("%s has digits but no %s-morpho.csv with their thickness: plain MNIST will not do",
			dir, name)
	}
	if p.greys, err = readIDX(images, side, side); err != nil {
		return p, nil, fmt.Errorf("%s is not a readable file of 28×28 digits (%w): fetch it again", images, err)
	}
	if p.table, err = labels.Open(context.Background(), table, "index", thickness); err != nil {
		return p, nil, err
	}
	if !withDigits {
		return p, []string{images, table}, nil
	}
	digits := findDigits(dir, name)
	if digits == "" {
		return p, nil, fmt.Errorf("%s has no %s-labels-idx1-ubyte, which says what each digit is: "+
			"fetch it, or take %s out of the graph", dir, name, digit)
	}
	p.digits, err = readDigits(digits, len(p.greys))
	return p, []string{images, table, digits}, err
}

// addPart adds the images of a part. If a part has been added before, this one is the test split.
func (s *Set) addPart(name string, p part, skipMissing bool) error {
	variables := s.info.Graph.Names()
	rows, err := p.readLabels(variables)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(variables, p.measuresIntensity) {
		s.info.Notes = append(s.info.Notes, name+"-morpho.csv has no intensity, so it is measured from the images.")
	}
	test := len(s.items) > 0
	var missing labels.Missing
	for i, row := range rows {
		switch {
		case row.labels == nil:
			const firstLine = 2 // below the header
			missing.Add(firstLine+i, "image %d has no row", i)
		case slices.ContainsFunc(row.labels, math.IsNaN):
			missing.Add(row.line, "image %d lacks a label", i)
		default:
			file := fmt.Sprintf("%s-%05d.png", name, i)
			s.items = append(s.items, dataset.Item{Name: file, Test: test, Labels: row.labels})
			s.greys = append(s.greys, p.greys[i])
		}
	}
	return missing.Report(p.table.Path, skipMissing, &s.info)
}

// Info describes the set.
func (s *Set) Info() dataset.Info { return s.info }

// Len is the number of images.
func (s *Set) Len() int { return len(s.items) }

// Item describes image i.
func (s *Set) Item(i int) dataset.Item { return s.items[i] }

// Image returns digit i.
func (s *Set) Image(i int) (*picture.Image, error) {
	const channels = 3
	m := picture.New(side, side)
	for k := range m.Pix {
		m.Pix[k] = s.greys[i][k/channels]
	}
	return m, nil
}
