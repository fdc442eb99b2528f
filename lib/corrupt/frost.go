package corrupt

import (
	"context"
	"math"
	"path/filepath"
	"sync"

	"cfrlab/internal/setup"
	"cfrlab/lib/picture"
)

// frostSettings holds the weights of the image and of the photograph of frost in their sum.
var frostSettings = [Severities]struct{ image, frost float32 }{
	{image: 1, frost: 0.4},
	{image: 0.8, frost: 0.6},
	{image: 0.7, frost: 0.7},
	{image: 0.65, frost: 0.7},
	{image: 0.6, frost: 0.75},
}

const (
	frostPhotographs = 5
	// frostMargin enlarges a photograph beyond the image, so that the window has room to move.
	frostMargin = 1.1
)

// frostCache holds the photographs that have been read.
var frostCache struct {
	sync.Mutex
	photographs [frostPhotographs]*picture.Image
}

// chooseFrost draws one of the photographs, and installs them if they are missing.
func chooseFrost(ctx context.Context, w *work) error {
	number := w.IntN(frostPhotographs)
	frostCache.Lock()
	defer frostCache.Unlock()
	if frostCache.photographs[number] == nil {
		dir, err := setup.Frost.Ensure(ctx)
		if err != nil {
			return err
		}
		photograph, err := picture.Read(filepath.Join(dir, setup.Frost.Files[number]))
		if err != nil {
			return err
		}
		frostCache.photographs[number] = photograph
	}
	w.frost = frostCache.photographs[number]
	return nil
}

// frost adds a random window of an enlarged photograph to the image. Only the window is ever enlarged.
func frost(w *work, m *picture.Image, severity int) *picture.Image {
	setting := frostSettings[severity-1]
	photo := w.frost
	scale := frostMargin * max(1, float64(m.H)/float64(photo.H), float64(m.W)/float64(photo.W))
	rows := w.randomWindow(photo.H, scale, m.H)
	columns := w.randomWindow(photo.W, scale, m.W)

	// First the rows of the photograph that the window touches are stretched to the image's width.
	top := rows.terms(0)[0].offset
	bottom := rows.terms(m.H - 1)[bicubicTerms-1].offset
	stretched := w.plane(m.W, bottom-top+1, 3)
	clear(stretched.values)
	w.addResampled(stretched, columns.terms, func(line []float32, y, left int) {
		toFloats(line, photo.Pix[3*((top+y)*photo.W+left):])
	})

	out := picture.New(m.W, m.H)
	rowLength := 3 * m.W
	line := w.floats(rowLength)
	layers := w.floats(2 * rowLength) // a row of the image, then one of frost
	blend := []term{{offset: 0, weight: setting.image}, {offset: rowLength, weight: setting.frost}}
	for y := range m.H {
		terms := rows.terms(y)
		for k := range terms {
			terms[k].offset = (terms[k].offset - top) * rowLength
		}
		weightedSum(line, stretched.values, terms)
		to := imageRow(out, y)
		toLevels(to, line, 0.5) // imagecorruptions rounds the enlarged photograph to 8 bits
		toFloats(layers[:rowLength], imageRow(m, y))
		toFloats(layers[rowLength:], to)
		weightedSum(line, layers, blend)
		toLevels(to, line, truncationGuard)
	}
	return out
}

const bicubicTerms = 4

// bicubicWindow is a part of an axis that has been enlarged by bicubic interpolation.
type bicubicWindow struct {
	original, enlarged int // the lengths of the whole axis
	first              int // the window's start on the enlarged axis
	buffer             [bicubicTerms]term
}

// randomWindow enlarges an axis of n samples by scale, and draws a window of the given length.
func (w *work) randomWindow(n int, scale float64, length int) *bicubicWindow {
	enlarged := int(math.Ceil(float64(n) * scale))
	return &bicubicWindow{original: n, enlarged: enlarged, first: w.IntN(enlarged - length)}
}

// terms returns the original samples that make up sample j of the window. The next call overwrites them.
func (b *bicubicWindow) terms(j int) []term {
	at := (float64(b.first+j)+0.5)*float64(b.original)/float64(b.enlarged) - 0.5
	for k := range b.buffer {
		i := math.Floor(at) + float64(k-1)
		b.buffer[k] = term{offset: clamp(int(i), b.original), weight: float32(cubicKernel(math.Abs(at - i)))}
	}
	return b.buffer[:]
}

// cubicKernel is the kernel of Keys (1981) at a distance of up to 2, with the parameter that OpenCV uses.
func cubicKernel(d float64) float64 {
	const a = -0.75
	if d <= 1 {
		return ((a+2)*d-(a+3))*d*d + 1
	}
	return a * (((d-5)*d+8)*d - 4)
}
