package pendulum

import (
	"image"
	"math"

	"cfrlab/internal/raster"
	"cfrlab/lib/picture"
)

// The published images are Matplotlib figures. These are the figure's measures, in pixels.
const (
	side             = 96
	originX, originY = 12, 85.44  // the bottom left corner of the axes
	scaleX, scaleY   = 3.72, 3.36 // of one unit along each axis
	strokeWidth      = 4
	outline          = 2.0 / 3 // how far a shape's edge line reaches beyond it
)

// These are in the units of the figure's axes, with y upwards.
const (
	bottomY, groundY, pivotY, sunY = -1, -0.5, 10.5, 20.5
	rodLength                      = 8
	ballRadius, sunRadius          = 1.5, 3
)

var (
	plotArea = image.Rect(12, 12, 86, 85)

	black  = raster.Colour{0, 0, 0}
	red    = raster.Colour{178, 34, 34}
	orange = raster.Colour{255, 165, 0}
)

// pixel converts a point of the axes to the image.
func pixel(x, y float64) raster.Point {
	return raster.Point{X: originX + scaleX*x, Y: originY - scaleY*(y-bottomY)}
}

// Render draws any four labels, whether or not the mechanisms could give them.
func (s *Set) Render(_ int, labels []float64) *picture.Image {
	canvas := raster.Canvas{Image: picture.White(side, side), Clip: plotArea}
	disc := func(centre raster.Point, radius float64, colour raster.Colour) {
		canvas.Ellipse(centre, radius*scaleX+outline, radius*scaleY+outline, colour)
	}

	sin, cos := math.Sincos(radians(labels[Angle]))
	pivot := pixel(pivotX, pivotY)
	ball := pixel(pivotX+rodLength*sin, pivotY-rodLength*cos)
	if labels[Angle] == 0 { // Matplotlib moves upright and level lines to whole pixels
		canvas.Stroke(strokeWidth, black, pivot.Snap(0), ball.Snap(0))
	} else {
		canvas.Stroke(strokeWidth, black, pivot, ball)
	}
	disc(ball, ballRadius, red)

	sunX := pivotX + (sunY-pivotY)/math.Tan(radians(labels[Light]))
	disc(pixel(sunX, sunY), sunRadius, orange)

	middle := labels[ShadowPosition]
	half := max(0, labels[ShadowLength]) / 2
	canvas.Stroke(strokeWidth, black, pixel(middle-half, groundY).Snap(0), pixel(middle+half, groundY).Snap(0))
	return canvas.Image
}
