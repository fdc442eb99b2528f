package explain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/lib/dataset"
)

// keptImages is the most images of a cell whose latents are kept, for [Explanation.UnderGraph].
const keptImages = 500

// Explain returns a cell for each case. Call [Readings.Prepare] first.
func (r *Readings) Explain(corrupted Corrupted) ([]Cell, error) {
	factual := r.factual(corrupted.Latents)
	kept := slices.Clone(factual[:min(len(factual), keptImages)])
	var cells []Cell
	for c, one := range r.Cases {
		cell := Cell{
			Model: r.Model, Seed: r.Seed, Intervention: one.Intervention, C: one.C, Value: one.Value,
			Corruption: corrupted.Corruption, Severity: corrupted.Severity, from: r, ofCase: c, misread: kept,
		}
		s := r.newSplitter(c)
		var predicted [][]float64 // the features of the corrupted images' counterfactuals
		for i := range factual {
			d := drift{
				clean: r.factual(r.Clean)[i], corrupted: factual[i],
				cleanDo: r.Clean[c][i], corruptedDo: corrupted.Latents[c][i],
			}
			distance := s.add(d, r.anchorOf(c, i), r.aroundLatents(corrupted, c, i, d))
			cell.Images = append(cell.Images, float32(distance))
			if r.references != nil {
				predicted = append(predicted, floats.AddTo(make([]float64, r.dimensions), r.Features[c][i], s.shift))
			}
		}
		cell.Split = s.finish(len(factual))
		if r.references != nil {
			m, err := r.references[c].Measure(predicted)
			if err != nil {
				return nil, err
			}
			cell.Predicted = m.Distance
		}
		cells = append(cells, cell)
	}
	return cells, nil
}

// aroundLatents returns the shift of an image's features that does not pass through the latents, in case number c.
// A decoder that sees the input is taken to reconstruct it exactly. What the misreading does not account for then went
// around the latents. For any other decoder the shift is nil.
func (r *Readings) aroundLatents(corrupted Corrupted, c, image int, d drift) []float64 {
	if corrupted.InputShift == nil {
		return nil
	}
	around := slices.Clone(corrupted.InputShift[image])
	for k, curve := range r.anchorOf(c, image).curves {
		// The case's own curve is taken where there is one, so that its error cancels when Δz is added back.
		if curve.knots == nil {
			curve = r.anchorOf(r.reconstruction(), image).curves[k]
		}
		curve.addShift(around, d.corrupted[k], d.clean[k])
	}
	return around
}

// drift is the latents of one image: clean and corrupted, with no intervention and under do.
type drift struct{ clean, corrupted, cleanDo, corruptedDo []float64 }

// misread is e, and moved is Δz.
func (d drift) misread(k int) float64 { return d.corrupted[k] - d.clean[k] }
func (d drift) moved(k int) float64   { return d.corruptedDo[k] - d.cleanDo[k] }

// splitter adds up the parts of one cell over its images.
//
// The shift of an image's features is a sum of parts sₖ. Its squared length is therefore the sum of the products
// sₖ · shift, and each product is that part's contribution.
type splitter struct {
	*Readings
	// incoming lists, for each variable, the edges into it that can pass anything on, by their position in sums.Edges.
	incoming [][]flow
	// sums holds sums over images where a [Split] has means and shares.
	sums Split

	shift []float64   // of the latest image
	parts [][]float64 // the same for each variable, and then for all the free latents
}

// flow is an edge, with its cause.
type flow struct{ edge, cause int }

func (r *Readings) newSplitter(c int) *splitter {
	s := &splitter{Readings: r, shift: make([]float64, r.dimensions)}
	s.sums = Split{Variables: []Variable{}, Edges: []Edge{}}
	for range len(r.Variables) + 1 {
		s.parts = append(s.parts, make([]float64, r.dimensions))
	}
	for k, v := range r.Variables {
		variable := Variable{Name: v.Name, Discrete: r.isDiscrete(k), Set: r.sets(r.Cases[c].Do, k)}
		s.sums.Variables = append(s.sums.Variables, variable)
	}
	if r.Graph != nil {
		s.findFlows(r.Cases[c].Do)
	}
	return s
}

// findFlows lists the edges. Only one from a variable that is set, or from an effect of one, passes anything on.
func (s *splitter) findFlows(do dataset.Do) {
	positions := map[[2]string]int{}
	for position, e := range s.Graph.Edges() {
		s.sums.Edges = append(s.sums.Edges, Edge{From: e.From, To: e.To})
		positions[[2]string{e.From, e.To}] = position
	}
	s.incoming = make([][]flow, len(s.Variables))
	for _, k := range s.Graph.Order() {
		for _, link := range s.Graph.Parents(k) {
			changed := s.sets(do, link.Parent) || s.incoming[link.Parent] != nil
			if changed && !s.sets(do, k) {
				edge := positions[[2]string{s.Variables[link.Parent].Name, s.Variables[k].Name}]
				s.incoming[k] = append(s.incoming[k], flow{edge: edge, cause: link.Parent})
			}
		}
	}
}

