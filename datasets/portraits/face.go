package portraits

import (
	"slices"

	"cfrlab/lib/picture"
)

// The numbers in this file and in hair.go are positions and lengths in pixels, chosen by eye.

const (
	crownY = 9  // the top of the skull
	cheekY = 36 // where the face is widest
)

var (
	black    = rgb(0, 0, 0)
	white    = rgb(255, 255, 255)
	shadow   = rgb(70, 25, 15) // faded over the skin
	ink      = rgb(35, 22, 20)
	blush    = rgb(235, 90, 90)
	lipstick = rgb(200, 45, 70)
	throat   = rgb(75, 18, 25)
	gold     = rgb(250, 205, 70)
)

// portrait is one picture as it is being drawn.
type portrait struct {
	*pen
	person
	male, young, smiling  bool
	mouthOpen, eyesOpen   bool
	bald, bearded         bool
	hair                  colour
	noseY, mouthY, jawEnd float64 // jawEnd is the x of the jaw's corner
}

// draw paints a person from the back to the front.
func draw(who person, x values) *picture.Image {
	p := portrait{
		pen: newPen(who.backdrop, who.shift, who.tilt), person: who,
		male: x.has(gender), young: x.has(age), smiling: x.has(smile),
		mouthOpen: x.has(mouthOpen), eyesOpen: x.has(eyesOpen),
		bald: x.has(bald), bearded: x.has(beard),
		hair:   hairColour(x[hair], who.hairTint),
		noseY:  who.eyeY + who.noseLength,
		jawEnd: who.jaw * who.halfWidth,
	}
	p.mouthY = p.noseY + 0.38*(p.chinY-p.noseY)
	if p.male {
		p.jawEnd += 1.5
	}
	p.drawBackHair()
	p.drawShoulders()
	p.drawEars()
	p.drawHead()
	p.drawMarks()
	if !p.young {
		p.drawWrinkles()
	}
	if p.bearded {
		p.drawBeard()
	}
	p.drawMouth()
	p.drawNose()
	p.drawEyes()
	p.drawBrows()
	p.drawFrontHair()
	p.drawGlasses()
	return p.picture
}

func (p *portrait) drawShoulders() {
	neck, shoulder := 5.5, 23.0 // half widths
	if p.male {
		neck += 2
		shoulder += 5
	}
	p.fill(p.clothes, symmetric(point{neck, 55}, point{shoulder - 2, 58}, point{shoulder + 2, 70}))

	neckline := []point{{neck + 0.5, 62}, {0, 62.5}}
	if p.collar != roundNeck {
		neckline = []point{{0, 65}}
	}
	edge := []point{{neck, 45}, {neck, 45}, {neck, 54}, {neck + 1, 56}}
	p.fill(p.skin.towards(shadow, 0.2), symmetric(slices.Concat(edge, neckline)...))
	if p.collar == shirtCollar {
		top, tip, button := point{neck + 1, 54.5}, point{neck + 2, 63.5}, point{0.5, 62}
		p.fillBoth(p.clothes.towards(white, 0.85), outline{top, top, {neck + 4.5, 57}, tip, tip, button, button})
	}
}

func (p *portrait) drawEars() {
	centre := point{p.halfWidth + 0.4, p.eyeY + 3}
	p.fillBoth(p.skin.towards(shadow, 0.08), ellipse(centre, 0.75*p.earSize, 1.2*p.earSize))
	p.fillBoth(shadow.faded(0.25), ellipse(centre, 0.4*p.earSize, 0.7*p.earSize))
	if !p.male {
		p.fillBoth(gold, ellipse(point{centre.x + 0.5, centre.y + 1.2*p.earSize + 1}, 1.4, 1.7))
	}
}

// jawline is the right half of the lower face, from the cheek to the chin. margin moves it outwards.
func (p *portrait) jawline(margin float64) []point {
	return []point{
		{p.halfWidth + margin, cheekY},
		{p.jawEnd + margin, p.chinY - 7 + margin},
		{0.4*p.jawEnd + margin/2, p.chinY + margin},
	}
}

func (p *portrait) drawHead() {
	head := func(margin float64) outline {
		skull := []point{{0.55 * p.halfWidth, crownY - margin}, {p.halfWidth + margin, crownY + 9}}
		return symmetric(slices.Concat(skull, p.jawline(margin))...)
	}
	p.fill(p.skin.towards(shadow, 0.3), head(0.6))
	p.fill(p.skin, head(0))
}

// drawMarks draws the cheeks' colour, freckles and a mole.
func (p *portrait) drawMarks() {
	cheek := point{p.eyeX + 2.5, p.eyeY + 7.5}
	if p.young {
		p.fillBoth(blush.faded(0.2), ellipse(cheek, 3.6, 2.6))
	}
	if p.freckles {
		for _, offset := range []point{{-3, -2}, {-0.5, -1}, {2, -2}, {-2, 0.6}, {1.2, 1}} {
			p.fillBoth(shadow.faded(0.45), ellipse(point{cheek.x + offset.x, cheek.y + offset.y}, 0.6, 0.6))
		}
	}
	if p.mole {
		p.fill(shadow.faded(0.85), ellipse(p.moleAt, 0.9, 0.9))
	}
}

