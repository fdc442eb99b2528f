package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"slices"
)

// decodeGIF draws the first frame on the file's canvas, which may be larger.
func decodeGIF(content []byte) (*Image, error) {
	frame, whole, err := firstGIFFrame(content)
	if err != nil {
		return nil, err
	}
	if frame.Rect == whole {
		return From(frame), nil
	}
	// As in Pillow, the rest of the canvas is transparent, or else has the first colour of the palette.
	background := max(0, slices.Index(frame.Palette, color.Color(color.RGBA{})))
	canvas := image.NewPaletted(whole, frame.Palette)
	for i := range canvas.Pix {
		canvas.Pix[i] = uint8(background)
	}
	for y := range frame.Rect.Dy() {
		row := frame.Pix[y*frame.Stride:][:frame.Rect.Dx()]
		copy(canvas.Pix[canvas.PixOffset(frame.Rect.Min.X, frame.Rect.Min.Y+y):], row)
	}
	return From(canvas), nil
}

func firstGIFFrame(content []byte) (frame *image.Paletted, canvas image.Rectangle, err error) {
	header, err := gif.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return nil, canvas, err
	}
	decoded, err := gif.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, canvas, err
	}
	return decoded.(*image.Paletted), image.Rect(0, 0, header.Width, header.Height), nil
}

func revisedGIF(content []byte) bool {
	frame, canvas, err := firstGIFFrame(content)
	return err == nil && frame.Rect != canvas
}
