// Package morphomnist reads Morpho-MNIST (Castro et al. 2019): handwritten digits whose
// thickness causes their intensity (Pawlowski et al. 2020).
package morphomnist

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"cfrlab/datasets/folder"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

const side, maxImages = 28, 1_000_000

// Set is the digits, which are small enough to keep in memory.
type Set struct {
	info  dataset.Info
	items []dataset.Item
	greys [][]uint8
}

func imagesIn(dir, part string) string {
	return folder.Find(dir, part+"-images-idx3-ubyte.gz", part+"-images-idx3-ubyte", part+"-images.idx3-ubyte")
}

// Holds reports whether dir has MNIST's image files.
func Holds(dir string) bool { return imagesIn(dir, "train") != "" || imagesIn(dir, "t10k") != "" }

// Open reads the train and t10k files in dir. With both, t10k is the test split; with one, a fifth of it is.
func Open(dir string, o folder.Options) (*Set, error) {
	if o.Side != 0 && o.Side != side {
		return nil, fmt.Errorf("Morpho-MNIST keeps its size of %d, not %d", side, o.Side) //nolint:staticcheck // a name
	}
	g, err := dag.Parse("thickness -> intensity")
	if err != nil {
		return nil, err
	}
	s := &Set{info: dataset.Info{
		Name: "morpho-mnist", W: side, H: side, Graph: g, Free: folder.DefaultFree,
		Variables: []dataset.Variable{{Name: "thickness", Centre: 2.5, Scale: 1.25}, {Name: "intensity", Centre: 160, Scale: 95}},
	}}
	var files []string
	for _, part := range []string{"train", "t10k"} {
		if imagesIn(dir, part) == "" {
			continue
		}
		if err := s.add(dir, part, len(s.items) > 0, o); err != nil {
			return nil, err
		}
		files = append(files, imagesIn(dir, part), folder.Find(dir, part+"-morpho.csv"))
	}
	if err := folder.Locate(&s.info, dir, files...); err != nil {
		return nil, err
	}
	if err := folder.HoldOut(s.items, &s.info); err != nil {
		return nil, err
	}
	sum := sha256.New()
	for _, grey := range s.greys {
		sum.Write(grey)
	}
	s.info.ImagesKey = fmt.Sprintf("%x", sum.Sum(nil))
	s.info.Key = dataset.ContentKey(s)
	s.info.ImagesKey = "" // the order of the two variables is fixed, so dataset.SortVariables must keep it
	return s, nil
}

func (s *Set) add(dir, part string, test bool, o folder.Options) error {
	greys, err := readImages(imagesIn(dir, part))
	if err != nil {
		return fmt.Errorf("%s is not a readable file of 28×28 digits (%w): fetch it again", imagesIn(dir, part), err)
	}
	path := folder.Find(dir, part+"-morpho.csv")
	if path == "" {
		return fmt.Errorf("%s has digits but no %s-morpho.csv with their thickness: plain MNIST will not do", dir, part)
	}
	table, err := folder.ReadTable(path, "index", "thickness")
	if err != nil {
		return err
	}
	labels, lines, err := readLabels(table, greys)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if _, err := table.Column("intensity"); err != nil {
		s.info.Notes = append(s.info.Notes, part+"-morpho.csv has no intensity, so it is measured from the images.")
	}
	var missing folder.Missing
	for i, grey := range greys {
		switch {
		case labels[i] == nil:
			missing.Add(i+2, "image %d has no row", i)
		case slices.ContainsFunc(labels[i], math.IsNaN):
			missing.Add(lines[i], "image %d lacks a label", i)
		default:
			s.items = append(s.items, dataset.Item{Name: fmt.Sprintf("%s-%05d.png", part, i), Test: test, Labels: labels[i]})
			s.greys = append(s.greys, grey)
		}
	}
	return missing.Report(path, o, &s.info)
}

// readLabels returns the labels of each image, and the line that they are on.
func readLabels(table *folder.Table, greys [][]uint8) (labels [][]float64, lines []int, err error) {
	var columns []int
	for _, name := range []string{"index", "thickness", "intensity"} {
		if k, err := table.Column(name); err == nil {
			columns = append(columns, k)
		} else if name != "intensity" {
			return nil, nil, err
		}
	}
	labels, lines = make([][]float64, len(greys)), make([]int, len(greys))
	for _, row := range table.Rows {
		values := make([]float64, len(columns))
		for v, k := range columns {
			if values[v], err = table.Label(row, k); err != nil {
				return nil, nil, err
			}
		}
		i := int(values[0])
		if float64(i) != values[0] || i < 0 || i >= len(greys) || labels[i] != nil {
			return nil, nil, fmt.Errorf("line %d: the index %v is repeated, or is none of the %d images", row.Line, values[0], len(greys))
		}
		if labels[i], lines[i] = values[1:], row.Line; len(values) == 2 {
			labels[i] = append(labels[i], Intensity(greys[i]))
		}
	}
	return labels, lines, nil
}

// Intensity is the median of the levels that reach halfway from the darkest to the brightest.
func Intensity(levels []uint8) float64 {
	sorted := slices.Sorted(slices.Values(levels))
	first, _ := slices.BinarySearch(sorted, uint8((int(sorted[0])+int(sorted[len(sorted)-1])+1)/2))
	stroke := sorted[first:]
	return (float64(stroke[len(stroke)/2]) + float64(stroke[(len(stroke)-1)/2])) / 2
}

// readImages reads an IDX file: a magic number, three sizes, and the bytes.
func readImages(path string) (greys [][]uint8, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var content io.Reader = file
	if strings.HasSuffix(strings.ToLower(path), ".gz") {
		if content, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	var header [4]uint32
	if err := binary.Read(content, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	if header != [4]uint32{0x803, header[1], side, side} || header[1] > maxImages {
		return nil, errors.New("its header is another's, or is past the limit of a million images")
	}
	for range header[1] {
		grey := make([]uint8, side*side)
		if _, err := io.ReadFull(content, grey); err != nil {
			return nil, err
		}
		greys = append(greys, grey)
	}
	_, err = io.CopyN(io.Discard, content, 1) // gzip checks its sum at the end
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return greys, err
}

// Info describes the set.
func (s *Set) Info() dataset.Info { return s.info }

// Len is the number of images.
func (s *Set) Len() int { return len(s.items) }

// Item describes image i.
func (s *Set) Item(i int) dataset.Item { return s.items[i] }

// Image returns digit i.
func (s *Set) Image(i int) (*picture.Image, error) {
	m := picture.New(side, side)
	for k := range m.Pix {
		m.Pix[k] = s.greys[i][k/3]
	}
	return m, nil
}
