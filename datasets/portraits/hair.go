package portraits

import (
	"math"
	"slices"
)

// hairShades has the two ends of each hair colour's range, in the order of the variable's words.
var hairShades = [][2]colour{
	{rgb(22, 22, 30), rgb(42, 34, 34)},
	{rgb(96, 54, 26), rgb(122, 62, 28)},
	{rgb(226, 182, 84), rgb(244, 212, 120)},
	{rgb(172, 174, 180), rgb(212, 212, 216)},
}

// hairColour is a person's own shade of a colour. tint is from 0 to 1.
func hairColour(value int, tint float64) colour {
	return hairShades[value][0].towards(hairShades[value][1], tint)
}

// fillHair fills an outline with hair, over a shadow that sets it off from skin of a like colour.
func (p *portrait) fillHair(o outline) {
	p.fill(ink.faded(0.35), o.lowered(1))
	p.fill(p.hair, o)
}

// drawBackHair draws the hair that lies behind the head and the shoulders.
func (p *portrait) drawBackHair() {
	behind := p.hair.towards(ink, 0.2)
	edge := p.halfWidth + p.hairVolume
	if p.bald { // a fringe is left above the ears, so that the hair's colour still shows
		p.fillBoth(behind, ellipse(point{p.halfWidth, p.eyeY - 4}, 3.6, 7.5))
		return
	}
	if p.male {
		return
	}
	crown := []point{{0.55 * edge, crownY - p.hairVolume}, {edge + 1, crownY + 8}}
	switch p.longHair {
	case bob:
		p.fill(behind, symmetric(append(crown, point{edge + 4, 44}, point{edge + 1, 51}, point{4, 51})...))
	case shoulderLength:
		p.fill(behind, symmetric(append(crown, point{edge + 2, 42}, point{edge + 5, 62}, point{8, 66})...))
	case bunches:
		tie, tip := point{edge - 2, 19}, point{edge + 1, 54}
		p.fillBoth(behind, outline{tie, {edge + 6, 22}, {edge + 8, 42}, tip, tip, {edge - 1, 42}, {edge - 6, 32}})
	}
}

// drawFrontHair draws the hair that covers the skull, down to the hairline.
func (p *portrait) drawFrontHair() {
	if p.bald {
		p.fillBoth(p.hair, ellipse(point{p.halfWidth + 0.4, p.eyeY - 5}, 2, 5.5))
		p.fill(white.faded(0.3), ellipse(point{-4, crownY + 4.5}, 4.5, 2))
		return
	}
	edge, top := p.halfWidth+p.hairVolume, crownY-p.hairVolume
	temple := point{p.halfWidth - 0.6, p.eyeY + 1}
	// The outline runs from the left temple over the crown to the right one, and back along the hairline.
	crown := symmetric(
		point{0.55 * edge, top}, point{edge + 0.5, crownY + 8}, point{edge - 1, p.eyeY - 3}, temple, temple,
	)
	half := len(crown) / 2
	mass := slices.Concat(crown[:half], p.hairline(), crown[half:])
	if p.parting < 0 {
		mass = mass.mirrored()
	}
	p.fillHair(mass)
	if p.fringe == curls {
		p.drawCurls()
		return
	}
	p.fill(white.faded(0.16), arc(point{-0.7 * edge, top + 7}, point{0.3 * edge, top + 2.5}, -1.6, 1.8))
}

// hairline runs across the forehead, from the right to the left.
func (p *portrait) hairline() outline {
	w, y := p.halfWidth, 17+p.hairlineDrop
	switch p.fringe {
	case sideParting:
		parting := point{0.45 * w, y - 3}
		return outline{{w - 1.5, y + 4}, parting, parting, {0, y + 3}, {-w + 2, y + 5}}
	case centreParting:
		parting := point{0, y - 4}
		return outline{{w - 1.5, y + 6}, {0.35 * w, y + 2}, parting, parting, {-0.35 * w, y + 2}, {-w + 1.5, y + 6}}
	case straightFringe:
		right, left := point{w - 2, y + 4}, point{-w + 2, y + 4}
		return outline{right, right, {0, y + 2.5}, left, left}
	}
	return outline{{w - 1.5, y + 5}, {w - 3, y - 2}, {0, y - 0.5}, {-w + 3, y - 2}, {-w + 1.5, y + 5}}
}

// drawCurls draws a row of discs over the crown, from one temple to the other.
func (p *portrait) drawCurls() {
	const count, templeY = 10, 24
	radius := 3.2 + p.hairVolume/3
	for k := range count {
		sin, cos := math.Sincos(math.Pi * float64(k) / (count - 1))
		centre := point{(p.halfWidth + 1.5) * cos, templeY - (templeY-crownY+0.5)*sin}
		p.fill(p.hair, ellipse(centre, radius, radius))
		p.fill(white.faded(0.16), arc(point{centre.x - 2, centre.y}, point{centre.x + 2, centre.y - 1}, -1.4, 1))
	}
}

// drawBeard covers the jaw and the upper lip. The mouth is drawn over it.
func (p *portrait) drawBeard() {
	jaw := p.jawline(0.9)
	sideburn := point{p.halfWidth + 0.3, p.eyeY + 1}
	chin := point{jaw[2].x, p.chinY + p.beardLength}
	p.fillHair(symmetric(
		point{2, p.noseY + 0.6},
		point{p.mouthWidth + 1, p.noseY + 1},
		point{p.mouthWidth + 4, p.noseY + 4},
		point{p.halfWidth - 2, p.noseY},
		sideburn, sideburn, jaw[0], jaw[1], chin,
	))
}
