package metric

import (
	"context"
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/linalg"
	"cfrlab/lib/frechet"
	"cfrlab/lib/progress"
)

// PRDC asks a comparison of two sets for their [Overlap]. It is no distance, so a study does not take it.
const PRDC Metric = "prdc"

const (
	// DefaultNeighbours is the k that Naeem et al. (2020) recommend.
	DefaultNeighbours = 5
	// MaxNeighbours bounds the memory, which holds k distances for each image.
	MaxNeighbours = 1000
)

// neighbourBlock is the number of rows of each set whose distances are held at once.
const neighbourBlock = 512

// Overlap is the precision and recall of Kynkäänniemi et al. (2019), and the density and coverage of
// Naeem et al. (2020). An image's ball holds all that is nearer to it than its k-th nearest neighbour in its own set.
type Overlap struct {
	// Precision is the share of generated images that lie in the ball of some real image.
	Precision float64 `json:"precision"`
	// Recall is the share of real images that lie in the ball of some generated image.
	Recall float64 `json:"recall"`
	// Density is the mean number of real balls that a generated image lies in, divided by k. It can be above 1.
	Density float64 `json:"density"`
	// Coverage is the share of real images whose ball holds some generated image.
	Coverage float64 `json:"coverage"`
	// Neighbours is k.
	Neighbours int `json:"neighbours"`
}

// Set is features that are read some rows at a time.
type Set interface {
	Len() int
	// Rows returns the rows from start up to end, which it leaves out.
	Rows(start, end int) ([][]float64, error)
}

// Matrix is a [Set] in memory, with a row per image.
type Matrix [][]float64

// Len implements [Set].
func (m Matrix) Len() int { return len(m) }

// Rows implements [Set].
func (m Matrix) Rows(start, end int) ([][]float64, error) { return m[start:end], nil }

// CheckNeighbours returns an error if an image of a set of n has no k-th nearest neighbour.
func CheckNeighbours(k, n int) error {
	if k < 1 || k > MaxNeighbours {
		return fmt.Errorf("the number of neighbours must be from 1 to %d, not %d", MaxNeighbours, k)
	}
	if n <= k {
		const format = "precision and recall with %d neighbours need at least %d images in each set, and one has %d"
		return fmt.Errorf(format, k, k+1, n)
	}
	return nil
}

// PrecisionRecall measures the [Overlap] of two sets, with balls that reach the k-th nearest neighbour.
// Its time grows as the square of the number of images, and its memory in proportion to that number.
func PrecisionRecall(ctx context.Context, genuine, generated Set, k int) (Overlap, error) {
	if err := CheckNeighbours(k, min(genuine.Len(), generated.Len())); err != nil {
		return Overlap{}, err
	}
	// The rows of the real set are gone through twice: against each other, and against the generated set.
	task := progress.Start(ctx, "finding nearest neighbours", 0, 2*genuine.Len()+generated.Len())
	genuineRadii, err := squaredRadii(ctx, task, genuine, k)
	if err != nil {
		return Overlap{}, err
	}
	generatedRadii, err := squaredRadii(ctx, task, generated, k)
	if err != nil {
		return Overlap{}, err
	}
	precise := make([]bool, generated.Len())
	recalled := make([]bool, genuine.Len())
	covered := make([]bool, genuine.Len())
	memberships := 0
	err = pairs{a: genuine, b: generated}.visit(ctx, task, func(i, j int, squared float64) {
		if squared < genuineRadii[i] {
			precise[j] = true
			covered[i] = true
			memberships++
		}
		if squared < generatedRadii[j] {
			recalled[i] = true
		}
	})
	return Overlap{
		Precision:  share(precise),
		Recall:     share(recalled),
		Density:    float64(memberships) / float64(k*generated.Len()),
		Coverage:   share(covered),
		Neighbours: k,
	}, err
}

func share(flags []bool) float64 {
	count := 0
	for _, flag := range flags {
		if flag {
			count++
		}
	}
	return float64(count) / float64(len(flags))
}

// squaredRadii returns the squared distance from each row to its k-th nearest other row.
func squaredRadii(ctx context.Context, task *progress.Task, set Set, k int) ([]float64, error) {
	// nearest holds the k smallest distances of each row so far, in rising order.
	nearest := slices.Collect(slices.Chunk(slices.Repeat([]float64{math.Inf(1)}, set.Len()*k), k))
	offer := func(row int, squared float64) {
		smallest := nearest[row]
		if squared < smallest[k-1] {
			place, _ := slices.BinarySearch(smallest, squared)
			copy(smallest[place+1:], smallest[place:])
			smallest[place] = squared
		}
	}
	err := pairs{a: set, b: set, within: true}.visit(ctx, task, func(i, j int, squared float64) {
		offer(i, squared)
		offer(j, squared)
	})
	radii := make([]float64, set.Len())
	for row := range radii {
		radii[row] = nearest[row][k-1]
	}
	return radii, err
}

// pairs is each row i of a with each row j of b.
type pairs struct {
	a, b   Set
	within bool // a and b are one set, and only the pairs with i < j count
}

// visit calls use with the squared distance of every pair. It counts the rows of a as steps of the task.
func (p pairs) visit(ctx context.Context, task *progress.Task, use func(i, j int, squared float64)) error {
	for _, span := range Blocks(p.a.Len(), neighbourBlock) {
		left, err := readBlock(p.a, span)
		if err != nil {
			return err
		}
		if err := p.visitBlock(ctx, left, use); err != nil {
			return err
		}
		task.Add(len(left.rows))
	}
	return nil
}

// visitBlock is visit for one block of a. It uses ‖x − y‖² = ‖x‖² + ‖y‖² − 2·x·y.
func (p pairs) visitBlock(ctx context.Context, left block, use func(i, j int, squared float64)) error {
	for _, span := range Blocks(p.b.Len(), neighbourBlock) {
		if p.within && span[0] < left.start {
			continue
		}
		right, err := readBlock(p.b, span)
		if err != nil {
			return err
		}
		if len(left.rows[0]) != len(right.rows[0]) {
			return unequalLengths(left.rows[0], right.rows[0])
		}
		for i, dots := range linalg.Product(left.rows, right.rows, 1) {
			for j, dot := range dots {
				if !p.within || left.start+i < right.start+j {
					use(left.start+i, right.start+j, max(0, left.squaredNorms[i]+right.squaredNorms[j]-2*dot))
				}
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// block is some rows of a set, all finite and of one length.
type block struct {
	start        int // the index of the first in its set
	rows         [][]float64
	squaredNorms []float64
}

func readBlock(set Set, span [2]int) (block, error) {
	start, end := span[0], span[1]
	rows, err := set.Rows(start, end)
	if err != nil {
		return block{}, err
	}
	read := block{start: start, rows: rows}
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return block{}, unequalLengths(rows[0], row)
		}
		if err := frechet.CheckRow(start+i, row); err != nil {
			return block{}, err
		}
		read.squaredNorms = append(read.squaredNorms, linalg.SquaredNorm(row))
	}
	return read, nil
}

func unequalLengths(a, b []float64) error {
	return fmt.Errorf("one image has %d features and another %d: all need the same extractor", len(a), len(b))
}
