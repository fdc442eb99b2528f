package picture

import "image"

// fromYCbCr gives the pixels that libjpeg, and so Python, would. Go repeats each
// sample of colour where libjpeg blends them, and that moves an FID by 0.2%.
func fromYCbCr(source *image.YCbCr) *Image {
	m := New(source.Rect.Dx(), source.Rect.Dy())
	n := (m.W + 1) / 2
	blue, red := make([]int32, n+2), make([]int32, n+2) // with their ends repeated
	for y := range m.H {
		near, far, bias := y, y, [2]int32{4, 8}
		if source.SubsampleRatio == image.YCbCrSubsampleRatio420 {
			near, far, bias = y/2, min(max(y/2-1+2*(y&1), 0), (m.H-1)/2), [2]int32{8, 7}
		}
		fill := func(line []int32, plane []uint8) {
			blend(line[1:n+1], plane[near*source.CStride:], plane[far*source.CStride:])
			line[0], line[n+1] = line[1], line[n]
		}
		fill(blue, source.Cb)
		fill(red, source.Cr)
		toRGB(m.Pix[3*y*m.W:], source.Y[y*source.YStride:][:m.W], blue, red, bias)
	}
	return m
}

// The weights of Cb and Cr in each colour, in libjpeg's fixed point of 16 bits.
const crInRed, cbInGreen, crInGreen, cbInBlue = 91881, -22554, -46802, 116130

// blendScalar weighs the nearer row of colour three to one.
func blendScalar(to []int32, near, far []uint8) {
	for x := range to {
		to[x] = 3*int32(near[x]) + int32(far[x])
	}
}

// toRGBScalar blends two padded lines of colour across, and joins them to a row of luma.
func toRGBScalar(pixels, luma []uint8, blue, red []int32, bias [2]int32) {
	clip := func(fixed int32) uint8 { return uint8(min(max(fixed>>16, 0), 255)) }
	for x, level := range luma {
		near, far := x/2+1, x/2+2*(x&1)
		cb, cr := (3*blue[near]+blue[far]+bias[x&1])>>4-128, (3*red[near]+red[far]+bias[x&1])>>4-128
		p, l := pixels[3*x:][:3], int32(level)<<16+1<<15
		p[0], p[1], p[2] = clip(l+crInRed*cr), clip(l+cbInGreen*cb+crInGreen*cr), clip(l+cbInBlue*cb)
	}
}
