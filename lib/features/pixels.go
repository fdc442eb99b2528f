package features

import (
	"fmt"
	"math"

	"cfrlab/internal/npy"
	"cfrlab/lib/picture"
)

// The numbers of channels that an array of images may have.
const (
	grey = 1
	rgb  = 3
	rgba = 4
)

// imageLayout says where an array keeps each value of an image.
type imageLayout struct {
	w, h, channels int
	channelsFirst  bool
}

func isChannelCount(size int) bool { return size == grey || size == rgb || size == rgba }

// imageLayoutOf tells N × H × W × C from N × C × H × W by which of the two sizes is a number of channels.
func imageLayoutOf(array *npy.Array) (imageLayout, error) {
	var layout imageLayout
	shape := array.Shape[1:]
	switch {
	case len(shape) == 2:
		layout = imageLayout{h: shape[0], w: shape[1], channels: grey}
	case len(shape) != 3:
		return layout, unusableArray(array)
	case isChannelCount(shape[0]) && isChannelCount(shape[2]):
		return layout, fmt.Errorf("%s holds %s, whose channels could come first or last: save the images as files",
			array.Name, array)
	case isChannelCount(shape[2]):
		layout = imageLayout{h: shape[0], w: shape[1], channels: shape[2]}
	case isChannelCount(shape[0]):
		layout = imageLayout{channels: shape[0], h: shape[1], w: shape[2], channelsFirst: true}
	default:
		return layout, unusableArray(array)
	}
	if layout.w*layout.h > picture.MaxPixels {
		return layout, fmt.Errorf("%s holds images of %d×%d pixels, past the limit of %d megapixels",
			array.Name, layout.w, layout.h, picture.MaxPixels/1_000_000)
	}
	return layout, nil
}

// read returns image i of the array.
func (l imageLayout) read(array *npy.Array, i int) (*picture.Image, error) {
	levels, err := readLevels(array, i)
	if err != nil {
		return nil, err
	}
	pixels := l.w * l.h
	level := func(pixel, channel int) uint8 {
		if l.channelsFirst {
			return levels[channel*pixels+pixel]
		}
		return levels[pixel*l.channels+channel]
	}
	image := picture.New(l.w, l.h)
	for pixel := range pixels {
		for channel := range rgb {
			image.Pix[rgb*pixel+channel] = level(pixel, min(channel, l.channels-1)) // grey fills all three
		}
		if l.channels == rgba {
			image.Alpha = append(image.Alpha, level(pixel, rgba-1))
		}
	}
	return image, nil
}

// readLevels returns the values of image i as 8-bit levels. Integers run from 0 to 255, and floats from 0 to 1.
func readLevels(array *npy.Array, i int) ([]uint8, error) {
	values, err := npy.Rows[float64](array, i, 1)
	if err != nil {
		return nil, err
	}
	white := float64(math.MaxUint8)
	if array.Type.Kind == npy.Float || array.Type.Kind == npy.Bool {
		white = 1
	}
	levels := make([]uint8, len(values))
	for k, value := range values {
		level := math.Round(value / white * math.MaxUint8)
		if !(level >= 0 && level <= math.MaxUint8) {
			return nil, fmt.Errorf("image %d of %s holds the value %.4g, and %s pixels must run from 0 to %g: "+
				"rescale or clip them, and save them as uint8", i+1, array.Name, value, array.Type, white)
		}
		levels[k] = uint8(level)
	}
	return levels, nil
}
