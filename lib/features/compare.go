package features

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/seed"
	"cfrlab/lib/frechet"
	"cfrlab/lib/metric"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
)

// Comparison is a distance with what it was measured on.
type Comparison struct {
	// Distance is the Fréchet distance. The other two are there if they were asked for.
	Distance float64  `json:"distance"`
	KID      *float64 `json:"kid,omitempty"`
	Paired   *float64 `json:"paired,omitempty"`

	Features   string `json:"features"`          // the extractor's name, or "npy"
	Weights    string `json:"weights,omitempty"` // see [WeightsOf]
	N          int    `json:"n"`                 // the smaller of Sizes
	Sizes      [2]int `json:"sizes"`
	Dimensions int    `json:"dimensions"`
}

// side is one of the two sets: the name of each item, and a way to get the features of some.
type side struct {
	path  string
	names []string
	read  func(items []int) ([][]float64, error)
}

// Compare measures the Fréchet distance, and any other metrics, between two image folders or two
// .npy matrices of features. It calls open only for images, once both folders are found fit, and
// holds the features of only a block of them. Images pair by name, and rows by position.
func Compare(ctx context.Context, a, b string, open func() (Extractor, error), also ...metric.Metric) (c Comparison, err error) {
	isMatrix := func(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npy") }
	if isMatrix(a) != isMatrix(b) {
		return c, fmt.Errorf("cannot compare %s with %s: give two image folders or two .npy files", a, b)
	}
	var extractor Extractor
	var task *progress.Task
	sides := [2]side{{path: a}, {path: b}}
	for i := range sides {
		if s := &sides[i]; isMatrix(a) {
			err = s.openMatrix()
		} else {
			err = s.openFolder(func(files []picture.File) ([][]float64, error) { return ofFiles(ctx, extractor, files, task) })
		}
		if c.Sizes[i] = len(sides[i].names); err != nil {
			return c, err
		}
		if err := frechet.TooFew(c.Sizes[i]); err != nil {
			return c, fmt.Errorf("%s: %w", sides[i].path, err)
		}
	}
	if err := c.ask(also, sides); err != nil {
		return c, err
	}
	if c.Features, c.N = "npy", min(c.Sizes[0], c.Sizes[1]); !isMatrix(a) {
		if extractor, err = open(); err != nil {
			return c, err
		}
		c.Features, c.Weights = extractor.Name(), WeightsOf(extractor)
		task = progress.Start(ctx, "extracting the "+c.Features+" features", 0, c.Sizes[0]+c.Sizes[1])
	}
	return c, c.measure(sides)
}

func (s *side) openMatrix() error {
	rows, err := ReadNPY(s.path)
	for i := range rows {
		s.names = append(s.names, "row "+strconv.Itoa(i+1))
		if !(floats.Norm(rows[i], 1) < 1e100) {
			return fmt.Errorf("%s: row %d of the features holds a value that is infinite, huge or not a number", s.path, i+1)
		}
	}
	s.read = func(items []int) ([][]float64, error) { return pick(rows, items), nil }
	return err
}

func (s *side) openFolder(extract func([]picture.File) ([][]float64, error)) error {
	files, err := picture.List(s.path)
	for _, file := range files {
		s.names = append(s.names, file.Stem())
	}
	s.read = func(items []int) ([][]float64, error) { return extract(pick(files, items)) }
	return err
}

func pick[T any](all []T, items []int) []T {
	picked := make([]T, len(items))
	for k, i := range items {
		picked[k] = all[i]
	}
	return picked
}

// ask makes room for the metrics beyond the Fréchet distance.
func (c *Comparison) ask(metrics []metric.Metric, sides [2]side) error {
	for _, m := range metrics {
		switch m, err := m.Resolve(); {
		case err != nil:
			return err
		case m == metric.KID:
			c.KID = new(0.0)
		case m == metric.Paired:
			c.Paired = new(0.0)
		}
	}
	for i := 0; i < 2 && c.Paired != nil; i++ {
		partners := map[string]int{}
		for _, name := range sides[1-i].names {
			partners[name]++
		}
		for _, name := range sides[i].names {
			if partners[name] != 1 {
				return fmt.Errorf("a paired distance needs one partner for each: %s of %s has %d in %s", name, sides[i].path, partners[name], sides[1-i].path)
			}
		}
	}
	return nil
}

// shuffled orders the items by a hash of their names, so blocks are random and partners meet.
func (s side) shuffled() []int {
	order, rank := make([]int, len(s.names)), make([]uint64, len(s.names))
	for i, name := range s.names {
		order[i], rank[i] = i, seed.Source(0, "compare", name).Uint64()
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	return order
}

func (c *Comparison) measure(sides [2]side) error {
	blocks := len(metric.Blocks(max(c.Sizes[0], c.Sizes[1]), metric.KIDBlock))
	orders, counted := [2][]int{sides[0].shuffled(), sides[1].shuffled()}, 0.0
	var streams [2]frechet.Stream
	for k := range blocks {
		var rows [2][][]float64
		for i, s := range sides {
			var err error
			if rows[i], err = s.read(orders[i][k*c.Sizes[i]/blocks : (k+1)*c.Sizes[i]/blocks]); err != nil {
				return err
			}
			if err := streams[i].Add(rows[i]); err != nil {
				return fmt.Errorf("%s: %w", s.path, err)
			}
			if len(rows[i]) > 0 {
				c.Dimensions = len(rows[i][0])
			}
		}
		if len(rows[0]) == 0 || len(rows[1]) == 0 || len(rows[0][0]) != c.Dimensions {
			continue // the Fréchet distance refuses features of two lengths
		}
		if c.KID != nil && min(len(rows[0]), len(rows[1])) > 1 {
			counted++
			*c.KID += (metric.IndependentKID(rows[0], rows[1]) - *c.KID) / counted
		}
		if c.Paired != nil {
			*c.Paired += floats.Sum(metric.Gaps(rows[0], rows[1])) / float64(c.N)
		}
	}
	first, _ := streams[0].Gaussian() // both have enough rows
	second, _ := streams[1].Gaussian()
	var err error
	if c.Distance, err = first.Distance(second); err == nil && c.KID != nil && counted == 0 {
		err = fmt.Errorf("KID cannot set %d images against %d: the smaller set needs two for each %d of the larger", c.Sizes[0], c.Sizes[1], metric.KIDBlock)
	}
	return err
}
