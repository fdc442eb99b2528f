package main

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/core/tensors/numpy"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/engine"
	"cfrlab/internal/seed"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/frechet"
	"cfrlab/lib/margin"
	"cfrlab/lib/picture"
)

var (
	ctx  = context.Background()
	data = must(pendulum.New(1))
)

// timed is the median time of work, over at least three runs or five seconds. peers/main.py does the same.
func timed(work func()) float64 {
	var times []float64
	for start := time.Now(); time.Since(start) < 5*time.Second && (len(times) < 3 || time.Since(start) < time.Second); {
		began := time.Now()
		work()
		times = append(times, time.Since(began).Seconds())
	}
	return margin.Median(times)
}

func save(dir, name string, t *tensors.Tensor) {
	must(0, numpy.ToNpyFile(t, filepath.Join(dir, name+".npy")))
}

// sample returns test images at a size, and saves them for the peer.
func sample(dir string, n, side int) []*picture.Image {
	images := must(dataset.Sample(ctx, data, n))
	for i, image := range images {
		images[i] = image.Fit(side, side)
	}
	save(dir, "images", engine.Pack(images, n, side, side))
	return images
}

func corruptions(dir string, side int, _ backend.Name) outcome {
	runtime.GOMAXPROCS(1)
	images, o := sample(dir, 4, side), outcome{Parts: map[string]float64{}}
	for _, kind := range corrupt.Papers() {
		all := func() (moved []float64) {
			for severity := 1; severity <= corrupt.Severities; severity++ {
				for i, image := range images {
					moved = append(moved, picture.MeanDifference(image, must(kind.Apply(ctx, image, severity, 0, fmt.Sprint(i)))))
				}
			}
			return moved
		}
		o.Values = append(o.Values, margin.Median(all()))
		times := make([]float64, 3)
		for k := range times {
			start := time.Now()
			for cell := range corrupt.Severities * len(images) {
				must(kind.Apply(ctx, images[cell%len(images)], 1+cell/len(images), 0, fmt.Sprint(cell)))
			}
			times[k] = time.Since(start).Seconds() / float64(len(images))
		}
		o.Parts[kind.Name] = margin.Median(times)
		o.Seconds += o.Parts[kind.Name]
	}
	return o
}

func corruptFiles(dir string, n int, _ backend.Name) (o outcome) {
	images, in, out := sample(dir, n, 96), filepath.Join(dir, "in"), filepath.Join(dir, "ours")
	for i, image := range images {
		must(0, image.Write(filepath.Join(in, fmt.Sprintf("%d.png", i))))
	}
	work := func() { must(corrupt.Files(ctx, in, out, corrupt.Papers(), nil, 0)) }
	work()
	for _, kind := range corrupt.Papers() {
		sum := 0.0
		for i, image := range images {
			sum += picture.MeanDifference(image, must(picture.Read(filepath.Join(out, kind.Name, "3", fmt.Sprintf("%d.png", i)))))
		}
		o.Values = append(o.Values, sum/float64(n))
	}
	o.Seconds = timed(func() { // into a new folder, since replacing a file waits for the disk
		out += "+"
		work()
	})
	return o
}

func frechetDistance(dir string, n int, _ backend.Name) outcome {
	const d = 2048
	var sets [2][][]float64
	for k, name := range []string{"a", "b"} {
		rng, values := seed.Rand(0, name), make([]float64, n*d)
		for i := range values {
			values[i] = max(0, rng.NormFloat64()+0.2*float64(k)) / float64(1+i%d%7)
		}
		save(dir, name, tensors.FromFlatDataAndDimensions(values, n, d))
		sets[k] = slices.Collect(slices.Chunk(values, d))
	}
	distance := must(frechet.Distance(sets[0], sets[1]))
	return outcome{Values: []float64{distance}, Seconds: timed(func() { must(frechet.Distance(sets[0], sets[1])) })}
}

func render(dir string, n int, _ backend.Name) (o outcome) {
	var labels [][]float64
	for _, i := range dataset.Select(data, dataset.Test, n) {
		labels = append(labels, data.Item(i).Labels)
	}
	save(dir, "labels", tensors.FromValue(labels))
	for _, level := range data.Render(0, labels[0]).Pix {
		o.Values = append(o.Values, float64(level))
	}
	o.Seconds = timed(func() {
		for _, row := range labels {
			data.Render(0, row)
		}
	}) / float64(n)
	return o
}
