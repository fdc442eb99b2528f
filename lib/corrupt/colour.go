package corrupt

import "cfrlab/lib/picture"

// brightness raises HSV's value, which scales a pixel's three channels alike.
func brightness(_ *work, m *picture.Image, level int) *picture.Image {
	lift := 255 * [...]float32{0.1, 0.2, 0.3, 0.4, 0.5}[level]
	out := picture.New(m.W, m.H)
	for i := 0; i < len(m.Pix); i += 3 {
		from, to := m.Pix[i:i+3], out.Pix[i:i+3]
		value := float32(max(from[0], from[1], from[2]))
		scale := min(value+lift, 255) / max(value, 1)
		for k, p := range from {
			if to[k] = truncate(float32(p) * scale); value == 0 {
				to[k] = truncate(lift)
			}
		}
	}
	return out
}

// saturate changes HSV's saturation, which scales each channel's distance below the largest.
func saturate(_ *work, m *picture.Image, level int) *picture.Image {
	times, plus := [...]float32{0.3, 0.1, 2, 5, 20}[level], [...]float32{0, 0, 0, 0.1, 0.2}[level]
	out := picture.New(m.W, m.H)
	for i := 0; i < len(m.Pix); i += 3 {
		from, to := m.Pix[i:i+3], out.Pix[i:i+3]
		value := float32(max(from[0], from[1], from[2]))
		chroma := value - float32(min(from[0], from[1], from[2]))
		wanted := min(times*chroma+plus*value, value)
		if chroma == 0 { // grey has the hue of red
			to[0], to[1], to[2] = from[0], truncate(value-wanted), truncate(value-wanted)
			continue
		}
		for k, p := range from {
			to[k] = truncate(value - (value-float32(p))*wanted/chroma)
		}
	}
	return out
}

func contrast(_ *work, m *picture.Image, level int) *picture.Image {
	keep := [...]float32{0.4, 0.3, 0.2, 0.1, 0.05}[level]
	out := picture.New(m.W, m.H)
	for channel := range 3 {
		sum := 0
		for i := channel; i < len(m.Pix); i += 3 {
			sum += int(m.Pix[i])
		}
		mean := float32(float64(sum) / float64(m.W*m.H))
		var table [256]uint8
		for p := range table {
			table[p] = truncate((float32(p)-mean)*keep + mean)
		}
		for i := channel; i < len(m.Pix); i += 3 {
			out.Pix[i] = table[m.Pix[i]]
		}
	}
	return out
}
