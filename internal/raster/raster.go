// Package raster draws the anti-aliased shapes of the rendered data sets.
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

// Ellipse fills an upright ellipse.
func (c Canvas) Ellipse(centre Point, rx, ry float64, colour Colour) {
	c.fill(centre.Y-ry, centre.Y+ry, colour, func(y float64) (float64, float64) {
		t := (y - centre.Y) / ry
		half := rx * math.Sqrt(max(0, 1-t*t))
		return centre.X - half, centre.X + half
	})
}

// Stroke draws lines through the points, with flat ends. No level line may cross the stroke twice.
func (c Canvas) Stroke(width float64, colour Colour, points ...Point) {
	var pieces [][]Point
	for k, b := range points[1:] {
		a := points[k]
		if length := math.Hypot(b.X-a.X, b.Y-a.Y); length > 0 {
			dx, dy := (b.Y-a.Y)/length*width/2, (a.X-b.X)/length*width/2
			pieces = append(pieces, []Point{{a.X + dx, a.Y + dy}, {b.X + dx, b.Y + dy}, {b.X - dx, b.Y - dy}, {a.X - dx, a.Y - dy}})
		}
	}
	c.polygons(colour, pieces...)
}

// Extend moves the end of a line on by a distance, away from the point before it.
func Extend(before, end Point, by float64) Point {
	share := by / max(math.Hypot(end.X-before.X, end.Y-before.Y), 1e-300)
	return Point{end.X + share*(end.X-before.X), end.Y + share*(end.Y-before.Y)}
}

// Snap moves a vertex to the nearest pixel corner plus an offset, as Matplotlib does for level and upright lines.
func (p Point) Snap(offset float64) Point {
	return Point{math.Floor(p.X+0.5) + offset, math.Floor(p.Y+0.5) + offset}
}

// Box fills an upright rectangle.
func (c Canvas) Box(topLeft, bottomRight Point, colour Colour) {
	c.polygons(colour, []Point{topLeft, {bottomRight.X, topLeft.Y}, bottomRight, {topLeft.X, bottomRight.Y}})
}

// polygons fills each level line from the leftmost to the rightmost side that it crosses.
func (c Canvas) polygons(colour Colour, all ...[]Point) {
	top, bottom := math.Inf(1), math.Inf(-1)
	for _, corners := range all {
		for _, p := range corners {
			top, bottom = min(top, p.Y), max(bottom, p.Y)
		}
	}
	c.fill(top, bottom, colour, func(y float64) (left, right float64) {
		left, right = math.Inf(1), math.Inf(-1)
		for _, corners := range all {
			p := corners[len(corners)-1]
			for _, q := range corners {
				if (p.Y <= y) != (q.Y <= y) {
					x := p.X + (y-p.Y)/(q.Y-p.Y)*(q.X-p.X)
					left, right = min(left, x), max(right, x)
				}
				p = q
			}
		}
		return left, right
	})
}

// fill blends colour by covered area: exact across, and sampled on several lines down each pixel.
func (c Canvas) fill(top, bottom float64, colour Colour, span func(y float64) (left, right float64)) {
	const lines = 8
	top, bottom = max(top, float64(c.Clip.Min.Y)), min(bottom, float64(c.Clip.Max.Y))
	if !(top < bottom) {
		return
	}
	// Coverage is the running sum of steps, so a span costs the same at any width.
	steps := make([]float64, c.W+2)
	step := func(x, by float64) {
		i := int(x)
		steps[i] += by * (float64(i+1) - x)
		steps[i+1] += by * (x - float64(i))
	}
	for row := int(top); float64(row) < bottom; row++ {
		first, last := c.W, -1
		for k := range lines {
			left, right := span(float64(row) + (float64(k)+0.5)/lines)
			left, right = max(left, float64(c.Clip.Min.X)), min(right, float64(c.Clip.Max.X))
			if left < right {
				step(left, 1.0/lines)
				step(right, -1.0/lines)
				first, last = min(first, int(left)), max(last, int(right))
			}
		}
		cover := 0.0
		for x := first; x <= min(last, c.Clip.Max.X-1); x++ {
			cover += steps[x]
			pixel := c.Pix[3*(row*c.W+x):][:3]
			for k, old := range pixel {
				pixel[k] = uint8(float64(old) + cover*(float64(colour[k])-float64(old)) + 0.5)
			}
		}
		clear(steps)
	}
}
