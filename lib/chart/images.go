package chart

import (
	"cmp"
	"math"
	"strconv"

	"cfrlab/lib/picture"
)

// Row is one labelled row of images. A nil image leaves a gap.
type Row struct {
	Label  string
	Images []*picture.Image
}

const (
	maxImages      = 1000
	maxImagePixels = 256 // along a side; a larger image is stored smaller
	maxRowLabel    = 200

	// The width at which images are shown.
	minTileWidth   = 40
	usualTileWidth = 96
	maxTileWidth   = 116
	minTileHeight  = 14
	tileGap        = 6
	frameBorder    = 1
)

// Images draws rows of images, which enlarge under the pointer. columns labels the columns, and may be nil.
// [Sheet] builds the same chart a row at a time.
func Images(title string, columns []string, rows ...Row) *Chart {
	count := len(columns)
	var labels []string
	for _, row := range rows {
		count = max(count, len(row.Images))
		labels = append(labels, row.Label)
	}
	if total := count * len(rows); total == 0 || total > maxImages {
		return failed(title, "a sheet takes from 1 to %d images, not %d", maxImages, total)
	}
	labels = shorten(labels, maxRowLabel)
	headings := make([]string, count)
	copy(headings, columns)

	width, height := tileSize(rows, headings, fullWidth-rowLabelsWidth(labels)-matrixMargin)
	f := matrixFigure(title, labels, float64(count)*(width+tileGap), height+tileGap)
	f.top = &axis{categories: shorten(headings, width+tileGap)}
	if len(columns) == 0 {
		f.area.top -= headingHeight
		f.height -= headingHeight
	}
	f.sheet = &tiles{frameWidth: width + 2*frameBorder, frameHeight: height + 2*frameBorder}
	for r, row := range rows {
		for k, image := range row.Images {
			if blank(image) {
				continue
			}
			t := fitTile(image, width, height)
			t.column, t.row = k, r
			t.tip = cmp.Or(headings[k], "image "+strconv.Itoa(k+1))
			if row.Label != "" {
				t.tip = row.Label + "\n" + t.tip
			}
			f.sheet.images = append(f.sheet.images, t)
		}
	}
	return &Chart{figure: f}
}

func blank(image *picture.Image) bool { return image == nil || image.W == 0 || image.H == 0 }

// tileSize is the room for each image. It is as wide as the images and the headings ask, within the limits
// and the sheet's width, and as tall as the tallest image needs, up to a square.
func tileSize(rows []Row, headings []string, sheetWidth float64) (width, height float64) {
	wanted := max(usualTileWidth, math.Ceil(widest(headings))-tileGap)
	aspect := 0.0
	for _, row := range rows {
		for _, image := range row.Images {
			if !blank(image) {
				wanted = max(wanted, float64(image.W))
				aspect = max(aspect, float64(image.H)/float64(image.W))
			}
		}
	}
	available := math.Floor(sheetWidth/float64(len(headings))) - tileGap
	width = min(wanted, maxTileWidth, max(available, minTileWidth))
	height = max(minTileHeight, math.Ceil(width*min(aspect, 1)))
	return width, height
}

// fitTile shows an image as large as fits width and height.
func fitTile(image *picture.Image, width, height float64) tile {
	if longest := max(image.W, image.H); longest > maxImagePixels {
		image = image.Fit(max(1, image.W*maxImagePixels/longest), max(1, image.H*maxImagePixels/longest))
	}
	zoom := min(width/float64(image.W), height/float64(image.H))
	return tile{image: image, width: zoom * float64(image.W), height: zoom * float64(image.H)}
}
