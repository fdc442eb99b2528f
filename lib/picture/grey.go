package picture

import "image/color"

// IsGrey reports whether the three channels are equal in every pixel.
func (m *Image) IsGrey() bool {
	for p := 0; p < len(m.Pix); p += 3 {
		if m.Pix[p] != m.Pix[p+1] || m.Pix[p] != m.Pix[p+2] {
			return false
		}
	}
	return true
}

// IsGrey reports whether [Read] gives a grey image for a file. A file whose header says so is not decoded.
func IsGrey(path string) (bool, error) {
	file, err := open(path)
	if err != nil {
		return false, err
	}
	defer file.close()
	if model := file.header.ColorModel; model == color.GrayModel || model == color.Gray16Model {
		return true, nil
	}
	m, err := file.format.decode(file.content)
	if err != nil {
		return false, explain(path, err)
	}
	return m.IsGrey(), nil
}