// drawWrinkles draws lines on the forehead, under the eyes and beside the mouth.
func (p *portrait) drawWrinkles() {
	line := shadow.faded(0.5)
	for _, y := range []float64{p.eyeY - 8.5, p.eyeY - 11} {
		p.fill(line, arc(point{-8.5, y}, point{8.5, y}, -0.7, 0.9))
	}
	inner, outer := point{p.eyeX - 3, p.eyeY + 3.2}, point{p.eyeX + 4.6, p.eyeY + 2.8}
	p.fillBoth(line, arc(inner, outer, 1.7, 1))

	nostril, jowl := point{p.noseWidth + 1.2, p.noseY - 0.8}, point{p.mouthWidth + 3.4, p.mouthY + 3.5}
	p.fillBoth(line, arc(nostril, jowl, -2, 2))
}

func (p *portrait) drawMouth() {
	half, cornerY, sag := p.mouthWidth, p.mouthY+0.6, -0.5
	if p.smiling {
		half, cornerY, sag = p.mouthWidth+1.6, p.mouthY-1.6, 2.6
	}
	// top and bottom are the edges of the gap between the lips, below the corners.
	top, bottom := sag-0.45, sag+0.45
	switch {
	case p.mouthOpen && p.smiling:
		top, bottom = 0.7, 5.6
	case p.mouthOpen:
		half -= 0.8
		top, bottom = -2, 2.6
	}
	lips, thickness := p.skin.towards(lipstick, 0.25).towards(shadow, 0.12), 1.0
	if !p.male {
		lips, thickness = p.skin.towards(lipstick, 0.65), 1.4
	}
	p.fill(lips, lens(point{-half - 0.6, cornerY}, point{half + 0.6, cornerY}, top-thickness, bottom+1.3*thickness))
	p.fill(throat, lens(point{-half, cornerY}, point{half, cornerY}, top, bottom))
	if p.mouthOpen {
		p.fill(white, lens(point{-half + 1, cornerY + top/2}, point{half - 1, cornerY + top/2}, top/2, top/2+1.7))
	}
}

func (p *portrait) drawNose() {
	bridge := symmetric(point{0.8, p.eyeY + 1}, point{1.4, p.noseY - 3}, point{p.noseWidth + 0.8, p.noseY})
	p.fill(shadow.faded(0.12), bridge)
	p.fill(shadow.faded(0.6), arc(point{-p.noseWidth, p.noseY - 0.7}, point{p.noseWidth, p.noseY - 0.7}, 1, 1.2))
}

func (p *portrait) drawEyes() {
	inner, outer := point{p.eyeX - p.eyeSize, p.eyeY + 0.2}, point{p.eyeX + p.eyeSize, p.eyeY}
	height := 0.62 * p.eyeSize
	lidSag, lidWidth := 1.2, 1.3
	if p.eyesOpen {
		lidSag, lidWidth = -height, 1
		centre := point{p.eyeX, p.eyeY - 0.1}
		p.fillBoth(white, lens(inner, outer, -height, 0.9*height))
		p.fillBoth(p.iris, ellipse(centre, 0.85*height, 0.9*height))
		p.fillBoth(ink, ellipse(centre, 0.45*height, 0.45*height))
	}
	if !p.male { // lashes
		lidWidth += 0.5
		p.fillBoth(ink, arc(point{outer.x - 1.5, outer.y + lidSag/3}, point{outer.x + 1.8, outer.y - 1.4}, 0.3, 1.1))
	}
	p.fillBoth(ink, arc(inner, outer, lidSag, lidWidth))
}

func (p *portrait) drawBrows() {
	y := p.eyeY - p.browLift
	sag, width := -1.1, p.browWidth
	if p.male {
		sag, width = -0.5, p.browWidth+0.9
	}
	inner, outer := point{p.eyeX - 4.2, y}, point{p.eyeX + 4.6, y + p.browSlope}
	p.fillBoth(p.hair.towards(ink, 0.3), arc(inner, outer, sag, width))
}

func (p *portrait) drawGlasses() {
	if p.glasses == noGlasses {
		return
	}
	centre := point{p.eyeX, p.eyeY + 0.2}
	half := p.eyeX - 2
	glass := ellipse(centre, half, 0.9*half)
	if p.glasses == squareGlasses {
		left, right, top, bottom := centre.x-half, centre.x+half, centre.y-3.5, centre.y+3.8
		glass = outline{
			{right, bottom - 3}, {right, bottom}, {right - 3, bottom}, {left + 3, bottom}, {left, bottom},
			{left, bottom - 3}, {left, top + 2}, {left, top}, {left + 2, top}, {right - 2, top}, {right, top},
			{right, top + 2},
		}
	}
	p.fillBoth(p.frames, ring(glass, centre, 1))
	p.fill(p.frames, arc(point{-2.2, p.eyeY - 0.5}, point{2.2, p.eyeY - 0.5}, -0.5, 1.2))
	p.fillBoth(p.frames, arc(point{centre.x + half, p.eyeY - 0.5}, point{p.halfWidth + 1.5, p.eyeY - 1}, 0, 1.2))
}
