package pendulum

import (
	"image"
	"math"

	"cfrlab/internal/raster"
	"cfrlab/lib/picture"
)

// The published images are Matplotlib figures; these are its canvas and stroke sizes, in pixels.
const (
	side           = 96
	scaleX, scaleY = 3.72, 3.36
	strokeWidth    = 4
	outline        = 2.0 / 3
)

var (
	black  = raster.Colour{0, 0, 0}
	red    = raster.Colour{178, 34, 34}
	orange = raster.Colour{255, 165, 0}
)

func pixel(x, y float64) raster.Point {
	return raster.Point{X: 12 + scaleX*x, Y: 85.44 - scaleY*(y+1)}
}

// Render draws any four labels, whether or not the mechanisms could give them.
func (s *Set) Render(_ int, labels []float64) *picture.Image {
	canvas := raster.Canvas{Image: picture.White(side, side), Clip: image.Rect(12, 12, 86, 85)}
	disc := func(centre raster.Point, radius float64, colour raster.Colour) {
		canvas.Ellipse(centre, radius*scaleX+outline, radius*scaleY+outline, colour)
	}

	sin, cos := math.Sincos(radians(labels[Angle]))
	pivot, ball := pixel(10, 10.5), pixel(10+8*sin, 10.5-8*cos)
	if labels[Angle] == 0 {
		canvas.Stroke(strokeWidth, black, pivot.Snap(0), ball.Snap(0))
	} else {
		canvas.Stroke(strokeWidth, black, pivot, ball)
	}
	disc(ball, 1.5, red)
	disc(pixel(10+10/math.Tan(radians(labels[Light])), 20.5), 3, orange)
	middle, half := labels[ShadowPosition], max(0, labels[ShadowLength])/2
	canvas.Stroke(strokeWidth, black, pixel(middle-half, -0.5).Snap(0), pixel(middle+half, -0.5).Snap(0))
	return canvas.Image
}
