package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/core/tensors/numpy"

	"cfrlab/datasets/pendulum"
	"cfrlab/internal/engine"
	"cfrlab/internal/npy"
	"cfrlab/internal/seed"
	"cfrlab/lib/backend"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/margin"
	"cfrlab/lib/picture"
)

var (
	ctx  = context.Background()
	data = must(pendulum.New(1))
)

// imageSide is the width and height of a Pendulum image.
const imageSide = 96

// timed returns the median time of work, in seconds. It repeats work at least three times and for at least
// a second, but starts no run after five seconds. peers/main.py does the same.
func timed(work func()) float64 {
	var times []float64
	start := time.Now()
	for {
		times = append(times, seconds(work))
		elapsed := time.Since(start)
		enough := len(times) >= 3 && elapsed >= time.Second
		if enough || elapsed >= 5*time.Second {
			return margin.Median(times)
		}
	}
}

// seconds returns the time of one run of work.
func seconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

// save writes an input for the peer, as dir/name.npy.
func save(dir, name string, t *tensors.Tensor) {
	must(0, numpy.ToNpyFile(t, filepath.Join(dir, name+".npy")))
}

// sample returns Pendulum's test images at a size, and saves them for the peer.
func sample(dir string, n, side int) []*picture.Image { return sampleOf(data, dir, n, side) }

func sampleOf(set dataset.Set, dir string, n, side int) []*picture.Image {
	images := must(dataset.Sample(ctx, set, n))
	for i, image := range images {
		images[i] = image.Fit(side, side)
	}
	save(dir, "images", engine.Pack(images, n, side, side))
	return images
}

// corruptions times the papers' corruptions of one image at every severity, on one core.
// Its outputs are the median change in the pixels that each kind makes.
func corruptions(dir string, side int, _ backend.Name) outcome {
	runtime.GOMAXPROCS(1)
	images := sample(dir, 4, side)
	result := outcome{Parts: map[string]float64{}}
	for _, kind := range corrupt.Papers() {
		var changes []float64
		for severity := 1; severity <= corrupt.Severities; severity++ {
			for i, image := range images {
				corrupted := must(kind.Apply(ctx, image, severity, 0, fmt.Sprint(i)))
				changes = append(changes, picture.MeanDifference(image, corrupted))
			}
		}
		result.Values = append(result.Values, margin.Median(changes))

		corruptAll := func() {
			for cell := range corrupt.Severities * len(images) {
				image := images[cell%len(images)]
				severity := 1 + cell/len(images)
				must(kind.Apply(ctx, image, severity, 0, fmt.Sprint(cell)))
			}
		}
		times := make([]float64, 3)
		for k := range times {
			times[k] = seconds(corruptAll) / float64(len(images))
		}
		result.Parts[kind.Name] = margin.Median(times)
		result.Seconds += result.Parts[kind.Name]
	}
	return result
}

// corruptFiles times the corruption of a folder of n images, with the reading and writing.
// Its outputs are the mean change in the pixels that each kind makes at severity 3.
func corruptFiles(dir string, n int, _ backend.Name) outcome {
	in := filepath.Join(dir, "in")
	out := filepath.Join(dir, "ours")
	name := func(i int) string { return fmt.Sprintf("%d.png", i) }
	images := sample(dir, n, imageSide)
	for i, image := range images {
		must(0, image.Write(filepath.Join(in, name(i))))
	}
	corruptFolder := func() { must(corrupt.Files(ctx, in, out, corrupt.Papers(), nil, 0)) }
	corruptFolder()

	var result outcome
	for _, kind := range corrupt.Papers() {
		sum := 0.0
		for i, image := range images {
			corrupted := must(picture.Read(filepath.Join(out, kind.Name, "3", name(i))))
			sum += picture.MeanDifference(image, corrupted)
		}
		result.Values = append(result.Values, sum/float64(n))
	}
	result.Seconds = timed(func() {
		out += "+" // a new folder each time, because replacing a file waits for the disk
		corruptFolder()
	})
	return result
}

// frechetDistance times the distance between two sets of n random feature vectors. Its output is the distance.
func frechetDistance(dir string, n int, _ backend.Name) outcome {
	a := must(features.ReadNPY(saveFeatures[float64](dir, "a", n, 0)))
	b := must(features.ReadNPY(saveFeatures[float64](dir, "b", n, 0.2)))
	return outcome{
		Values:  []float64{must(frechet.Distance(a, b))},
		Seconds: timed(func() { must(frechet.Distance(a, b)) }),
	}
}

// distanceOfFiles times the command on two files of n features in float32.
func distanceOfFiles(dir string, n int, _ backend.Name) outcome {
	a := saveFeatures[float32](dir, "a", n, 0)
	b := saveFeatures[float32](dir, "b", n, 0.2)
	var printed struct{ Distance float64 }
	elapsed := timed(func() {
		output := must(exec.Command("bin/cfrlab", "fid", "--json", a, b).Output())
		must(0, json.Unmarshal(output, &printed))
	})
	return outcome{Values: []float64{printed.Distance}, Seconds: elapsed}
}

// saveFeatures writes n rows of random features, and returns the file's path.
// Like InceptionV3's, they are never negative, and the dimensions differ in scale.
func saveFeatures[T float32 | float64](dir, name string, n int, shift float64) string {
	const dimensions = 2048
	file := must(os.Create(filepath.Join(dir, name+".npy")))
	writer := must(npy.NewWriter[T](file, n, dimensions))
	rng := seed.Rand(0, name)
	row := make([]T, dimensions)
	for range n {
		for column := range row {
			row[column] = T(max(0, rng.NormFloat64()+shift) / float64(1+column%7))
		}
		must(0, writer.Write(row))
	}
	must(0, errors.Join(writer.Close(), file.Close()))
	return file.Name()
}

// render times the drawing of one Pendulum image, as the mean over n. Its outputs are the pixels of the first.
func render(dir string, n int, _ backend.Name) outcome {
	var labels [][]float64
	for _, i := range dataset.Select(data, dataset.Test, n) {
		labels = append(labels, data.Item(i).Labels)
	}
	save(dir, "labels", tensors.FromValue(labels))

	var result outcome
	for _, level := range data.Render(0, labels[0]).Pix {
		result.Values = append(result.Values, float64(level))
	}
	renderAll := func() {
		for _, row := range labels {
			data.Render(0, row)
		}
	}
	result.Seconds = timed(renderAll) / float64(n)
	return result
}
