package study_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"
	"gonum.org/v1/gonum/stat/distuv"

	"cfrlab/internal/engine"
	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/causal"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/neural"
	"cfrlab/lib/picture"
	"cfrlab/lib/study"
)

// topRow is the number of values in the first row of a toy image.
const topRow = 30

// threshold draws white if the top row is on average brighter than 0.5, and otherwise black. Smoothing is nearly
// tight for it, and its margin has a closed form: see [thresholdMargin].
type threshold struct{}

func (threshold) Encode(_ *model.Scope, images *graph.Node) *graph.Node {
	row := neural.Columns(graph.Reshape(images, images.Shape().Dim(0), -1), 0, topRow)
	return graph.AddScalar(graph.ReduceAndKeep(row, graph.ReduceMean, 1), -0.5)
}

func (threshold) Intervene(_ *model.Scope, noise *graph.Node, _ causal.Do) *graph.Node { return noise }

func (threshold) Decode(_ *model.Scope, z *graph.Node) *graph.Node {
	step := graph.MulScalar(graph.OnePlus(graph.Sign(z)), 0.5)
	// A slope that is far too small to move the output by r gives the attack a gradient.
	withGradient := graph.Add(graph.StopGradient(step), graph.MulScalar(z, 0.001))
	info := toy.Set{}.Info()
	return graph.BroadcastToDims(graph.Reshape(withGradient, -1, 1, 1, 1), z.Shape().Dim(0), info.H, info.W, 3)
}

func (threshold) Loss(s *model.Scope, batch neural.Batch) []neural.Term {
	return []neural.Term{{Name: "none", Value: graph.Square(neural.Weight(s, "unused", batch.Images, 0))}}
}

// toBoundary is the signed distance of an image from where the model's answer changes.
func toBoundary(image *picture.Image) float64 {
	return math.Sqrt(topRow) * (float64(image.Pix[0])/255 - 0.5)
}

// thresholdMargin is the true margin of the smoothed model at an image that is d from the boundary. A clean run
// keeps its side with the probability q = Φ(d/σ), and a perturbed one with q' = Φ((d − ‖δ‖)/σ). They agree with the
// probability qq' + (1 − q)(1 − q'), which is solved for ‖δ‖.
func thresholdMargin(d, sigma, eps float64) float64 {
	q := distuv.UnitNormal.CDF(d / sigma)
	perturbed := min(1, (eps-1+q)/(2*q-1))
	return max(0, d-sigma*distuv.UnitNormal.Quantile(perturbed))
}

// shareAgreeing runs the model with noise of the test's own, at the image and with the image moved by a norm straight
// towards the boundary. It returns the share of pairs that give the same answer.
func shareAgreeing(t *testing.T, m models.Generator, image *picture.Image, sigma, norm float64) float64 {
	const pairs = 2000
	rng := seed.Rand(1, "monte carlo")
	shift := -math.Copysign(norm/math.Sqrt(topRow), toBoundary(image))
	values := make([]float32, 2*pairs*len(image.Pix))
	for run := range 2 * pairs {
		for k := range topRow { // the model reads nothing else
			value := float64(image.Pix[k])/255 + sigma*rng.NormFloat64() + shift*float64(run%2)
			values[run*len(image.Pix)+k] = float32(value)
		}
	}
	batch := tensors.FromFlatDataAndDimensions(values, 2*pairs, image.H, image.W, 3)
	defer engine.Free(batch)
	agreeing := 0.0
	for pair := range slices.Chunk(testkit.Must(models.Pictures(t.Context(), m, batch, 2*pairs))[0], 2) {
		if pair[0].Pix[0] == pair[1].Pix[0] {
			agreeing++
		}
	}
	return agreeing / pairs
}

