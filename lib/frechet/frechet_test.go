package frechet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"cfrlab/internal/testkit"
	"cfrlab/lib/frechet"
)

// wave is a matrix that NumPy can build to the last bit: ((i+1)·(j+k)² mod 1009) / 1009, times scale.
func wave(n, d, k int, scale float64) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		for j := range d {
			rows[i] = append(rows[i], float64((i+1)*(j+k)*(j+k)%1009)/1009*scale)
		}
	}
	return rows
}

// The expected values are NumPy's, from the SVD of the product of the centred matrices.
func TestAgainstNumPy(t *testing.T) {
	for _, c := range []struct {
		n, m, d int
		want    float64
	}{
		{n: 2, m: 2, d: 1, want: 0.33516014135908645},
		{n: 2, m: 3, d: 40, want: 12.510691893177805},
		{n: 30, m: 50, d: 200, want: 35.654072949136726},
		{n: 64, m: 64, d: 64, want: 6.775231090289061},
		{n: 500, m: 300, d: 64, want: 3.2940240125416373},
		{n: 20, m: 400, d: 100, want: 16.02644062442515},
		{n: 200, m: 200, d: 2048, want: 349.9060835836861},
		{n: 7000, m: 9000, d: 400, want: 46.7295684870944},
		{n: 3000, m: 2500, d: 1100, want: 171.65098980329364}, // the columns repeat, so both covariances are singular
	} {
		got := testkit.Must(frechet.Distance(wave(c.n, c.d, 3, 1), wave(c.m, c.d, 17, 1.25)))
		testkit.Near(t, fmt.Sprint(c), got, c.want, 1e-10*c.want)
	}
}

func normal(rng *rand.Rand, n, d int) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		for j := range d {
			rows[i] = append(rows[i], 3+rng.NormFloat64()*math.Exp(float64(j%7)))
		}
	}
	return rows
}

func TestProperties(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		d := 1 + rng.IntN(60)
		a, b := normal(rng, 2+rng.IntN(80), d), normal(rng, 2+rng.IntN(80), d)
		distance := testkit.Must(frechet.Distance(a, b))
		testkit.Near(t, "the distance back", testkit.Must(frechet.Distance(b, a)), distance, 1e-10*distance)
		testkit.Near(t, "a set against itself", testkit.Must(frechet.Distance(a, a)), 0, 0)

		moved := make([][]float64, len(a))
		for i, row := range a {
			moved[len(a)-1-i] = slices.Clone(row)
			moved[len(a)-1-i][0] += 0.5
		}
		testkit.Near(t, "a shift by 0.5", testkit.Must(frechet.Distance(a, moved)), 0.25, 1e-9)
	}
}

func TestRefusals(t *testing.T) {
	two := [][]float64{{1, 2}, {3, 5}}
	for phrase, other := range map[string][][]float64{
		"at least two images": {{1, 2}},
		"row 2":               {{1, 2}, {math.NaN(), 0}},
		"same extractor":      {{1}, {2}},
		"the first has 2":     {{1, 2}, {1}},
	} {
		_, err := frechet.Distance(two, other)
		testkit.Fails(t, err, phrase)
	}
}

func BenchmarkDistance(b *testing.B) {
	for _, size := range [][2]int{{500, 64}, {500, 2048}, {1461, 2048}, {50_000, 2048}} {
		rng := rand.New(rand.NewPCG(1, 2))
		x, y := normal(rng, size[0], size[1]), normal(rng, size[0], size[1])
		b.Run(fmt.Sprintf("N=%d,d=%d", size[0], size[1]), func(b *testing.B) {
			for b.Loop() {
				testkit.Must(frechet.Distance(x, y))
			}
		})
	}
}

func TestAStreamGivesWhatTheWholeDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		d := 1 + rng.IntN(30)
		a, b := normal(rng, 2+rng.IntN(120), d), normal(rng, 40, d)
		for _, row := range a[:len(a)*rng.IntN(2)] { // half of the covariances are singular
			row[0], row[d/2] = 7, row[d-1]
		}
		var stream frechet.Stream
		for part := range slices.Chunk(a, 1+rng.IntN(40)) {
			testkit.OK(t, stream.Add(part))
		}
		want := testkit.Must(frechet.Distance(a, b))
		got := testkit.Must(testkit.Must(stream.Gaussian()).Distance(testkit.Must(frechet.Fit(b))))
		testkit.Near(t, "in parts", got, want, 1e-9*want)
	}
}

// gonum's covariance is the oracle. Many of the sets have fewer rows than dimensions.
func TestMomentsGiveWhatTheFeaturesDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 100 {
		d := 1 + rng.IntN(150)
		a := normal(rng, 2+rng.IntN(200), d)
		var covariance mat.SymDense
		stat.CovarianceMatrix(&covariance, mat.NewDense(len(a), d, slices.Concat(a...)), nil)
		wide := mat.DenseCopyOf(&covariance).RawMatrix().Data
		fitted := testkit.Must(frechet.Fit(a))
		testkit.Near(t, "the covariance", floats.Distance(fitted.Covariance(), wide, 2), 0, 1e-12*floats.Norm(wide, 2))

		other := testkit.Must(frechet.Fit(normal(rng, 50, d)))
		want := testkit.Must(fitted.Distance(other))
		fromMoments := func(covariance []float64) float64 {
			return testkit.Must(testkit.Must(frechet.FromMoments(fitted.Mean(), covariance)).Distance(other))
		}
		testkit.Near(t, "from float64", fromMoments(wide), want, 1e-7*want)
		var narrow []float64
		for _, value := range wide {
			narrow = append(narrow, float64(float32(value)))
		}
		testkit.Near(t, "from float32", fromMoments(narrow), want, 1e-4*want)
	}
}

func TestOnlyACovarianceIsTaken(t *testing.T) {
	mean := []float64{0, 0}
	for _, matrix := range [][]float64{{1, 0.5, 0, 1}, {1, 2, 2, 1}, {-1, 0, 0, 1}, {0, 1, 1, 0}} {
		_, err := frechet.FromMoments(mean, matrix)
		testkit.Fails(t, err, "not a covariance")
	}
	_, err := frechet.FromMoments(mean, []float64{1, 0, 0, math.NaN()})
	testkit.Fails(t, err, "not a number")

	point := testkit.Must(frechet.FromMoments(mean, []float64{0, 0, 0, 0}))
	spread := testkit.Must(frechet.FromMoments([]float64{3, 0}, []float64{4, 0, 0, 1}))
	testkit.Near(t, "from a point", testkit.Must(point.Distance(spread)), 9+4+1, 1e-12)
}
