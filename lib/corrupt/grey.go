package corrupt

import "cfrlab/lib/picture"

// Grey returns the corruption for grey images, whose result is grey too.
//
// imagecorruptions draws noise for each channel, and so adds colour to a grey image. A model could remove most of
// that noise by averaging the channels, which a camera with one channel would not allow.
func (k Kind) Grey() Kind {
	k.grey = true
	return k
}

// matching returns [Kind.Grey] for a grey image, and k for any other.
func (k Kind) matching(m *picture.Image) Kind {
	for i := 0; i+2 < len(m.Pix); i += 3 {
		if m.Pix[i] != m.Pix[i+1] || m.Pix[i] != m.Pix[i+2] {
			return k
		}
	}
	return k.Grey()
}

// makeGrey makes the three channels of a corrupted image equal.
func (k Kind) makeGrey(corrupted, clean *picture.Image) {
	switch {
	case k.custom:
		copyChannel(corrupted, mostChangedChannel(corrupted, clean))
	case k.overlay:
		toLuma(corrupted)
	default:
		// A noise then has one draw for each pixel, at its full strength. saturate leaves the image as it was.
		copyChannel(corrupted, 0)
	}
}

func copyChannel(m *picture.Image, channel int) {
	for i := range m.W * m.H {
		p := pixel(m.Pix, i)
		*p = [3]uint8{p[channel], p[channel], p[channel]}
	}
}

// toLuma replaces each pixel by its brightness, with the weights of ITU-R BT.601.
func toLuma(m *picture.Image) {
	for i := range m.W * m.H {
		p := pixel(m.Pix, i)
		luma := round(0.299*float32(p[0]) + 0.587*float32(p[1]) + 0.114*float32(p[2]))
		*p = [3]uint8{luma, luma, luma}
	}
}

// mostChangedChannel is the channel to keep of a user's corruption. A mean of the three would weaken a noise,
// and a fixed channel would lose a change that is made to another.
func mostChangedChannel(corrupted, clean *picture.Image) int {
	var squares [3]int
	for i := range min(len(corrupted.Pix), len(clean.Pix)) {
		change := int(corrupted.Pix[i]) - int(clean.Pix[i])
		squares[i%3] += change * change
	}
	most := 0
	for channel, sum := range squares {
		if sum > squares[most] {
			most = channel
		}
	}
	return most
}
