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
	blue, red := make([]int32, m.W+1), make([]int32, m.W+1)
	for y := range m.H {
		double(blue, source.Cb, y)
		double(red, source.Cr, y)
		toRGB(m.Pix[3*y*m.W:], source.Y[y*source.YStride:][:m.W], blue, red)
	}
	return m
}

// clipped holds each level from −256 on, clipped to 0..255.
var clipped = func() (table [1024]uint8) {
	for i := range table {
		table[i] = uint8(min(max(i-256, 0), 255))
	}
	return table
}()

func toRGB(pixels, luma []uint8, blue, red []int32) {
	blue, red = blue[:len(luma)], red[:len(luma)]
	for x, level := range luma {
		p, l, cb, cr := (*[3]uint8)(pixels[3*x:]), (int32(level)+256)<<16+1<<15, blue[x], red[x] // in a fixed point of 16 bits
		p[0], p[1], p[2] = clipped[(l+91881*cr)>>16&1023], clipped[(l-22554*cb-46802*cr)>>16&1023], clipped[(l+116130*cb)>>16&1023]
	}
}
