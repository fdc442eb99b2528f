package picture

import "bytes"

// orientation is the value of the EXIF tag that says how a stored image must be turned. It is 0 if there is no tag.
type orientation int

// turn mirrors a stored image, and then perhaps makes its rows the columns.
type turn struct{ mirrorX, mirrorY, transpose bool }

var turns = map[orientation]turn{
	2: {mirrorX: true},
	3: {mirrorX: true, mirrorY: true},
	4: {mirrorY: true},
	5: {transpose: true},
	6: {mirrorY: true, transpose: true},
	7: {mirrorX: true, mirrorY: true, transpose: true},
	8: {mirrorX: true, transpose: true},
}

func (o orientation) needsTurn() bool { return turns[o] != turn{} }

// upright returns m turned as o asks.
func (o orientation) upright(m *Image) *Image {
	if !o.needsTurn() {
		return m
	}
	// The result's pixel (x, y) is the stored pixel with the index origin + x·stepX + y·stepY.
	t := turns[o]
	origin, stepX, stepY := 0, 1, m.W
	if t.mirrorX {
		origin += m.W - 1
		stepX = -stepX
	}
	if t.mirrorY {
		origin += (m.H - 1) * m.W
		stepY = -stepY
	}
	out := New(m.W, m.H)
	if t.transpose {
		out.W, out.H = m.H, m.W
		stepX, stepY = stepY, stepX
	}
	if m.Alpha != nil {
		out.Alpha = make([]uint8, len(m.Alpha))
	}
	for y := range out.H {
		for x := range out.W {
			from, to := origin+x*stepX+y*stepY, y*out.W+x
			*(*[3]uint8)(out.Pix[3*to:]) = [3]uint8(m.Pix[3*from:])
			if m.Alpha != nil {
				out.Alpha[to] = m.Alpha[from]
			}
		}
	}
	return out
}

// exifPrefix comes before the EXIF data in a JPEG file, and in some PNG and WebP files.
const exifPrefix = "Exif\x00\x00"

// metadata is the parts of a file that may hold its orientation.
type metadata struct{ exif, xmp []byte }

// orientation reads EXIF, and XMP only if EXIF has no such tag, as Pillow does. Damaged metadata is ignored.
func (m metadata) orientation() orientation {
	if m.exif != nil {
		exif := bytes.TrimPrefix(m.exif, []byte(exifPrefix))
		if value, found := readTags(bytes.NewReader(exif))[tagOrientation]; found {
			return orientation(value)
		}
	}
	for _, start := range []string{`tiff:Orientation="`, `tiff:Orientation>`} { // as an attribute, or an element
		if _, value, _ := bytes.Cut(m.xmp, []byte(start)); len(value) > 0 {
			return orientation(value[0] - '0')
		}
	}
	return 0
}
