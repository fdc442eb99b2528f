package features

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"cfrlab/internal/advice"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/names"
	"cfrlab/internal/parallel"
	"cfrlab/internal/seed"
	"cfrlab/lib/frechet"
	"cfrlab/lib/metric"
	"cfrlab/lib/progress"
)

// saveFeatures is how the reader of a message saves the features of a set.
var saveFeatures = advice.Setting("--save-features", "Evaluation.SaveFeatures")

// request is the metrics that are asked for beside the Fréchet distance.
type request struct {
	kid, paired, prdc bool
	neighbours        int
}

func (e Evaluation) request() (request, error) {
	known := []string{string(metric.Frechet), string(metric.KID), string(metric.Paired), string(metric.PRDC),
		"precision", "recall", "density", "coverage"}
	asked := request{neighbours: cmp.Or(e.Neighbours, metric.DefaultNeighbours)}
	for _, name := range e.Metrics {
		i, err := names.Find("metric", string(cmp.Or(name, metric.Frechet)), known)
		if err != nil {
			return request{}, err
		}
		switch metric.Metric(known[i]) {
		case metric.Frechet: // is always measured
		case metric.KID:
			asked.kid = true
		case metric.Paired:
			asked.paired = true
		default: // the four parts of PRDC are measured together
			asked.prdc = true
		}
	}
	return asked, nil
}

// check finds what would keep a metric from being measured, before any features are extracted.
func (r request) check(a, b *input) error {
	for _, in := range []*input{a, b} {
		if in.statistics != nil && (r.kid || r.paired || r.prdc) {
			return fmt.Errorf("%s holds a mean and a covariance, which give only the Fréchet distance: "+
				"the other metrics need images, or features from %s", in.path, saveFeatures)
		}
	}
	fewer := min(a.count, b.count)
	if r.kid && fewer <= blockCount(a, b) { // no block would have two images of the smaller set
		return fmt.Errorf("KID cannot set %d images against %d: the smaller set needs two for each %d of the larger",
			a.count, b.count, metric.KIDBlock)
	}
	if r.prdc {
		if err := metric.CheckNeighbours(r.neighbours, fewer); err != nil {
			return err
		}
	}
	if r.paired {
		return cmp.Or(checkPartners(a, b), checkPartners(b, a))
	}
	return nil
}

// checkPartners returns an error unless each image of in has exactly one of its name in other.
func checkPartners(in, other *input) error {
	if in.names == nil && other.names != nil {
		return fmt.Errorf("a paired distance matches the images of %s by name, and the rows of %s have none: "+
			"save features with their names, as a .npz file from %s", other.path, in.path, saveFeatures)
	}
	if in.names != nil && other.names == nil {
		return checkPartners(other, in)
	}
	partners := map[string]int{}
	for i := range other.count {
		partners[other.nameOf(i)]++
	}
	for i := range in.count {
		if name := in.nameOf(i); partners[name] != 1 {
			return fmt.Errorf("a paired distance needs one partner for each: %s of %s has %d in %s",
				name, in.path, partners[name], other.path)
		}
	}
	return nil
}

// nameOf is the name of image i, or else its position.
func (in *input) nameOf(i int) string {
	if in.names == nil {
		return "row " + strconv.Itoa(i+1)
	}
	return in.names[i]
}

// blockCount is the number of blocks that the inputs are read in: the fewest that KID allows.
func blockCount(inputs ...*input) int {
	most := 0
	for _, in := range inputs {
		if in.statistics == nil {
			most = max(most, in.count)
		}
	}
	return len(metric.Blocks(most, metric.KIDBlock))
}

// blockReader reads an input in random blocks, and fits a Gaussian to them as it goes.
type blockReader struct {
	*input
	blocks int
	order  []int
	stream frechet.Stream
}

// newBlockReader orders the images by a hash of their names. The blocks are then random
// samples, and the images that two inputs have under one name are at the same place.
func newBlockReader(in *input, blocks int) *blockReader {
	reader := &blockReader{input: in, blocks: blocks}
	if in.statistics != nil {
		return reader
	}
	hashes := make([]uint64, in.count)
	for i := range hashes {
		hashes[i] = seed.Source(0, "compare", in.nameOf(i)).Uint64()
		reader.order = append(reader.order, i)
	}
	slices.SortStableFunc(reader.order, func(i, j int) int { return cmp.Compare(hashes[i], hashes[j]) })
	return reader
}

// read returns block k, which is empty for an input of statistics. Each block must be read once.
func (r *blockReader) read(k int) ([][]float64, error) {
	n := len(r.order)
	rows, err := r.rowsAt(r.order[k*n/r.blocks : (k+1)*n/r.blocks])
	if err != nil {
		return nil, err
	}
	return rows, r.stream.Add(rows)
}

// gaussian is called after the last block has been read.
func (r *blockReader) gaussian() (*frechet.Gaussian, error) {
	if r.statistics != nil {
		return r.statistics, nil
	}
	return r.stream.Gaussian()
}

// measure fills in the results of a comparison. It holds one block of each input at a time.
func (r request) measure(ctx context.Context, c *Comparison, a, b *input) error {
	blocks := blockCount(a, b)
	readers := []*blockReader{newBlockReader(a, blocks), newBlockReader(b, blocks)}
	var kids []float64
	paired := 0.0
	task := progress.Start(ctx, "comparing the features", 0, blocks)
	for k := range blocks {
		rows, err := parallel.Map(ctx, len(readers), func(i int) ([][]float64, error) { return readers[i].read(k) })
		if err != nil {
			return err
		}
		rowsA, rowsB := rows[0], rows[1]
		if r.kid && min(len(rowsA), len(rowsB)) > 1 {
			kids = append(kids, metric.IndependentKID(rowsA, rowsB))
		}
		if r.paired {
			paired += floats.Sum(metric.SquaredDistances(rowsA, rowsB)) / float64(a.count)
		}
		task.Step()
	}
	if r.kid {
		c.KID = new(stat.Mean(kids, nil))
	}
	if r.paired {
		c.Paired = &paired
	}
	if r.prdc {
		overlap, err := metric.PrecisionRecall(ctx, a, b, r.neighbours)
		if err != nil {
			return err
		}
		c.Overlap = &overlap
	}
	fit := func(i int) (*frechet.Gaussian, error) { return readers[i].gaussian() }
	fits, err := parallel.Map(ctx, len(readers), fit)
	if err != nil {
		return err
	}
	c.Distance, err = fits[0].Distance(fits[1])
	return err
}
