package portraits

import (
	"image"
	"math"
	"slices"

	"golang.org/x/image/vector"

	"cfrlab/lib/picture"
)

// side is the width and the height of a picture, in pixels.
const side = 64

// point is a position in pixels: x from the face's midline, and y down from the top of the picture.
type point struct{ x, y float64 }

func midpoint(a, b point) point { return point{(a.x + b.x) / 2, (a.y + b.y) / 2} }

// outline is the control points of a smooth closed curve, a quadratic B-spline. The curve passes through the
// midpoint of each two neighbours, so a point that is listed twice is a corner.
type outline []point

// mirrored returns the outline on the other side of the midline.
func (o outline) mirrored() outline {
	other := make(outline, len(o))
	for k, p := range o {
		other[k] = point{-p.x, p.y}
	}
	return other
}

// lowered returns the outline some pixels further down.
func (o outline) lowered(pixels float64) outline {
	other := make(outline, len(o))
	for k, p := range o {
		other[k] = point{p.x, p.y + pixels}
	}
	return other
}

// symmetric completes the right half of an outline with its mirror image.
func symmetric(right ...point) outline {
	left := outline(right).mirrored()
	slices.Reverse(left)
	return slices.Concat(right, left)
}

// ellipse has eight control points, which keep it within 1% of a true ellipse.
func ellipse(centre point, rx, ry float64) outline {
	const t = math.Sqrt2 - 1 // tan(π/8)
	o := outline{{1, t}, {t, 1}, {-t, 1}, {-1, t}, {-1, -t}, {-t, -1}, {t, -1}, {1, -t}}
	for k, p := range o {
		o[k] = point{centre.x + rx*p.x, centre.y + ry*p.y}
	}
	return o
}

// lens is the shape between two arcs from one corner to another. The middle of the upper arc lies top pixels
// below the line between the corners, and that of the lower one bottom pixels. Either may be negative.
func lens(from, to point, top, bottom float64) outline {
	along := func(share, drop float64) point {
		return point{from.x + share*(to.x-from.x), from.y + share*(to.y-from.y) + drop}
	}
	const near, far = 0.2, 0.8
	return outline{from, from, along(near, top), along(far, top), to, to, along(far, bottom), along(near, bottom)}
}

// arc is a line with pointed ends, whose middle sags by some pixels.
func arc(from, to point, sag, width float64) outline {
	return lens(from, to, sag-width/2, sag+width/2)
}

// ring is the band of the given width around an outline's centre, just outside the outline.
func ring(inner outline, centre point, width float64) outline {
	outer := make(outline, len(inner))
	for k, p := range inner {
		grown := 1 + width/math.Hypot(p.x-centre.x, p.y-centre.y)
		outer[k] = point{centre.x + grown*(p.x-centre.x), centre.y + grown*(p.y-centre.y)}
	}
	// The inner curve runs the other way, which leaves a hole. The two are joined by a cut of no width.
	reversed := slices.Clone(inner)
	slices.Reverse(reversed)
	return slices.Concat(opened(outer), opened(reversed))
}

// opened returns the same curve, starting and ending at a corner.
func opened(o outline) outline {
	start := midpoint(o[len(o)-1], o[0])
	return slices.Concat(outline{start, start}, o, outline{start, start})
}

// colour has levels from 0 to 255, and an opacity from 0 to 1.
type colour struct{ r, g, b, opacity float64 }

func rgb(r, g, b float64) colour { return colour{r: r, g: g, b: b, opacity: 1} }

// towards moves a colour a share of the way to another.
func (c colour) towards(other colour, share float64) colour {
	return rgb(c.r+share*(other.r-c.r), c.g+share*(other.g-c.g), c.b+share*(other.b-c.b))
}

// faded returns the colour at another opacity.
func (c colour) faded(opacity float64) colour {
	c.opacity = opacity
	return c
}

// pen fills outlines in a picture, with antialiasing.
type pen struct {
	picture *picture.Image
	// The midline passes through pivot, and leans by the angle with this sine and cosine.
	pivot    point
	sin, cos float64

	rasterizer vector.Rasterizer
	coverage   [side * side]uint8
}

// newPen returns a pen for a head that is shifted by some pixels, and tilted by some radians.
func newPen(backdrop colour, shift, tilt float64) *pen {
	p := &pen{picture: picture.New(side, side), pivot: point{side/2 + shift, side / 2}}
	p.sin, p.cos = math.Sincos(tilt)
	for pixel := range slices.Chunk(p.picture.Pix, 3) {
		blend(pixel, backdrop, 1)
	}
	return p
}

// fillBoth fills an outline and its mirror image.
func (p *pen) fillBoth(c colour, o outline) {
	p.fill(c, o)
	p.fill(c, o.mirrored())
}

func (p *pen) fill(c colour, o outline) {
	placed, box := p.place(o)
	if box.Empty() {
		return
	}
	inBox := func(q point) (x, y float32) {
		return float32(q.x - float64(box.Min.X)), float32(q.y - float64(box.Min.Y))
	}
	p.rasterizer.Reset(box.Dx(), box.Dy())
	p.rasterizer.MoveTo(inBox(midpoint(placed[len(placed)-1], placed[0])))
	for k, control := range placed {
		controlX, controlY := inBox(control)
		endX, endY := inBox(midpoint(control, placed[(k+1)%len(placed)]))
		p.rasterizer.QuadTo(controlX, controlY, endX, endY)
	}
	mask := image.Alpha{Pix: p.coverage[:box.Dx()*box.Dy()], Stride: box.Dx(), Rect: p.rasterizer.Bounds()}
	clear(mask.Pix)
	p.rasterizer.Draw(&mask, mask.Rect, image.Opaque, image.Point{})
	for y := range box.Dy() {
		row := p.picture.Pix[3*((box.Min.Y+y)*side+box.Min.X):]
		for x, coverage := range mask.Pix[y*mask.Stride:][:mask.Stride] {
			if coverage > 0 {
				blend(row[3*x:], c, c.opacity*float64(coverage)/math.MaxUint8)
			}
		}
	}
}

// place returns an outline in the picture's own coordinates, and the pixels that it may cover.
func (p *pen) place(o outline) (placed outline, box image.Rectangle) {
	placed = make(outline, len(o))
	for k, q := range o {
		down := q.y - p.pivot.y
		placed[k] = point{p.pivot.x + q.x*p.cos - down*p.sin, p.pivot.y + q.x*p.sin + down*p.cos}
		x, y := int(placed[k].x), int(placed[k].y)
		box = box.Union(image.Rect(x, y, x+1, y+1))
	}
	return placed, box.Intersect(image.Rect(0, 0, side, side))
}

// blend moves a pixel a share of the way to a colour.
func blend(pixel []uint8, c colour, share float64) {
	mix := func(old uint8, level float64) uint8 { return uint8(float64(old) + share*(level-float64(old)) + 0.5) }
	pixel[0] = mix(pixel[0], c.r)
	pixel[1] = mix(pixel[1], c.g)
	pixel[2] = mix(pixel[2], c.b)
}