// add adds one image, and returns its paired distance.
func (s *splitter) add(d drift, a *anchor, around []float64) float64 {
	free := len(s.Variables)
	clear(s.shift)
	copy(s.shift, around)
	for _, part := range s.parts {
		clear(part)
	}
	for k := range d.clean {
		a.curves[k].addShift(s.parts[min(k, free)], d.cleanDo[k], d.corruptedDo[k])
	}
	for _, part := range s.parts {
		floats.Add(s.shift, part)
	}

	for k := range s.Variables {
		s.addVariable(d, k)
	}
	s.sums.Free += floats.Dot(s.parts[free], s.shift)
	if around != nil {
		s.sums.Around += floats.Dot(around, s.shift)
	}
	distance := floats.Dot(s.shift, s.shift)
	s.sums.Paired += distance
	return distance
}

// addVariable divides a variable's contribution between its own misreading and the edges into it.
func (s *splitter) addVariable(d drift, k int) {
	v := &s.sums.Variables[k]
	misread, moved := d.misread(k), d.moved(k)
	if v.Discrete { // it has changed or it has not
		misread = min(math.Abs(misread), 1)
		moved = min(math.Abs(moved), 1)
	} else {
		v.Bias += misread
	}
	v.Misread += misread * misread
	v.Moved += moved * moved
	v.Alone += floats.Dot(s.parts[k], s.parts[k])
	if moved == 0 {
		return
	}
	perUnit := floats.Dot(s.parts[k], s.shift) / moved
	if s.incoming[k] == nil {
		v.Share += perUnit * moved
		return
	}
	v.Share += perUnit * misread
	for n, passed := range s.passedOn(d, k, moved-misread) {
		s.sums.Edges[s.incoming[k][n].edge].Share += perUnit * passed
	}
}

// passedOn divides what variable k's causes pass on to it among their edges. The total is the model's own.
// Each edge gets what it would pass on in a mechanism fitted to the labels, and an equal part of the remainder.
func (s *splitter) passedOn(d drift, k int, total float64) []float64 {
	passed := make([]float64, len(s.incoming[k]))
	if fitted := s.mechanisms[k]; len(passed) > 1 && fitted.isFitted() {
		for n, f := range s.incoming[k] {
			underDo := fitted.change(d.cleanDo, f.cause, d.corruptedDo[f.cause])
			abducted := fitted.change(d.clean, f.cause, d.corrupted[f.cause])
			passed[n] = underDo - abducted
		}
	}
	floats.AddConst((total-floats.Sum(passed))/float64(len(passed)), passed)
	return passed
}

// finish turns the sums over n images into means and shares.
func (s *splitter) finish(n int) Split {
	s.sums.Predicted = s.sums.Paired
	return s.sums.averaged(n)
}

// averaged takes sums over n images or cells. Their shares are contributions to the sum of the paired distances,
// and their Misread and Moved are sums of squares.
func (s Split) averaged(n int) Split {
	count, total := float64(n), s.Paired
	share := func(contribution float64) float64 {
		if total == 0 {
			return 0
		}
		return contribution / total
	}
	s.Predicted /= count
	s.Paired /= count
	s.Free = share(s.Free)
	s.Around = share(s.Around)
	for k := range s.Variables {
		v := &s.Variables[k]
		v.Misread = v.fromSquare(v.Misread / count)
		v.Moved = v.fromSquare(v.Moved / count)
		v.Bias /= count
		v.Alone /= count
		v.Share = share(v.Share)
	}
	for k := range s.Edges {
		s.Edges[k].Share = share(s.Edges[k].Share)
	}
	return s
}

// fromSquare turns a mean square into a size. That of a discrete variable is a share of images, and stays as it is.
func (v Variable) fromSquare(meanSquare float64) float64 {
	if v.Discrete {
		return meanSquare
	}
	return math.Sqrt(meanSquare)
}

func (v Variable) toSquare(size float64) float64 {
	if v.Discrete {
		return size
	}
	return size * size
}

// pool is the mean of some cells of one model. Shares are weighted by the cells' distances.
func pool(cells []Cell) (sums Split) {
	for _, v := range cells[0].Variables {
		sums.Variables = append(sums.Variables, Variable{Name: v.Name, Discrete: v.Discrete, Set: v.Set})
	}
	for _, c := range cells {
		sums.Predicted += c.Predicted
		sums.Paired += c.Paired
		sums.Free += c.Free * c.Paired
		sums.Around += c.Around * c.Paired
		for k, v := range c.Variables {
			sum := &sums.Variables[k]
			sum.Misread += v.toSquare(v.Misread)
			sum.Moved += v.toSquare(v.Moved)
			sum.Bias += v.Bias
			sum.Alone += v.Alone
			sum.Share += v.Share * c.Paired
		}
		for _, e := range c.Edges { // a graph that is discovered may differ from seed to seed
			k := slices.IndexFunc(sums.Edges, func(sum Edge) bool { return sum.From == e.From && sum.To == e.To })
			if k < 0 {
				k = len(sums.Edges)
				sums.Edges = append(sums.Edges, Edge{From: e.From, To: e.To})
			}
			sums.Edges[k].Share += e.Share * c.Paired
		}
	}
	return sums.averaged(len(cells))
}
