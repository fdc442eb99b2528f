// Package morphomnist reads Morpho-MNIST (Castro et al. 2019): handwritten digits whose
// thickness causes their intensity (Pawlowski et al. 2020).
//
// Start with [Open] in morphomnist.go. labels.go reads the measurements, and idx.go the images.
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
	"cfrlab/lib/dag"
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

// findImages returns the IDX file of a part, which is "train" or "t10k", or "".
func findImages(dir, part string) string {
	return source.Find(dir, part+"-images-idx3-ubyte.gz", part+"-images-idx3-ubyte", part+"-images.idx3-ubyte")
}

// Holds reports whether dir has MNIST's image files.
func Holds(dir string) bool { return findImages(dir, "train") != "" || findImages(dir, "t10k") != "" }

// Open reads the train and t10k files in dir. With both, t10k is the test split; with one, a fifth of it is.
func Open(dir string, o folder.Options) (*Set, error) {
	if o.Side != 0 && o.Side != side {
		return nil, fmt.Errorf("the digits of Morpho-MNIST keep their size of %d, not %d", side, o.Side)
	}
	g, err := dag.Parse("thickness -> intensity")
	if err != nil {
		return nil, err
	}
	s := &Set{info: dataset.Info{
		Name: "morpho-mnist", W: side, H: side, Graph: g, Free: folder.DefaultFree, Grey: true,
		Variables: []dataset.Variable{
			{Name: "thickness", Centre: 2.5, Scale: 1.25},
			{Name: "intensity", Centre: 160, Scale: 95},
		},
	}}
	var files []string
	for _, part := range []string{"train", "t10k"} {
		images, table := findImages(dir, part), source.Find(dir, part+"-morpho.csv")
		if images == "" {
			continue
		}
		if table == "" {
			return nil, fmt.Errorf("%s has digits but no %s-morpho.csv with their thickness: plain MNIST will not do",
				dir, part)
		}
		if err := s.addPart(part, images, table, o.SkipMissing); err != nil {
			return nil, err
		}
		files = append(files, images, table)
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
	s.info.Notes = append(s.info.Notes, labels.DescribeNumbers(s.info.Variables, s.items))
	s.info.Key = s.contentKey()
	return s, nil
}

// contentKey leaves the set's own ImagesKey empty. No graph changes the order of
// these variables, so [dataset.SortVariables] has no reason to.
func (s *Set) contentKey() string {
	sum := sha256.New()
	for _, grey := range s.greys {
		_, _ = io.WriteString(sum, grey) // writing to a hash cannot fail
	}
	keyed := *s
	keyed.info.ImagesKey = fmt.Sprintf("%x", sum.Sum(nil))
	return dataset.ContentKey(&keyed)
}

// addPart reads one pair of files. If a part has been read before, this one is the test split.
func (s *Set) addPart(part, images, tablePath string, skipMissing bool) error {
	greys, err := readImages(images)
	if err != nil {
		return fmt.Errorf("%s is not a readable file of 28×28 digits (%w): fetch it again", images, err)
	}
	table, err := labels.Open(context.Background(), tablePath, "index", "thickness")
	if err != nil {
		return err
	}
	rows, err := readLabels(table, greys)
	if err != nil {
		return err
	}
	if !table.Has("intensity") {
		s.info.Notes = append(s.info.Notes, part+"-morpho.csv has no intensity, so it is measured from the images.")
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
			name := fmt.Sprintf("%s-%05d.png", part, i)
			s.items = append(s.items, dataset.Item{Name: name, Test: test, Labels: row.labels})
			s.greys = append(s.greys, greys[i])
		}
	}
	return missing.Report(tablePath, skipMissing, &s.info)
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
