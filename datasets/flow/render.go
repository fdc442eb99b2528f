package flow

import (
	"image"
	"math"

	"cfrlab/internal/raster"
	"cfrlab/lib/picture"
)

// The published images are Matplotlib figures. These are the figure's measures, in pixels.
const (
	side             = 96
	originX, originY = 12, 85.44   // where the axes cross
	scaleX, scaleY   = 3.72, 3.696 // of one unit along each axis
	strokeWidth      = 8.0 / 3
	outline          = 2.0 / 3 // how far a shape's edge line reaches beyond it
)

// These are in the units of the figure's axes, with y upwards.
const (
	gravity                   = 0.98
	floor                     = 0.5 // the height that the jet falls to, and that the ball rests on
	cupLeft, cupRight, cupTop = 3, 8, 19
	baseWater                 = 5 // the water's level at a water_height of 0
	holeWidth                 = 0.4
	groundLevel, groundLength = 0.2, 20
)

const jetPoints = 50

var (
	plotArea = image.Rect(12, 12, 86, 85)

	black = raster.Colour{0, 0, 0}
	red   = raster.Colour{178, 34, 34}
	blue  = raster.Colour{135, 206, 250}
)

// pixel converts a point of the axes to the image.
func pixel(x, y float64) raster.Point {
	return raster.Point{X: originX + scaleX*x, Y: originY - scaleY*y}
}

// snapped is pixel, moved to a pixel's centre as Matplotlib moves upright and level lines.
func snapped(x, y float64) raster.Point { return pixel(x, y).Snap(0.5) }

// draw takes the jet's reach from the flow, and not from the water, so that do(flow) can be drawn.
// push is the jet's random acceleration.
func draw(labels []float64, push float64) *picture.Image {
	canvas := raster.Canvas{Image: picture.White(side, side), Clip: plotArea}
	radius := max(0, labels[BallSize]/sizePerRadius)
	hole := labels[Hole] / holePerHeight

	top, bottom := snapped(cupLeft, baseWater+labels[WaterHeight]), snapped(cupRight, 0)
	top = raster.Point{X: top.X - outline, Y: top.Y - outline}
	bottom = raster.Point{X: bottom.X + outline, Y: bottom.Y + outline}
	canvas.Box(top, bottom, blue)

	wall := func(x, from, to float64) { canvas.Stroke(strokeWidth, black, snapped(x, from), snapped(x, to)) }
	wall(cupLeft, 0, cupTop)
	wall(cupRight, 0, hole)
	wall(cupRight, hole+holeWidth, cupTop)

	ball := pixel((cupLeft+cupRight)/2.0, radius+floor)
	canvas.Ellipse(ball, radius*scaleX+outline, radius*scaleY+outline, red)

	reach := labels[Flow] / flowPerSpeed * math.Sqrt(1+push/gravity)
	jet := make([]raster.Point, jetPoints)
	for k := range jet {
		fallen := float64(k) / float64(len(jet)-1)
		jet[k] = pixel(cupRight+reach*math.Sqrt(fallen), hole+(floor-hole)*fallen)
	}
	strokeWithCaps(canvas, blue, jet...)
	strokeWithCaps(canvas, black, snapped(0, groundLevel), snapped(groundLength, groundLevel))
	return canvas.Image
}

// strokeWithCaps draws a line that runs half its width beyond each end, as Matplotlib's plot does.
func strokeWithCaps(canvas raster.Canvas, colour raster.Colour, points ...raster.Point) {
	last := len(points) - 1
	start := raster.Extend(points[1], points[0], strokeWidth/2)
	end := raster.Extend(points[last-1], points[last], strokeWidth/2)
	points[0] = start
	points[last] = end
	canvas.Stroke(strokeWidth, colour, points...)
}
