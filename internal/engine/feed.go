package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/seed"
	"cfrlab/lib/dataset"
)

// feed makes training batches. A batch follows from its step's number alone,
// so a resumed run sees what an undisturbed one would.
type feed struct {
	job   Job
	items []int
	// labels are normalised, a row per item.
	labels [][]float64
	// ofSubject lists, for each item, the positions of all the items of its subject. Only pairs need it.
	ofSubject [][]int

	epoch int
	order []int
	pool  []float32 // of the normal draws
	noise []float32 // the pool of the distortion's noise

	ahead func() ([]*tensors.Tensor, error) // waits for the batch that is being made
}

func newFeed(job Job) (*feed, error) {
	job.Set = dataset.Remember(job.Set)
	info := job.Set.Info()
	f := &feed{job: job, items: dataset.Select(job.Set, dataset.Train, 0), epoch: -1}
	if len(f.items) < 2 {
		return nil, fmt.Errorf("%s has %d training images: at least two are needed", info.Name, len(f.items))
	}
	f.labels = dataset.Labels(job.Set, f.items)
	if job.Pairs {
		f.ofSubject = make([][]int, len(f.items))
		for _, group := range dataset.BySubject(job.Set, f.items) {
			for _, k := range group {
				f.ofSubject[k] = group
			}
		}
	}
	return f, nil
}

// background is the median level of some training images, from 0 to 1.
func (f *feed) background(ctx context.Context) (float32, error) {
	images, err := dataset.Images(ctx, f.job.Set, f.items[:min(64, len(f.items))])
	if err != nil {
		return 0, err
	}
	var counts [256]int
	total := 0
	for _, image := range images {
		total += len(image.Pix)
		for _, p := range image.Pix {
			counts[p]++
		}
	}
	level := 0
	below := counts[0]
	for 2*below < total {
		level++
		below += counts[level]
	}
	return float32(level) / 255, nil
}

// next returns the batch of a step, and makes the next step's while the device works. Steps must come in order.
func (f *feed) next(ctx context.Context, step int) ([]*tensors.Tensor, error) {
	begin := func(step int) {
		f.ahead = sync.OnceValues(func() ([]*tensors.Tensor, error) { return f.batch(ctx, step) })
		go func(work func() ([]*tensors.Tensor, error)) {
			defer func() { _ = recover() }() // whoever waits for it gets the panic
			_, _ = work()
		}(f.ahead)
	}
	if f.ahead == nil {
		begin(step)
	}
	inputs, err := f.ahead()
	begin(step + 1)
	return inputs, err
}

// stop returns once no image is being read.
func (f *feed) stop() {
	if f.ahead != nil {
		_, _ = f.ahead()
	}
}

// batch returns the normal draws, images and labels of a step, and then those of the partners if the job has pairs.
// The distorted images come last, if the job has a distortion.
func (f *feed) batch(ctx context.Context, step int) ([]*tensors.Tensor, error) {
	chosen := make([]int, f.job.Batch)
	for row := range chosen {
		position := step*len(chosen) + row
		if epoch := position / len(f.items); epoch != f.epoch {
			f.epoch = epoch
			f.order = seed.Rand(f.job.Seed, "epoch", epoch).Perm(len(f.items))
		}
		chosen[row] = f.order[position%len(f.items)]
	}
	own, err := f.read(ctx, chosen)
	if err != nil {
		return nil, err
	}
	inputs := append([]*tensors.Tensor{f.draws(step)}, own...)
	if f.job.Pairs {
		partners, err := f.read(ctx, f.partners(step, chosen))
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, partners...)
	}
	if !f.job.Distortion.Active() {
		return inputs, nil
	}
	distorted, err := f.distort(ctx, step, own[0])
	return append(inputs, distorted), err
}

// partners draws, for each of the positions, one that has the same subject.
func (f *feed) partners(step int, positions []int) (drawn []int) {
	rng := seed.Rand(f.job.Seed, "partners", step)
	for _, k := range positions {
		drawn = append(drawn, f.ofSubject[k][rng.IntN(len(f.ofSubject[k]))])
	}
	return drawn
}

// read returns the images and the labels at some positions of the training items.
func (f *feed) read(ctx context.Context, positions []int) ([]*tensors.Tensor, error) {
	info := f.job.Set.Info()
	var items []int
	var labels []float32
	for _, k := range positions {
		items = append(items, f.items[k])
		for _, label := range f.labels[k] {
			labels = append(labels, float32(label))
		}
	}
	if f.job.LabelsOnly {
		items = nil
		info.W, info.H = 1, 1
	}
	images, err := dataset.Images(ctx, f.job.Set, items)
	if err != nil {
		return nil, err
	}
	return []*tensors.Tensor{
		Pack(images, len(positions), info.W, info.H),
		tensors.FromFlatDataAndDimensions(labels, len(positions), len(info.Variables)),
	}, nil
}

// poolSize is the number of places in a pool of normal draws that an image's noise may start at.
const poolSize = 1 << 22

func fillNormal(values []float32, rng *rand.Rand) {
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
}

// draws returns a step's normal draws. The first thousand of each image are fresh. The rest are noise for its
// pixels, and are copied from a random place in a fixed pool, because drawing them would take longer than the step.
func (f *feed) draws(step int) *tensors.Tensor {
	const fresh = 1000
	width := max(1, f.job.Draws)
	rng := seed.Rand(f.job.Seed, "draws", step)
	if width > fresh && f.pool == nil {
		f.pool = make([]float32, poolSize+width)
		fillNormal(f.pool, seed.Rand(f.job.Seed, "pool"))
	}
	draws := tensors.FromShape(shapes.Make(dtypes.Float32, f.job.Batch, width))
	tensors.MustMutableFlatData(draws, func(flat []float32) {
		for row := range slices.Chunk(flat, width) {
			fillNormal(row[:min(width, fresh)], rng)
			if width > fresh {
				copy(row[fresh:], f.pool[rng.IntN(poolSize):])
			}
		}
	})
	return draws
}
