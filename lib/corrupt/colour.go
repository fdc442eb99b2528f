package corrupt

import "cfrlab/lib/picture"

// brightnessIncreases is in shares of white.
var brightnessIncreases = [Severities]float32{0.1, 0.2, 0.3, 0.4, 0.5}

// brightness raises the value of HSV, which scales a pixel's three channels alike.
func brightness(_ *work, m *picture.Image, severity int) *picture.Image {
	increase := 255 * brightnessIncreases[severity-1]
	fromBlack := truncate(increase)
	out := picture.New(m.W, m.H)
	for i := range m.W * m.H {
		from, to := pixel(m.Pix, i), pixel(out.Pix, i)
		value := float32(max(from[0], from[1], from[2]))
		if value == 0 {
			*to = [3]uint8{fromBlack, fromBlack, fromBlack}
			continue
		}
		scale := min(value+increase, 255) / value
		for k := range from {
			to[k] = truncate(float32(from[k]) * scale)
		}
	}
	return out
}

// saturateSettings turns a saturation S into factor·S + offset.
var saturateSettings = [Severities]struct{ factor, offset float32 }{
	{factor: 0.3},
	{factor: 0.1},
	{factor: 2},
	{factor: 5, offset: 0.1},
	{factor: 20, offset: 0.2},
}

// saturate changes the saturation of HSV, which scales each channel's distance below the largest.
func saturate(_ *work, m *picture.Image, severity int) *picture.Image {
	setting := saturateSettings[severity-1]
	out := picture.New(m.W, m.H)
	for i := 0; i < len(m.Pix); i += 3 {
		from, to := m.Pix[i:i+3], out.Pix[i:i+3]
		value := float32(max(from[0], from[1], from[2]))
		chroma := value - float32(min(from[0], from[1], from[2]))
		newChroma := min(setting.factor*chroma+setting.offset*value, value)
		if chroma == 0 { // HSV gives grey the hue of red
			lowest := truncate(value - newChroma)
			copy(to, []uint8{from[0], lowest, lowest})
			continue
		}
		for k, level := range from {
			to[k] = truncate(value - (value-float32(level))*newChroma/chroma)
		}
	}
	return out
}

var contrastFactors = [Severities]float32{0.4, 0.3, 0.2, 0.1, 0.05}

// contrast scales each sample's distance from the mean of its channel.
func contrast(_ *work, m *picture.Image, severity int) *picture.Image {
	factor := contrastFactors[severity-1]
	out := picture.New(m.W, m.H)
	for channel := range 3 {
		sum := 0
		for i := channel; i < len(m.Pix); i += 3 {
			sum += int(m.Pix[i])
		}
		mean := float32(float64(sum) / float64(m.W*m.H))
		var table [256]uint8
		for level := range table {
			table[level] = truncate((float32(level)-mean)*factor + mean)
		}
		for i := channel; i < len(m.Pix); i += 3 {
			out.Pix[i] = table[m.Pix[i]]
		}
	}
	return out
}
