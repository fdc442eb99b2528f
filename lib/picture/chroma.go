package picture

import "image"

// fromYCbCr gives the pixels that libjpeg, and so Python, would. Go repeats each
// sample of colour where libjpeg blends them, and that moves an FID by 0.2%.
func fromYCbCr(source *image.YCbCr) *Image {
	m := New(source.Rect.Dx(), source.Rect.Dy())
	tall := source.SubsampleRatio == image.YCbCrSubsampleRatio420
	line := make([]int32, (m.W+1)/2+2) // with its ends repeated
	double := func(to []int32, plane []uint8, y int) {
		near, far, bias := y, y, [2]int32{4, 8}
		if tall {
			near, far, bias = y/2, min(max(y/2-1+2*(y&1), 0), (m.H-1)/2), [2]int32{8, 7}
		}
		a, b := plane[near*source.CStride:], plane[far*source.CStride:]
		for x := range len(line) - 2 {
			line[1+x] = 3*int32(a[x]) + int32(b[x])
		}
		line[0], line[len(line)-1] = line[1], line[len(line)-2]
		before, here := line[0], line[1]
		for x, after := range line[2:] {
			pair := to[2*x:][:2]
			pair[0], pair[1] = (3*here+before+bias[0])>>4-128, (3*here+after+bias[1])>>4-128
			before, here = here, after
		}
	}
	clip := func(v int32) uint8 { return uint8(min(max(v, 0), 255)) }
	const half = 1 << 15 // of the 16-bit fixed point below
	blue, red := make([]int32, m.W+1), make([]int32, m.W+1)
	for y := range m.H {
		double(blue, source.Cb, y)
		double(red, source.Cr, y)
		row := m.Pix[3*y*m.W:]
		for x, luma := range source.Y[y*source.YStride:][:m.W] {
			p, l, cb, cr := row[3*x:][:3], int32(luma), blue[x], red[x]
			p[0], p[1], p[2] = clip(l+(91881*cr+half)>>16), clip(l+(half-22554*cb-46802*cr)>>16), clip(l+(116130*cb+half)>>16)
		}
	}
	return m
}
