package chart

import (
	"math"
	"strconv"

	"github.com/go-echarts/go-echarts/v2/opts"
)

// scale is a numeric axis with round ends.
type scale struct {
	low, high, step float64 // exponents of 10, if log
	log             bool
}

func linearScale(low, high float64) scale {
	if high <= low {
		high = low + 1
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/6)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if (high-low)/(step*factor) <= 6 {
			step *= factor
			break
		}
	}
	return scale{low: math.Floor(low/step) * step, high: math.Ceil(high/step) * step, step: step}
}

func logScale(low, high float64) scale {
	s := scale{low: math.Floor(math.Log10(low)), high: math.Ceil(math.Log10(high)), step: 1, log: true}
	s.high = max(s.high, s.low+1)
	return s
}

// share is how far along the axis a value lies, from 0 to 1.
func (s scale) share(value float64) float64 {
	if s.log {
		value = math.Log10(value)
	}
	return (value - s.low) / (s.high - s.low)
}

func (s scale) ticks() []float64 {
	ticks := make([]float64, 1+int(math.Round((s.high-s.low)/s.step)))
	for i := range ticks {
		value := s.low + float64(i)*s.step
		if s.log {
			value = math.Pow(10, value)
		} else if math.Abs(value) < s.step/2 {
			value = 0
		}
		ticks[i], _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 12, 64), 64)
	}
	return ticks
}

func tickLabel(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }

const yNameGap = 54

// yAxis draws the upright axis in the picture, and returns it for ECharts.
func (c *Chart) yAxis(f frame, s scale, name string) opts.YAxis {
	ticks := s.ticks()
	for _, tick := range ticks {
		y := f.bottom() - s.share(tick)*f.height
		c.picture.line(rule, 1, point{f.left, y}, point{f.right(), y})
		c.picture.text(f.left-8, y, "end", tickLabel(tick))
	}
	c.picture.turned(f.left-yNameGap-6, f.top+f.height/2, 90, "middle", name)
	axis := opts.YAxis{
		Name: name, NameLocation: "middle", NameGap: yNameGap, Min: ticks[0], Max: ticks[len(ticks)-1],
		Type: "value", MinInterval: s.step, MaxInterval: s.step,
	}
	if s.log {
		axis.Type, axis.MinInterval, axis.MaxInterval, axis.SplitNumber = "log", 0, 0, len(ticks)
	}
	return axis
}

// xName writes the name of the level axis in the picture, and returns the start of that axis for ECharts.
func (c *Chart) xName(f frame, name string, lower float64) opts.XAxis {
	c.picture.text(f.left+f.width/2, f.bottom()+34+lower, "middle", name)
	return opts.XAxis{Name: name, NameLocation: "middle", NameGap: 28 + int(lower)}
}

// slant is the angle, in degrees, of labels that would not fit level.
const slant = 45

func (c *Chart) slantedCategories(axis opts.XAxis, f frame, labels []string) opts.XAxis {
	for i, label := range labels {
		c.picture.turned(f.left+(float64(i)+0.5)*f.width/float64(len(labels)), f.bottom()+10, slant, "end", label)
	}
	axis.Type, axis.Data, axis.AxisLabel = "category", labels, &opts.AxisLabel{Interval: "0", Rotate: slant}
	return axis
}

// categories writes evenly spread labels at height y in the picture, and completes axis with them.
func (c *Chart) categories(axis opts.XAxis, f frame, y float64, labels []string) opts.XAxis {
	step := f.width / float64(len(labels))
	labels, _ = shorten(labels, step)
	for i, label := range labels {
		c.picture.text(f.left+(float64(i)+0.5)*step, y, "middle", label)
	}
	axis.Type, axis.Data, axis.AxisLabel = "category", labels, &opts.AxisLabel{Interval: "0"}
	return axis
}

// rowLabels writes labels down the left of the picture, and returns their axis for ECharts.
func (c *Chart) rowLabels(f frame, labels []string) opts.YAxis {
	for i, label := range labels {
		c.picture.text(f.left-8, f.top+(float64(i)+0.5)*f.height/float64(len(labels)), "end", label)
	}
	return opts.YAxis{
		Type: "category", Data: labels, Inverse: opts.Bool(true),
		AxisLabel: &opts.AxisLabel{Interval: "0"}, AxisLine: &opts.AxisLine{Show: opts.Bool(false)},
	}
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