func TestNothingBeatsACertificateBySamplingButAnInflatedOneIsBeaten(t *testing.T) {
	testkit.EmptyStore(t)
	const sigma, count = 0.5, 12
	m := testkit.Must(models.Train(t.Context(), models.Config{
		Data: toy.Set{}, Steps: 1, Network: func(dataset.Info) models.Network { return threshold{} },
	}))
	images := testkit.Must(dataset.Images(t.Context(), toy.Set{}, dataset.Select(toy.Set{}, dataset.Test, count)))
	for _, eps := range []float64{0.5, 0.8} {
		r := testkit.Must(study.Margins(t.Context(), m, study.MarginConfig{
			R: 1, Eps: eps, Images: count, ReconstructionOnly: true, Measure: true, Smooth: sigma, Pairs: 2000,
		}))
		certified, measured := r.Interventions[0].Sampled.Certified, r.Interventions[0].Measured
		tightest, tightness := 0, 0.0
		for i, image := range images {
			truth := thresholdMargin(math.Abs(toBoundary(image)), sigma, eps)
			if certified[i] > truth || measured[i] < truth {
				t.Errorf("ε = %v: certified %v, true %v, measured %v", eps, certified[i], truth, measured[i])
			}
			if truth > sigma && measured[i] > truth+1.5*sigma {
				t.Errorf("ε = %v: the attack needs %v where %v would do", eps, measured[i], truth)
			}
			if truth > 0 && certified[i]/truth > tightness {
				tightest = i
				tightness = certified[i] / truth
			}
		}
		// Taking the pair's noise to have the deviation √2·σ would be such an inflation.
		inflation := math.Sqrt2
		if eps > 0.5 {
			inflation = 2
		}
		if share := shareAgreeing(t, m, images[tightest], sigma, certified[tightest]); share < eps {
			t.Errorf("ε = %v: at the certificate only %v of the pairs agree", eps, share)
		}
		if share := shareAgreeing(t, m, images[tightest], sigma, inflation*certified[tightest]); share >= eps {
			t.Errorf("ε = %v: at an inflated certificate %v of the pairs still agree", eps, share)
		}
	}
}

func TestAModelThatIgnoresItsInputHasTheLargestCertificateAndAMark(t *testing.T) {
	testkit.EmptyStore(t)
	blank := models.FromFunc("blank", func(image *picture.Image, _ dataset.Do) *picture.Image {
		return picture.White(image.W, image.H)
	})
	c := study.MarginConfig{Data: toy.Set{}, Images: 3, ReconstructionOnly: true, Smooth: 2, Pairs: 30}
	r := testkit.Must(study.Margins(t.Context(), blank, c))
	want := 2 * distuv.UnitNormal.Quantile(math.Pow(0.001, 1.0/30))
	testkit.Near(t, "the certificate", r.Interventions[0].Sampled.Least, want, 1e-9)
	testkit.Holds(t, r.Table().String(), "smoothed blank (collapsed)", "99.9% confidence", "can certify at most")

	c.Smooth = 0
	c.Pairs = 0
	_, err := study.Margins(t.Context(), blank, c)
	testkit.Fails(t, err, "--smooth SIGMA")
}

func TestASmoothedModelIsJudgedWithItsNoiseAndTheDrawsFollowTheImage(t *testing.T) {
	testkit.EmptyStore(t)
	echo := models.FromFunc("echo", func(image *picture.Image, _ dataset.Do) *picture.Image { return image })
	find := func(images int, sigma float64, seed int64) *margin.Report {
		return testkit.Must(study.Margins(t.Context(), echo, study.MarginConfig{
			Data: toy.Set{}, R: 1, Images: images, ReconstructionOnly: true, Smooth: sigma, Pairs: 60, Seed: seed,
		}))
	}
	within := func(r *margin.Report) []int { return r.Interventions[0].Sampled.Within }
	few, more, other := find(3, 0.05, 0), find(5, 0.05, 0), find(3, 0.05, 1)
	if !slices.Equal(within(few), within(more)[:3]) || slices.Equal(within(few), within(other)) {
		t.Errorf("within r: %v, with more images %v, with another seed %v", within(few), within(more), within(other))
	}
	drowned := find(3, 1, 0)
	if few.Collapsed() || !drowned.Collapsed() || drowned.Interventions[0].Sampled.Median != 0 {
		t.Errorf("%v\n%v", few.Table(), drowned.Table())
	}
}
