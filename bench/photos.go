package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"cfrlab/datasets/folder"
	"cfrlab/datasets/portraits"
	"cfrlab/internal/seed"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/study"
)

// writePhotos writes a folder of colour portraits, each person under eight lights, and returns its path.
func writePhotos(dir string) string {
	const people, lights, testOneIn = 100, 8, 5
	photos := filepath.Join(dir, "photos")
	faces := portraits.Default()
	rng := seed.Rand(0, "lights")
	table := "file,split,subject,brightness,tilt\n"
	for person := range people {
		face := must(dataset.Images(ctx, faces, []int{person * portraits.PicturesEach}))[0].Fit(imageSide, imageSide)
		split := "train"
		if person%testOneIn == 0 {
			split = "test"
		}
		for light := range lights {
			name := fmt.Sprintf("%d-%d.png", person, light)
			brightness, tilt := 0.4+0.4*rng.Float64(), 0.8*rng.Float64()-0.4
			must(0, lit(face, brightness, tilt).Write(filepath.Join(photos, name)))
			table += fmt.Sprintf("%s,%s,person%d,%.4f,%.4f\n", name, split, person, brightness, tilt)
		}
	}
	must(0, os.WriteFile(filepath.Join(photos, "labels.csv"), []byte(table), 0o666))
	must(0, os.WriteFile(filepath.Join(photos, "graph.dag"), []byte("brightness, tilt\n"), 0o666))
	return photos
}

// lit scales an image's levels by a factor that is brightness in the middle, and grows by tilt from left to right.
func lit(image *picture.Image, brightness, tilt float64) *picture.Image {
	result := picture.New(image.W, image.H)
	for i, level := range image.Pix {
		across := float64(i/3%image.W)/float64(image.W) - 0.5
		result.Pix[i] = uint8(float64(level) * (brightness + tilt*across))
	}
	return result
}

// photoStep is [trainingStep] for the photo profile, on pairs.
func photoStep(dir string, batch int, on backend.Name) outcome {
	set := must(folder.Open(ctx, writePhotos(dir), folder.Options{}))
	return timeStep(dir, models.Config{Data: set, Backend: on, Batch: batch}, 8000)
}

// photoStudy times the command, from a folder of files and an empty store to the report.
// It takes the given share of a default study's steps and images. Its outputs are those of [quickGrid].
func photoStudy(dir string, oneIn int, on backend.Name) outcome {
	steps, images := 4000/oneIn, 500/oneIn
	photos := writePhotos(dir)
	must(0, os.WriteFile(filepath.Join(dir, "steps"), []byte(strconv.Itoa(steps)), 0o666))
	result := outcome{Seconds: timeStudy(dir, on,
		"--dataset", photos, "--steps", strconv.Itoa(steps), "--images", strconv.Itoa(images))}

	set := must(folder.Open(ctx, photos, folder.Options{}))
	config := study.Config{Train: models.Config{Data: set, Backend: on, Steps: steps}, Images: images}
	export(dir, "model", must(models.Train(ctx, config.Train)).Weights)
	sampleOf(set, dir, images, imageSide)
	result.Values = deterministicDistances(config)
	return result
}

// defaultStudy times the command with no flags, from an empty store.
func defaultStudy(dir string, _ int, on backend.Name) outcome {
	return outcome{Seconds: timeStudy(dir, on)}
}

func timeStudy(dir string, on backend.Name, flags ...string) float64 {
	out := filepath.Join(dir, "study-"+string(on))
	args := append([]string{"study", "--out", out, "--backend", string(on)}, flags...)
	return seconds(func() { must(exec.Command("bin/cfrlab", args...).Output()) })
}
