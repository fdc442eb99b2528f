//go:build training

package models

import (
	"os"
	"reflect"
	"slices"
	"testing"

	"cfrlab/internal/testkit"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
)

// The test images show subjects that training never saw.
func TestTrainingPhotoModelsThatKeepTheSubject(t *testing.T) {
	testkit.EmptyStore(t)
	ctx := t.Context()
	items := dataset.Select(signals{}, dataset.Test, 50)
	images := testkit.Must(dataset.Images(ctx, signals{}, items))
	for _, name := range []string{"scmvae", "dear", "causaldiffae"} {
		m := testkit.Must(Train(ctx, Config{Data: signals{}, Model: name, Steps: 400}))
		drawn := testkit.Must(m.Counterfactual(ctx, images, dataset.Do{"colour": 1, "stop": -1}))
		difference := 0.0
		for k, i := range items {
			want := drawSignal([]float64{1, -1}, i/imagesEach)
			difference += picture.MeanDifference(drawn[k], want) / float64(len(items))
		}
		// The subjects' levels are uniform over 150, so ignoring them is 150/4 levels off in half of the image.
		testkit.Near(t, name+"'s error", difference, 0, 5)

		dir := t.TempDir()
		for _, file := range testkit.Must(m.Files(dir, results.Card{})) {
			testkit.OK(t, os.WriteFile(file.Path, file.Data, 0o600))
		}
		opened := testkit.Must(Open(ctx, Saved{Dir: dir}))
		again := testkit.Must(opened.Counterfactual(ctx, images, dataset.Do{"colour": 1, "stop": -1}))
		if !reflect.DeepEqual(again, drawn) {
			t.Errorf("%s draws other images from its folder", name)
		}

		if k := slices.Index(m.Curve.Terms, "denoising"); k >= 0 {
			losses := m.Curve.Losses
			if first, last := losses[0][k], losses[len(losses)-1][k]; last > first/3 {
				t.Errorf("the denoising loss went from %v to %v", first, last)
			}
		}
	}
}
