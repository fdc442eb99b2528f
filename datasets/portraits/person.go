package portraits

import (
	"math"
	"math/rand/v2"

	"cfrlab/internal/seed"
)

// person is all that a picture shows beyond its variables. Lengths are in pixels.
type person struct {
	backdrop, clothes, skin, iris colour

	shift, tilt float64 // of the head: to the right, and in radians

	halfWidth float64 // of the face, at the cheeks
	jaw       float64 // its width, as a share of the face's
	chinY     float64
	earSize   float64

	eyeX, eyeY, eyeSize       float64
	browLift, browSlope       float64
	browWidth                 float64
	noseWidth, noseLength     float64
	mouthWidth                float64
	freckles, mole            bool
	moleAt                    point
	glasses                   glassesStyle
	frames                    colour
	collar                    collarStyle
	fringe                    fringeStyle
	longHair                  longHairStyle // shown if gender is female
	parting                   float64       // -1 for the left, and 1 for the right
	hairVolume, hairTint      float64
	beardLength, hairlineDrop float64
}

type glassesStyle int

const (
	noGlasses glassesStyle = iota
	roundGlasses
	squareGlasses
)

type collarStyle int

const (
	roundNeck collarStyle = iota
	vNeck
	shirtCollar
)

type fringeStyle int

const (
	sweptBack fringeStyle = iota
	sideParting
	centreParting
	straightFringe
	curls
)

type longHairStyle int

const (
	bob longHairStyle = iota
	shoulderLength
	bunches
)

var (
	palestSkin, darkestSkin = rgb(255, 224, 200), rgb(134, 88, 62)
	oliveSkin               = rgb(205, 165, 105)

	irises = []colour{rgb(70, 42, 25), rgb(115, 75, 35), rgb(55, 110, 175), rgb(60, 125, 80), rgb(95, 110, 120)}
	frames = []colour{rgb(30, 30, 38), rgb(150, 35, 45), rgb(35, 65, 135)}
)

// newPerson invents the person of the given number. No trait depends on another, or on any variable.
func newPerson(number int) person {
	rng := seed.Rand(0, "portraits", "person", number)
	between := func(low, high float64) float64 { return low + (high-low)*rng.Float64() }
	return person{
		backdrop: hue(rng.Float64()).towards(white, between(0.55, 0.85)).towards(black, between(0.02, 0.16)),
		clothes:  hue(rng.Float64()).towards(white, between(0.05, 0.35)).towards(black, between(0.15, 0.6)),
		skin:     palestSkin.towards(darkestSkin, rng.Float64()).towards(oliveSkin, between(0, 0.2)),
		iris:     oneOf(rng, irises...),

		shift: between(-1, 1),
		tilt:  between(-0.06, 0.06),

		halfWidth: between(14.5, 18),
		jaw:       between(0.72, 0.95),
		chinY:     between(52.5, 56),
		earSize:   between(2.6, 4.2),

		eyeX:       between(6.3, 7.9),
		eyeY:       between(30, 32),
		eyeSize:    between(3.3, 4.2),
		browLift:   between(4.4, 5.8),
		browSlope:  between(-0.8, 1.2),
		browWidth:  between(1.1, 1.9),
		noseWidth:  between(2, 3.8),
		noseLength: between(6.5, 8.5),
		mouthWidth: between(4.6, 6.4),
		freckles:   rng.IntN(5) == 0,
		mole:       rng.IntN(3) == 0,
		moleAt:     point{oneOf(rng, -1.0, 1.0) * between(7, 11), between(37, 40)},
		glasses:    oneOf(rng, noGlasses, noGlasses, noGlasses, noGlasses, noGlasses, roundGlasses, squareGlasses),
		frames:     oneOf(rng, frames...),
		collar:     oneOf(rng, roundNeck, vNeck, shirtCollar),

		fringe:       oneOf(rng, sweptBack, sideParting, centreParting, straightFringe, curls),
		longHair:     oneOf(rng, bob, shoulderLength, bunches),
		parting:      oneOf(rng, -1.0, 1.0),
		hairVolume:   between(1.5, 4),
		hairTint:     rng.Float64(),
		beardLength:  between(1, 5),
		hairlineDrop: between(-1, 1.5),
	}
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// hue is a bright colour, some share of the way round the colour wheel from red.
func hue(turn float64) colour {
	level := func(peak float64) float64 { return 255 * (1 + math.Cos(2*math.Pi*(turn-peak))) / 2 }
	return rgb(level(0), level(1.0/3), level(2.0/3))
}
