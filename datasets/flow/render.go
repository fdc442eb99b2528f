package flow

import (
	"image"
	"math"

	"cfrlab/internal/raster"
	"cfrlab/lib/picture"
)

// The published images are Matplotlib figures; these are its canvas and stroke sizes, in pixels.
const (
	side           = 96
	scaleX, scaleY = 3.72, 3.696
	strokeWidth    = 8.0 / 3
	outline        = 2.0 / 3
)

// The jet falls under gravity to the height floor.
const gravity, floor = 0.98, 0.5

var (
	black = raster.Colour{0, 0, 0}
	red   = raster.Colour{178, 34, 34}
	blue  = raster.Colour{135, 206, 250}
)

func pixel(x, y float64) raster.Point { return raster.Point{X: 12 + scaleX*x, Y: 85.44 - scaleY*y} }

func snapped(x, y float64) raster.Point { return pixel(x, y).Snap(0.5) }

// draw takes the jet's reach from the flow, and not from the water, so that do(flow) can be drawn.
func draw(labels []float64, push float64) *picture.Image {
	canvas := raster.Canvas{Image: picture.White(side, side), Clip: image.Rect(12, 12, 86, 85)}
	extended := func(colour raster.Colour, points ...raster.Point) {
		last := len(points) - 1
		points[0], points[last] = raster.Extend(points[1], points[0], strokeWidth/2), raster.Extend(points[last-1], points[last], strokeWidth/2)
		canvas.Stroke(strokeWidth, colour, points...)
	}
	radius, hole := max(0, labels[BallSize]/30), labels[Hole]/3

	top, bottom := snapped(3, 5+labels[WaterHeight]), snapped(8, 0)
	canvas.Box(raster.Point{X: top.X - outline, Y: top.Y - outline}, raster.Point{X: bottom.X + outline, Y: bottom.Y + outline}, blue)
	for _, wall := range [][3]float64{{3, 0, 19}, {8, 0, hole}, {8, hole + 0.4, 19}} {
		canvas.Stroke(strokeWidth, black, snapped(wall[0], wall[1]), snapped(wall[0], wall[2]))
	}
	canvas.Ellipse(pixel(5.5, radius+0.5), radius*scaleX+outline, radius*scaleY+outline, red)

	jet, reach := make([]raster.Point, 50), labels[Flow]/10*math.Sqrt(1+push/gravity)
	for k := range jet {
		fallen := float64(k) / float64(len(jet)-1)
		jet[k] = pixel(8+reach*math.Sqrt(fallen), hole+(floor-hole)*fallen)
	}
	extended(blue, jet...)
	extended(black, snapped(0, 0.2), snapped(20, 0.2))
	return canvas.Image
}
