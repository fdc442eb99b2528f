package explain

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"cfrlab/lib/dag"
	"cfrlab/lib/results"
	"cfrlab/lib/table"
)

// Reason is why one model drifts under one intervention. It is the mean over severities, seeds and values.
type Reason struct {
	// Model and Do name the model and the intervention, each with its marks.
	Model, Do string
	// Corruption names the corruptions that it is the mean of.
	Corruption string
	Split
	// Reconstruction is the same with no intervention. It says which misreading matters most.
	Reconstruction Split
	// Graph is the model's, on its first seed. A plain twin has none.
	Graph *dag.Graph
}

// Why explains the first model's distance under an intervention, such as "light", "angle+light" or "none".
// It takes the mean of the named corruptions, or of all.
func (e *Explanation) Why(intervention string, corruptions ...string) (Reason, error) {
	cells, err := e.find(intervention, corruptions)
	if err != nil {
		return Reason{}, err
	}
	return e.reason(cells), nil
}

// Reasons is [Explanation.Why] for each intervention in turn.
func (e *Explanation) Reasons(corruptions ...string) (all []Reason, err error) {
	for _, intervention := range e.Explained() {
		reason, err := e.Why(intervention, corruptions...)
		if err != nil {
			return nil, err
		}
		all = append(all, reason)
	}
	return all, nil
}

func (e *Explanation) reason(cells []Cell) Reason {
	var chosen results.Setting
	chosen.Corruptions = matching(e.Corruptions, func(name string) bool {
		return slices.ContainsFunc(cells, func(c Cell) bool { return c.Corruption == name })
	})
	return Reason{
		Model: e.Label(), Do: e.label(cells[0].Intervention),
		Corruption: e.markTrainedOn(chosen.DescribeCorruptions(), chosen.Corruptions...),
		Split:      pool(cells), Reconstruction: pool(e.cells(results.None, chosen.Corruptions...)),
		Graph: cells[0].from.Graph,
	}
}

// part is one of the things that a distance is split into.
type part struct {
	source   string // in words that follow "comes"
	share    float64
	variable int // or −1
}

// parts lists them from the largest share.
func (s Split) parts() []part {
	all := []part{
		{source: "from misreading the free latents", share: s.Free, variable: -1},
		{source: "around the latents, straight to the decoder", share: s.Around, variable: -1},
	}
	for k, v := range s.Variables {
		all = append(all, part{source: "from misreading " + table.Isolate(v.Name), share: v.Share, variable: k})
	}
	for _, e := range s.Edges {
		all = append(all, part{source: "along " + table.Arrow(e.From, e.To), share: e.Share, variable: -1})
	}
	slices.SortStableFunc(all, func(a, b part) int { return cmp.Compare(b.share, a.share) })
	return all
}

// notableShare is the least share that a sentence speaks of.
const notableShare = 0.1

// String says the reason in two sentences: what becomes of the main misreading, and what the distance is made of.
func (r Reason) String() string {
	if r.Paired == 0 && r.Reconstruction.Paired == 0 {
		return fmt.Sprintf("Under %s, nothing that %s reads shows in the features.", r.Corruption, r.Model)
	}
	return r.misreading() + " " + r.makeUp()
}

// misreading speaks of the variable whose misreading adds most to the reconstruction's distance.
func (r Reason) misreading() string {
	parts := r.Reconstruction.parts()
	n := slices.IndexFunc(parts, func(p part) bool { return p.variable >= 0 && p.share >= notableShare })
	if n < 0 {
		return fmt.Sprintf("Under %s, little of the drift of %s is a misread variable.", r.Corruption, r.Model)
	}
	v := r.Variables[parts[n].variable]
	text := fmt.Sprintf("Under %s, %s misreads %s %s", r.Corruption, r.Model, table.Isolate(v.Name), v.Amount())
	passes := func(e Edge) bool { return e.From == v.Name && e.Share >= notableShare }
	switch {
	case v.Set && slices.ContainsFunc(r.Edges, passes):
		return fmt.Sprintf("%s; %s overwrites that, but the error stays in the noise of its effects.", text, r.Do)
	case v.Set:
		return fmt.Sprintf("%s, and %s overwrites that.", text, r.Do)
	case slices.ContainsFunc(r.Variables, func(v Variable) bool { return v.Set }):
		return fmt.Sprintf("%s, and %s does not overwrite that.", text, r.Do)
	}
	return text + "."
}

// makeUp names the two largest parts, and the one that lowers the distance most.
func (r Reason) makeUp() string {
	if r.Paired == 0 {
		return "Nothing is left to drift."
	}
	parts := r.parts()
	text := fmt.Sprintf("Of the paired distance of %s, %s comes %s",
		table.Number(r.Paired), Percent(parts[0].share), parts[0].source)
	if parts[1].share >= notableShare {
		text += fmt.Sprintf(", and %s %s", Percent(parts[1].share), parts[1].source)
	}
	if last := parts[len(parts)-1]; last.share <= -notableShare {
		text += fmt.Sprintf("; what comes %s takes back %s", last.source, Percent(-last.share))
	}
	return text + "."
}

// Amount says how much the variable is misread: "by 0.58", or "in 12% of the images".
func (v Variable) Amount() string {
	if v.Discrete {
		return "in " + Percent(v.Misread) + " of the images"
	}
	return "by " + v.Size()
}

// Size is Misread as a short text: "0.58", or "12%" of the images.
func (v Variable) Size() string { return v.text(v.Misread) }

func (v Variable) text(size float64) string {
	if v.Discrete {
		return Percent(size)
	}
	return fmt.Sprintf("%.2g", size)
}

// Percent writes a share as a whole percentage.
func Percent(share float64) string { return fmt.Sprintf("%d%%", int(math.Round(100*share))) }

// HTML is the sentences, for a notebook or a page.
func (r Reason) HTML() string {
	return `<p class="tex2jax_ignore mathjax_ignore">` + html.EscapeString(r.String()) + "</p>"
}

// Table has the three factors of each variable, and the share of each part.
func (r Reason) Table() table.Table {
	t := table.Table{
		Title:  fmt.Sprintf("%s of %s under %s", r.Do, r.Model, r.Corruption),
		Header: []string{"part", "misread", "bias", "moved", "shows", "share"},
		Notes: []string{strings.Join([]string{
			"Misread is the error in reading a variable, and moved is what do and the graph make of it:",
			"both are root mean squares in normalised units, or the share of images that change value.",
			"Shows is the paired distance for each squared unit moved.",
		}, " ")},
	}
	for _, v := range r.Variables {
		bias, shows := fmt.Sprintf("%+.2g", v.Bias), ""
		if v.Discrete {
			bias = ""
		}
		if v.Moved > 0 {
			shows = table.Number(v.Alone / v.toSquare(v.Moved))
		}
		t.Rows = append(t.Rows, []string{v.Name, v.Size(), bias, v.text(v.Moved), shows, Percent(v.Share)})
	}
	addShare := func(name string, share float64) {
		if share != 0 {
			t.Rows = append(t.Rows, []string{name, "", "", "", "", Percent(share)})
		}
	}
	for _, e := range r.Edges {
		addShare(table.Arrow(e.From, e.To), e.Share)
	}
	addShare("free latents", r.Free)
	addShare("around the latents", r.Around)
	return t
}
