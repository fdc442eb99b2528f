package chart

import (
	"fmt"
	"math"
	"slices"

	"cfrlab/internal/names"
	"cfrlab/lib/dataset"
)

// theme is the colours of all that is not data.
type theme struct {
	Text       string `json:"text"`
	Background string `json:"background"`
	Gridline   string `json:"gridline"`
	Axis       string `json:"axis"`
}

var (
	lightTheme = theme{Text: "#24292f", Background: "#ffffff", Gridline: "#e3e6ea", Axis: grey}
	darkTheme  = theme{Text: "#e2e5e9", Background: "#111111", Gridline: "#363b42", Axis: grey}
)

const (
	grey      = "#8c959f"
	vermilion = "#d55e00"
)

// variablePalette starts with six colours of Okabe and Ito, which colour-blind readers can tell apart.
var variablePalette = []string{
	"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", vermilion, grey, "#b8a900", "#6f4c9b", "#7a4b2a",
}

// seriesPalette is for everything but variables, so that nothing else is taken for one. The colours are
// Paul Tol's, also for colour-blind readers, without those that fade on white or on black.
var seriesPalette = []string{
	"#7b6fd0", "#44aa99", "#cc6677", "#999933", "#aa4499", "#6699cc", "#997700", grey, "#117733", "#ee8866",
}

// modelsByColour lists the built-in models in the order of seriesPalette.
var modelsByColour = []string{
	"scmvae", "causalvae", "dear", "causaldiffae", "diffae",
	"bigan", "supervised-vae", "vae", "supervised-bigan", "supervised-diffae",
}

// Colour returns the colour of a data set's i-th variable, which it has in every chart.
func Colour(i int) string { return pick(variablePalette, i) }

// VariableColour is [Colour] for a variable's name. It is "" if the data set has no such variable.
func VariableColour(data dataset.Set, variable string) string {
	i, err := names.Find("variable", variable, data.Info().Names())
	if err != nil {
		return ""
	}
	return Colour(i)
}

// ModelColour returns the colour that a built-in model has in every chart, and "" for any other.
func ModelColour(model string) string {
	if i := slices.Index(modelsByColour, model); i >= 0 {
		return seriesPalette[i]
	}
	return ""
}

// pick returns a palette's i-th colour. Past the palette's end it steps round the colour wheel by the
// golden angle, which keeps neighbours far apart.
func pick(palette []string, i int) string {
	if i >= 0 && i < len(palette) {
		return palette[i]
	}
	const midLevel, swing = 140, 85
	hue := float64(i) * math.Pi * (3 - math.Sqrt(5))
	colour := "#"
	for channel := range 3 {
		level := midLevel + swing*math.Cos(hue+float64(channel)*2*math.Pi/3)
		colour += fmt.Sprintf("%02x", int(level))
	}
	return colour
}

// seriesColours gives each series its own colour or, if it has none, the first that no other series has.
func seriesColours(all []Series) []string {
	colours := make([]string, len(all))
	for k, s := range all {
		colours[k] = s.Colour
	}
	next := 0
	for k := range colours {
		if colours[k] != "" {
			continue
		}
		for next < len(seriesPalette) && slices.Contains(colours, seriesPalette[next]) {
			next++
		}
		colours[k] = pick(seriesPalette, next)
		next++
	}
	return colours
}

// ramp is a colour scale through evenly spaced stops, each written 0xRRGGBB.
type ramp []uint32

var (
	sequential = ramp{0xfdf3c8, 0xb5dfb0, 0x55b8bd, 0x2779b0, 0x2b3990}
	// diverging has grey in the middle, which stays visible on white and on black.
	diverging = ramp{0xc24e00, 0xeba05f, 0xb9c0c8, 0x58a5d8, 0x0b5cad}
	// paleDiverging is light throughout, so that dark text can be read on it.
	paleDiverging = ramp{0xeb9549, 0xf1f3f5, 0x62aee0}
)

// signedShare places a value on a diverging ramp, which runs from -largest to largest.
func signedShare(value, largest float64) float64 {
	if largest == 0 {
		return 0.5
	}
	return 0.5 + value/largest/2
}

// at returns the colour that lies a share of the way along the ramp, from 0 to 1.
func (r ramp) at(share float64) string {
	position := min(max(share, 0), 1) * float64(len(r)-1)
	stop := min(int(position), len(r)-2)
	fraction := position - float64(stop)
	colour := "#"
	for shift := 16; shift >= 0; shift -= 8 {
		from := float64(r[stop] >> shift & 0xff)
		to := float64(r[stop+1] >> shift & 0xff)
		colour += fmt.Sprintf("%02x", int(math.Round(from+fraction*(to-from))))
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
