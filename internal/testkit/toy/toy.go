// Package toy is a data set small enough to train on in a test.
package toy

import (
	"fmt"

	"cfrlab/internal/seed"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

// The size of an image. No patch size divides it, so the networks' padding is tested too.
const (
	width  = 10
	height = 9
)

// variableOfRow gives, for each row from the top, the variable that sets its grey. The other rows are white.
var variableOfRow = []int{0, 1, 1, 2, 2, 2}

// Set has images of 10×9 pixels, in which a sets the grey of one row, b of two and c of three.
// Its graph is a → b → c, with the weights 0.5 and −0.5. It is not a [dataset.Simulator].
type Set struct {
	// OnImage, if set, is called for every image that is read.
	OnImage func(i int)
}

// Info describes the set.
func (Set) Info() dataset.Info {
	return dataset.Info{
		Name: "toy", Key: "toy", W: width, H: height, Graph: testkit.Must(dag.Parse("a -> b -> c")),
		Variables: []dataset.Variable{{Name: "a", Scale: 1}, {Name: "b", Scale: 1}, {Name: "c", Scale: 1}},
	}
}

// Len is the number of images, of which a third are held out.
func (Set) Len() int { return 210 }

// Item draws the labels of image i.
func (Set) Item(i int) dataset.Item {
	rng := seed.Rand(0, "toy", i)
	a := 2*rng.Float64() - 1
	b := 0.5*a + rng.Float64() - 0.5
	c := -0.5*b + rng.Float64() - 0.5
	return dataset.Item{Name: fmt.Sprintf("%d.png", i), Test: i%3 == 0, Labels: []float64{a, b, c}}
}

// Image draws image i.
func (s Set) Image(i int) (*picture.Image, error) {
	if s.OnImage != nil {
		s.OnImage(i)
	}
	const rowLength = 3 * width
	m := picture.White(width, height)
	labels := s.Item(i).Labels
	for row, v := range variableOfRow {
		for k := range rowLength {
			m.Pix[row*rowLength+k] = uint8(128 + 100*labels[v])
		}
	}
	return m, nil
}
