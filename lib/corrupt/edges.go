package corrupt

// Two of OpenCV's operations, which spatter needs: Canny's edge detector, and the distance transform.

import (
	"math"
	"slices"
)

var (
	sobelX = filter3x3([3][3]float32{
		{-1, 0, 1},
		{-2, 0, 2},
		{-1, 0, 1},
	})
	sobelY = filter3x3([3][3]float32{
		{-1, -2, -1},
		{0, 0, 0},
		{1, 2, 1},
	})
)

// A pixel is an edge if its gradient is a local maximum above strongEdge, or is one above weakEdge that is
// connected to an edge.
const (
	weakEdge   = 50
	strongEdge = 150
)

// The slopes halfway between an axis and a diagonal: tan 22.5° and tan 67.5°.
const (
	shallowSlope = math.Sqrt2 - 1
	steepSlope   = math.Sqrt2 + 1
)

func abs(value float32) float32 { return max(value, -value) }

// cannyEdges returns the indices of the edge pixels in a plane of one channel.
func (w *work) cannyEdges(p plane) []int {
	gx := w.filter(p, sobelX, clamp).values
	gy := w.filter(p, sobelY, clamp).values
	inside := func(y, x int) bool { return uint(y) < uint(p.height) && uint(x) < uint(p.width) }
	magnitudeAt := func(y, x int) float32 {
		if !inside(y, x) {
			return 0
		}
		return abs(gx[y*p.width+x]) + abs(gy[y*p.width+x])
	}

	var edges []int
	weak := make([]bool, len(p.values))
	for i := range weak {
		across, down := abs(gx[i]), abs(gy[i])
		magnitude := across + down
		if magnitude <= weakEdge {
			continue
		}
		// Along an axis, a pixel wins a tie with the next one. Magnitudes are whole numbers, so 0.5 does that.
		var gradient axis
		tieBreak := float32(0)
		switch {
		case down < shallowSlope*across:
			gradient, tieBreak = horizontal, 0.5
		case down > steepSlope*across:
			gradient, tieBreak = vertical, 0.5
		case gx[i]*gy[i] < 0:
			gradient = axis{dy: 1, dx: -1}
		default:
			gradient = axis{dy: 1, dx: 1}
		}
		y, x := i/p.width, i%p.width
		isMaximum := magnitude > magnitudeAt(y-gradient.dy, x-gradient.dx) &&
			magnitude+tieBreak > magnitudeAt(y+gradient.dy, x+gradient.dx)
		if isMaximum && magnitude > strongEdge {
			edges = append(edges, i)
		} else if isMaximum {
			weak[i] = true
		}
	}

	for k := 0; k < len(edges); k++ { // the list grows as weak pixels join it
		edgeY, edgeX := edges[k]/p.width, edges[k]%p.width
		for y := edgeY - 1; y <= edgeY+1; y++ {
			for x := edgeX - 1; x <= edgeX+1; x++ {
				if inside(y, x) && weak[y*p.width+x] {
					weak[y*p.width+x] = false
					edges = append(edges, y*p.width+x)
				}
			}
		}
	}
	return edges
}

// The lengths that OpenCV gives to the steps of a path, and the distance at which spatter stops counting.
const (
	diagonalStep = 1.4
	knightsMove  = 2.1969
	maxDistance  = 20
)

// chamferSteps lead to a pixel from those before it. The weight of each is its length.
var chamferSteps = []tap{
	{dy: 0, dx: 1, weight: 1},
	{dy: 1, dx: 0, weight: 1},
	{dy: 1, dx: 1, weight: diagonalStep},
	{dy: 1, dx: -1, weight: diagonalStep},
	{dy: 1, dx: 2, weight: knightsMove},
	{dy: 1, dx: -2, weight: knightsMove},
	{dy: 2, dx: 1, weight: knightsMove},
	{dy: 2, dx: -1, weight: knightsMove},
}

// chamferDistances returns the length of the shortest path from each pixel to one of the targets.
func (w *work) chamferDistances(targets []int, width, height int) plane {
	p := w.plane(width, height, 1)
	distances := p.values
	for i := range distances {
		distances[i] = maxDistance
	}
	for _, i := range targets {
		distances[i] = 0
	}
	for range 2 { // the second sweep goes backwards, because the plane has been turned by 180°
		for y := range height {
			for x := range width {
				shortest := distances[y*width+x]
				for _, step := range chamferSteps {
					if y < step.dy || uint(x-step.dx) >= uint(width) {
						continue
					}
					if length := distances[(y-step.dy)*width+x-step.dx] + step.weight; length < shortest {
						shortest = length
					}
				}
				distances[y*width+x] = shortest
			}
		}
		slices.Reverse(distances)
	}
	return p
}
