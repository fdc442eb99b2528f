package answer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"cfrlab/lib/results"
	"cfrlab/lib/table"
	"cfrlab/lib/verdict"
)

// entry is a model, an intervention or a corruption, with its mean distance on each seed.
type entry struct {
	// key is its name in the study, and name is how a sentence writes it.
	key, name string
	marks     []string
	sample    verdict.Sample
}

func (e entry) label() string { return table.Marked(e.name, e.marks...) }

// distance is the geometric mean over seeds, which orders entries as their ratios do. It is 0 if any is 0 or less.
func (e entry) distance() float64 {
	sum := 0.0
	for _, onSeed := range e.sample {
		sum += math.Log(max(onSeed.Value, 0))
	}
	return math.Exp(sum / float64(len(e.sample)))
}

// ranking keeps the marked entries apart from the others, which it lists from the lowest distance.
type ranking struct{ ranked, marked []entry }

func rank(entries []entry) (r ranking) {
	for _, e := range entries {
		if len(e.marks) > 0 {
			r.marked = append(r.marked, e)
		} else {
			r.ranked = append(r.ranked, e)
		}
	}
	slices.SortStableFunc(r.ranked, func(a, b entry) int { return cmp.Compare(a.distance(), b.distance()) })
	return r
}

// fromHighest lists the ranked entries from the highest distance.
func (r ranking) fromHighest() []entry {
	reversed := slices.Clone(r.ranked)
	slices.Reverse(reversed)
	return reversed
}

// ratio is the distance of one entry over that of another.
type ratio struct {
	first, second entry
	// value is unknown if a distance is not above 0. interval is nil then too, and if the study kept no intervals.
	value    results.Optional
	interval *[2]float64
}

func (a *Answer) ratio(first, second entry) ratio {
	compare := a.bootstrap.Compare
	if !a.paired {
		compare = a.bootstrap.Bound
	}
	r := ratio{first: first, second: second}
	contrast := compare(first.sample, second.sample)
	if contrast == nil {
		return r
	}
	r.value = results.Known(contrast.Ratio)
	if a.paired || a.bounded {
		r.interval = cmp.Or(contrast.Interval, &contrast.Images)
	}
	return r
}

// toldApart reports whether the interval leaves out 1.
func (r ratio) toldApart() bool { return r.interval != nil && (r.interval[0] > 1 || r.interval[1] < 1) }

// String is such as "0.5 (0.4 to 0.6)".
func (r ratio) String() string {
	switch {
	case !r.value.Known:
		return "unknown, as a distance is not above 0"
	case r.interval == nil:
		return table.Number(r.value.Value) + " (no interval)"
	}
	return fmt.Sprintf("%s (%s)", table.Number(r.value.Value), results.Range(*r.interval))
}

// lead is how the first of some ordered entries stands against the rest.
type lead struct {
	first entry
	// tied lists those that it cannot be told apart from. With none, it is alone at its end of the order.
	tied []entry
	// shown is its ratio to the first of those, or else to the next entry.
	shown ratio
}

// lead needs two entries or more. Every one of the first's intervals must leave out 1 for it to stand alone,
// so their number needs no correction.
func (a *Answer) lead(ordered []entry) lead {
	l := lead{first: ordered[0]}
	for _, other := range ordered[1:] {
		if !a.ratio(l.first, other).toldApart() {
			l.tied = append(l.tied, other)
		}
	}
	rival := ordered[1]
	if len(l.tied) > 0 {
		rival = l.tied[0]
	}
	l.shown = a.ratio(l.first, rival)
	return l
}
