package chart

import (
	"fmt"
	"math"
	"slices"
)

// Colour returns the colour of a data set's i-th variable, which it has in every chart. The first seven are from the palette of
// Okabe and Ito, which colour-blind readers can tell apart.
func Colour(i int) string {
	palette := [...]string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c959f", "#b8a900", "#6f4c9b", "#7a4b2a"}
	return palette[i%len(palette)]
}

// seriesColour is for all that is no variable, so that nothing is taken for one. These are
// Paul Tol's, also for colour-blind readers, less those that fade on white or on black.
func seriesColour(i int) string {
	palette := [...]string{"#7b6fd0", "#44aa99", "#cc6677", "#999933", "#aa4499", "#6699cc", "#997700", "#8c959f", "#117733", "#ee8866"}
	return palette[i%len(palette)]
}

// ModelColour returns the colour that a built-in model has in every chart, and "" for any other.
func ModelColour(model string) string {
	order := []string{"scmvae", "causalvae", "dear", "causaldiffae", "diffae", "bigan", "supervised-vae", "vae", "supervised-bigan", "supervised-diffae"}
	if i := slices.Index(order, model); i >= 0 {
		return seriesColour(i)
	}
	return ""
}

// ramp is a colour scale through evenly spaced stops.
type ramp []uint32

var (
	sequential = ramp{0xfdf3c8, 0xb5dfb0, 0x55b8bd, 0x2779b0, 0x2b3990}
	// diverging has 0 in the middle, which stays visible on white and on black.
	diverging = ramp{0xc24e00, 0xeba05f, 0xb9c0c8, 0x58a5d8, 0x0b5cad}
	// signed is pale throughout, so that dark text can stand on it.
	signed = ramp{0xeb9549, 0xf1f3f5, 0x62aee0}
)

// at returns the colour at t, from 0 to 1.
func (r ramp) at(t float64) string {
	t = min(max(t, 0), 1) * float64(len(r)-1)
	i := min(int(t), len(r)-2)
	colour := "#"
	for shift := 16; shift >= 0; shift -= 8 {
		a, b := float64(r[i]>>shift&255), float64(r[i+1]>>shift&255)
		colour += fmt.Sprintf("%02x", int(math.Round(a+(t-float64(i))*(b-a))))
	}
	return colour
}

func (r ramp) stops() []string {
	stops := make([]string, len(r))
	for i, stop := range r {
		stops[i] = fmt.Sprintf("#%06x", stop)
	}
	return stops
}
