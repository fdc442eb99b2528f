package corrupt

import (
	"math"
	"sync"

	"cfrlab/lib/picture"
)

// gaussianNoiseSigmas is in shares of white.
var gaussianNoiseSigmas = [Severities]float32{0.08, 0.12, 0.18, 0.26, 0.38}

// gaussianNoise adds a normal draw to each sample.
func gaussianNoise(w *work, m *picture.Image, severity int) *picture.Image {
	out := picture.New(m.W, m.H)
	for i, noise := range w.normals(len(m.Pix), 0, 255*gaussianNoiseSigmas[severity-1]) {
		out.Pix[i] = truncate(float32(m.Pix[i]) + noise)
	}
	return out
}

var speckleSigmas = [Severities]float32{0.15, 0.2, 0.35, 0.45, 0.6}

// speckleNoise multiplies each sample by a normal draw with a mean of 1.
func speckleNoise(w *work, m *picture.Image, severity int) *picture.Image {
	out := picture.New(m.W, m.H)
	for i, factor := range w.normals(len(m.Pix), 1, speckleSigmas[severity-1]) {
		out.Pix[i] = truncate(float32(m.Pix[i]) * factor)
	}
	return out
}

var impulseProbabilities = [Severities]float64{0.03, 0.06, 0.09, 0.17, 0.27}

// impulseNoise sets random samples to 0 or 255, with equal odds.
func impulseNoise(w *work, m *picture.Image, severity int) *picture.Image {
	threshold := uint32(impulseProbabilities[severity-1] * (1 << 32))
	out := picture.New(m.W, m.H)
	for i, level := range m.Pix {
		// The top bit of a draw chooses 0 or 255, and its low 32 bits whether the sample is replaced.
		// In this form the compiler needs no branch, which the CPU could not predict.
		bits := w.source.Uint64()
		result := uint32(int64(bits) >> 63)
		if uint32(bits) >= threshold {
			result = uint32(level)
		}
		out.Pix[i] = uint8(result)
	}
	return out
}

// photonsInWhite is the mean count of photons for a sample of 255. The fewer there are, the stronger the noise.
var photonsInWhite = [Severities]int{60, 25, 12, 5, 3}

// shotNoise replaces each sample by a Poisson count of photons, whose mean follows its level.
func shotNoise(w *work, m *picture.Image, severity int) *picture.Image {
	table := poissonTables[severity-1]()
	out := picture.New(m.W, m.H)
	for i, level := range m.Pix {
		draw := uint32(w.source.Uint64())
		count := table.searchStart[level][draw>>24]
		for table.cumulative[level][count%maxCounts] < draw { // the remainder only spares a bounds check
			count++
		}
		out.Pix[i] = table.output[count%maxCounts]
	}
	return out
}

// maxCounts is above every entry of [photonsInWhite].
const maxCounts = 64

// poissonTable turns 32 random bits into a Poisson count, for each level of the input.
type poissonTable struct {
	cumulative  [256][maxCounts]uint32 // the probability of at most each count, in units of 2⁻³²
	searchStart [256][256]uint8        // the lowest count that a draw with a given top byte can give
	output      [maxCounts]uint8       // the level for each count
}

// poissonTables builds the table of a severity when it is first used.
var poissonTables = func() (tables [Severities]func() *poissonTable) {
	for i, white := range photonsInWhite {
		tables[i] = sync.OnceValue(func() *poissonTable { return newPoissonTable(white) })
	}
	return tables
}()

// newPoissonTable tabulates counts up to that of white. Any higher count would be clipped to it.
func newPoissonTable(white int) *poissonTable {
	t := new(poissonTable)
	for count := range white + 1 {
		t.output[count] = uint8(255 * count / white)
	}
	for level := range 256 {
		mean := float64(level*white) / 255
		probability := math.Exp(-mean)
		total := 0.0
		for count := range white {
			total += probability
			t.cumulative[level][count] = uint32(min(total, 1) * math.MaxUint32)
			probability *= mean / float64(count+1)
		}
		t.cumulative[level][white] = math.MaxUint32

		count := uint8(0)
		for topByte := range uint32(256) {
			for t.cumulative[level][count] < topByte<<24 {
				count++
			}
			t.searchStart[level][topByte] = count
		}
	}
	return t
}
