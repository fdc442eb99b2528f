package chart

import (
	"cmp"
	"math"
	"strconv"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"cfrlab/lib/picture"
)

// Row is one labelled row of an image grid.
type Row struct {
	Label  string
	Images []*picture.Image
}

// Images draws a grid of images, which enlarge under the pointer. columns labels the columns, and may be nil.
func Images(title string, columns []string, rows ...Row) *Chart {
	const gap, largest = 6, 116
	count, labels := len(columns), make([]string, len(rows))
	widest, tallest := 96, 0.0 // the height as a share of the width, up to a square
	for r, row := range rows {
		count, labels[r] = max(count, len(row.Images)), row.Label
		for _, image := range row.Images {
			if image != nil {
				widest, tallest = max(widest, image.W), max(tallest, min(1, float64(image.H)/float64(image.W)))
			}
		}
	}
	if count == 0 || len(rows) == 0 || count*len(rows) > 1000 {
		return failed(title, "a grid takes from 1 to 1,000 images, not %d", count*len(rows))
	}
	f := frame{top: titleHeight}
	if columns != nil {
		f.top += 20
	}
	for _, column := range columns { // up to the largest size, an image grows to fit its label
		widest = max(widest, int(textWidth(column))+1-gap)
	}
	labels, f.left = shorten(labels, 200)
	f.left += 14
	side := min(largest, widest, max(40, int((fullWidth-f.left)/float64(count))-gap))
	height := max(14, int(math.Ceil(float64(side)*tallest)))
	cell, line := float64(side+gap), float64(height+gap)
	f.width, f.height = cell*float64(count), line*float64(len(rows))
	c := newChart(title, f.right(), f.bottom()+2)

	headings := make([]string, count)
	copy(headings, columns)
	x := c.categories(opts.XAxis{Position: "top"}, f, f.top-12, headings)
	x.AxisLine = &opts.AxisLine{Show: opts.Bool(false)}
	scatter := charts.NewScatter()
	scatter.SetGlobalOptions(f.grid(), charts.WithXAxisOpts(x), charts.WithYAxisOpts(c.rowLabels(f, labels)))

	var data, mounts []opts.ScatterData
	var tips []string
	for r, row := range rows {
		for k, image := range row.Images {
			if image == nil {
				continue
			}
			if longest := max(image.W, image.H); longest > 256 {
				image = image.Fit(max(1, image.W*256/longest), max(1, image.H*256/longest))
			}
			uri := image.DataURI()
			left, top := f.left+float64(k)*cell+gap/2, f.top+float64(r)*line+gap/2
			c.picture.rect(left-1, top-1, float64(side+2), float64(height+2), rule)
			scale := min(float64(side)/float64(image.W), float64(height)/float64(image.H))
			w, h := scale*float64(image.W), scale*float64(image.H)
			c.picture.add(`<image x="%.0f" y="%.0f" width="%.1f" height="%.1f" href="%s"/>`, left+(float64(side)-w)/2, top+(float64(height)-h)/2, w, h, uri)
			// The script takes each image and its size from the picture, so that a notebook holds it once.
			data = append(data, opts.ScatterData{Value: []int{k, r}, Symbol: "image://"})
			mounts = append(mounts, opts.ScatterData{Value: []int{k, r}, Symbol: "rect"})
			tips = append(tips, row.Label+", "+cmp.Or(headings[k], "image "+strconv.Itoa(k+1)))
		}
	}
	c.spec.Tips = [][]string{nil, tips}
	scatter.AddSeries("mounts", mounts, charts.WithScatterChartOpts(opts.ScatterChart{SymbolSize: []int{side + 2, height + 2}}), charts.WithItemStyleOpts(opts.ItemStyle{Color: rule}))
	scatter.AddSeries("images", data, charts.WithItemStyleOpts(opts.ItemStyle{Opacity: opts.Float(1)}))
	return c.finish(scatter, nil)
}
