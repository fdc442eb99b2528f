// Package raster draws the anti-aliased shapes of the rendered data sets.
//
// A shape is given by its span: where it starts and ends on each horizontal line. A pixel becomes
// old + coverage·(colour − old), where coverage is the share of its area that lies in the shape.
// Start with [Canvas]; its method fill does all the drawing.
package raster

import (
	"image"
	"math"

	"cfrlab/lib/picture"
)

// Colour is R, G, B.
type Colour [3]uint8

// Point is a position in pixels, from the top left corner.
type Point struct{ X, Y float64 }

// Canvas is an image and the part of it that may be drawn on.
type Canvas struct {
	*picture.Image
	Clip image.Rectangle
}

// Ellipse fills an ellipse whose axes are horizontal and vertical.
func (c Canvas) Ellipse(centre Point, rx, ry float64, colour Colour) {
	c.fill(centre.Y-ry, centre.Y+ry, colour, func(y float64) (left, right float64) {
		t := (y - centre.Y) / ry
		half := rx * math.Sqrt(max(0, 1-t*t))
		return centre.X - half, centre.X + half
	})
}

// Stroke draws lines through the points, with flat ends. No horizontal line may cross the stroke twice.
func (c Canvas) Stroke(width float64, colour Colour, points ...Point) {
	var rectangles [][]Point
	for k, end := range points[1:] {
		start := points[k]
		length := math.Hypot(end.X-start.X, end.Y-start.Y)
		if !(length > 0) {
			continue
		}
		// (dx, dy) is half the width, at a right angle to the line.
		dx := (end.Y - start.Y) / length * width / 2
		dy := (start.X - end.X) / length * width / 2
		rectangles = append(rectangles, []Point{
			{X: start.X + dx, Y: start.Y + dy},
			{X: end.X + dx, Y: end.Y + dy},
			{X: end.X - dx, Y: end.Y - dy},
			{X: start.X - dx, Y: start.Y - dy},
		})
	}
	c.polygons(colour, rectangles...)
}

// Extend returns the point at a distance beyond the end of a line, which comes from the point before.
func Extend(before, end Point, distance float64) Point {
	const leastLength = 1e-300 // so that a line of no length stays where it is
	share := distance / max(math.Hypot(end.X-before.X, end.Y-before.Y), leastLength)
	return Point{X: end.X + share*(end.X-before.X), Y: end.Y + share*(end.Y-before.Y)}
}

// Snap moves a point to the nearest corner of a pixel, plus an offset.
// Matplotlib does so with the ends of horizontal and vertical lines, to keep them sharp.
func (p Point) Snap(offset float64) Point {
	return Point{X: math.Floor(p.X+0.5) + offset, Y: math.Floor(p.Y+0.5) + offset}
}

// Box fills a rectangle whose sides are horizontal and vertical.
func (c Canvas) Box(topLeft, bottomRight Point, colour Colour) {
	topRight := Point{X: bottomRight.X, Y: topLeft.Y}
	bottomLeft := Point{X: topLeft.X, Y: bottomRight.Y}
	c.polygons(colour, []Point{topLeft, topRight, bottomRight, bottomLeft})
}

// polygons fills each horizontal line from the leftmost to the rightmost side that it crosses.
func (c Canvas) polygons(colour Colour, all ...[]Point) {
	top, bottom := math.Inf(1), math.Inf(-1)
	for _, corners := range all {
		for _, p := range corners {
			top = min(top, p.Y)
			bottom = max(bottom, p.Y)
		}
	}
	c.fill(top, bottom, colour, func(y float64) (left, right float64) {
		left, right = math.Inf(1), math.Inf(-1)
		for _, corners := range all {
			p := corners[len(corners)-1]
			for _, q := range corners {
				if crosses := (p.Y <= y) != (q.Y <= y); crosses {
					x := p.X + (y-p.Y)/(q.Y-p.Y)*(q.X-p.X)
					left = min(left, x)
					right = max(right, x)
				}
				p = q
			}
		}
		return left, right
	})
}

// scanLines is the number of horizontal lines on which each row of pixels is sampled.
const scanLines = 8

// fill blends colour into the pixels of a shape, which lies between top and bottom.
// Coverage is exact along each scan line.
func (c Canvas) fill(top, bottom float64, colour Colour, span func(y float64) (left, right float64)) {
	top = max(top, float64(c.Clip.Min.Y))
	bottom = min(bottom, float64(c.Clip.Max.Y))
	if !(top < bottom) { // also if either is NaN
		return
	}
	// changes[x] is the coverage of pixel x less that of pixel x-1, so a span of any width takes two updates.
	changes := make([]float64, c.W+2)
	addEdge := func(x, change float64) {
		column := int(x)
		changes[column] += change * (float64(column+1) - x)
		changes[column+1] += change * (x - float64(column))
	}
	for row := int(top); float64(row) < bottom; row++ {
		first, last := c.W, -1 // the columns that the shape touches
		for k := range scanLines {
			left, right := span(float64(row) + (float64(k)+0.5)/scanLines)
			left = max(left, float64(c.Clip.Min.X))
			right = min(right, float64(c.Clip.Max.X))
			if left < right {
				addEdge(left, 1.0/scanLines)
				addEdge(right, -1.0/scanLines)
				first = min(first, int(left))
				last = max(last, int(right))
			}
		}
		coverage := 0.0
		for x := first; x <= min(last, c.Clip.Max.X-1); x++ {
			coverage += changes[x]
			pixel := c.Pix[3*(row*c.W+x):][:3]
			for k, old := range pixel {
				pixel[k] = uint8(float64(old) + coverage*(float64(colour[k])-float64(old)) + 0.5)
			}
		}
		clear(changes)
	}
}
