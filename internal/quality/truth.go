package quality

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/lists"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
	"cfrlab/lib/truth"
)

const (
	// The variables share allCases comparisons with the truth, but each has at least leastCases.
	allCases, leastCases = 400, 50
	// identityImages is the number of reconstructions whose identity is measured.
	identityImages = 100
	// fewestPhotographs is the fewest true counterfactuals that a variable is judged by.
	fewestPhotographs = 10
)

// reconstructionIdentity measures whether a reconstruction shows the subject of its input.
func (s *sitting) reconstructionIdentity(ctx context.Context) error {
	if !s.hasIdentity() {
		return nil
	}
	n := min(identityImages, len(s.Items))
	cases, err := s.casesOf(ctx, s.Items[:n], nil)
	if err != nil {
		return err
	}
	score, err := cases.Score(ctx, s.reconstructions[:n])
	s.card.Identity = score.Identity
	return err
}

// casesOf returns a case for every one of the items: with its true counterfactual, if the data set can render that.
func (s *sitting) casesOf(ctx context.Context, items []int, dos []dataset.Do) (*truth.Cases, error) {
	if _, renders := s.Data.(dataset.Simulator); renders {
		return truth.Find(ctx, s.Data, items, dos...)
	}
	return truth.Retrieval(ctx, s.Data, items, dos...)
}

// againstTruth measures the error and the identity of the counterfactuals of one variable.
func (s *sitting) againstTruth(ctx context.Context, effect *results.Effect, swapped swap) error {
	n := min(len(s.Items), max(leastCases, allCases/len(s.Data.Info().Variables)))
	simulator, renders := s.Data.(dataset.Simulator)
	if renders && !s.hasIdentity() {
		// The labels say all, so there is no identity, and the effect already has its error.
		truths, err := dataset.ExtrapolatedTruth(ctx, simulator, s.Items[:n], swapped.dos[:n]...)
		if err != nil {
			return err
		}
		return s.trueResponse(ctx, effect, swapped.variable, s.Items[:n], swapped.dos[:n], truths)
	}
	if !renders {
		if err := s.againstPhotographs(ctx, effect, swapped.variable, n); err != nil {
			return err
		}
	}
	// Photographs give no identity if no other subject was photographed under the same values.
	if !s.hasIdentity() || effect.Identity.Images > 0 {
		return nil
	}
	cases, err := s.casesOf(ctx, s.Items[:n], swapped.dos[:n])
	if err != nil {
		return err
	}
	return s.score(ctx, effect, swapped.variable, cases, swapped.drawn[:n])
}

// againstPhotographs sets variable v of up to n images to values under which their subjects were photographed.
func (s *sitting) againstPhotographs(ctx context.Context, effect *results.Effect, v, n int) error {
	sources, dos, err := truth.Changes(s.Data, s.Items, effect.Variable)
	if err != nil || len(sources) < fewestPhotographs {
		return err
	}
	n = min(n, len(sources))
	cases, err := truth.Find(ctx, s.Data, sources[:n], dos[:n]...)
	if err != nil {
		return err
	}
	drawn, err := draw(ctx, s.model, cases.Inputs, cases.Dos)
	if err != nil {
		return err
	}
	if err := s.score(ctx, effect, v, cases, drawn); err != nil {
		return err
	}
	effect.Photographed = true
	effect.Error = effect.Truth.OverDoingNothing()
	return nil
}

// score fills in what some cases tell of the effect of variable v.
func (s *sitting) score(
	ctx context.Context, effect *results.Effect, v int, cases *truth.Cases, drawn []*picture.Image,
) error {
	score, err := cases.Score(ctx, drawn)
	if err != nil {
		return err
	}
	effect.Identity = score.Identity
	targets, err := truth.Labels(s.Data, s.Graph, cases.Sources, cases.Dos...)
	if err != nil {
		return err
	}
	if err := s.readMeans(ctx, effect.Effectiveness, cases.Means, targets); err != nil || cases.Truths == nil {
		return err
	}

	effect.Truth = score.Error
	if s.hasIdentity() {
		reconstructions := lists.Pick(s.reconstructions, s.positionsOf(cases.Sources))
		effect.Reconstruction = results.Known(truth.Difference(reconstructions, cases.Truths...))
	}
	return s.trueResponse(ctx, effect, v, cases.Sources, cases.Dos, cases.Truths)
}

// positionsOf returns where some of the exam's images stand among the inputs.
func (s *sitting) positionsOf(items []int) []int {
	positions := make([]int, len(items))
	for k, i := range items {
		positions[k] = slices.Index(s.Items, i)
	}
	return positions
}

// trueResponse takes the reference of the effect's response from true counterfactuals. A reader may infer
// variable v from others that go with it, and only these show whether it sees v itself.
func (s *sitting) trueResponse(
	ctx context.Context, effect *results.Effect, v int, sources []int, dos []dataset.Do, truths []*picture.Image,
) error {
	targets, err := truth.Labels(s.Data, s.Graph, sources, dos...)
	if err != nil {
		return err
	}
	readTruths, err := s.Reader.Labels(ctx, truths)
	if err != nil {
		return err
	}
	positions := s.positionsOf(sources)
	asked := moveOf(lists.Pick(s.labels, positions), targets, v)
	read := moveOf(lists.Pick(s.readInputs, positions), readTruths, v)
	effect.Response.Real = responseTo(s.Data.Info().Variables[v], asked, read)
	return nil
}

// readMeans gives each reading its reference for the mean images, which were made for the targets.
func (s *sitting) readMeans(
	ctx context.Context, readings []results.Reading, means []*picture.Image, targets [][]float64,
) error {
	read, err := s.Reader.Labels(ctx, means)
	if err != nil {
		return err
	}
	info := s.Data.Info()
	for k := range readings {
		u := slices.Index(info.Names(), readings[k].Variable)
		if wanted := dataset.Column(targets, u); !floats.HasNaN(wanted) {
			readings[k].MeanImage = valueOf(reading(info.Variables[u], dataset.Column(read, u), wanted))
		}
	}
	return nil
}
