package results

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"cfrlab/lib/dag"
	"cfrlab/lib/ers"
	"cfrlab/lib/table"
)

// discoveredEdges is the value of [Setting.Edges] when each built-in model learns its own graph.
const discoveredEdges = "discovered"

// Prediction is what a model's graph predicts of do on one variable.
type Prediction struct {
	Variable string
	// Rank is 1 for the highest ERS. Tied variables share a rank.
	Rank                    int
	ERS, Lambda1After, Gain float64
}

// Predictions lists, by rank, the scores of the variables that a model was measured on.
//
// They are the scores of the graph that the model follows. That is the given graph, unless the model discovered
// its edges: each score is then the mean over the graphs that its seeds learned, from [Card.Learned].
// The list is empty for a model that is not causal, or whose discovered graph is unknown.
func (s *Study) Predictions(model string) []Prediction {
	if !s.Causal(model) {
		return nil
	}
	predictions := predictionsOf(s.Scores)
	if graph, own := s.Graphs[model]; own {
		predictions = nil
		if scores, err := scoreGraph(context.Background(), graph); err == nil {
			predictions = predictionsOf(scores)
		}
	}
	if s.discovers(model) {
		predictions = s.learnedPredictions(model)
	}
	measured := s.Measured(model)
	return slices.DeleteFunc(predictions, func(p Prediction) bool { return !slices.Contains(measured, p.Variable) })
}

// discovers reports whether a model found its own edges. Older files say so only of the whole study.
func (s *Study) discovers(model string) bool {
	if s.Discovering == nil {
		return s.Edges == discoveredEdges && s.BuiltIn(model)
	}
	return slices.Contains(s.Discovering, model)
}

func predictionsOf(scores *ers.Scores) []Prediction {
	var all []Prediction
	for _, v := range scores.Variables {
		all = append(all, Prediction{
			Variable: v.Name, Rank: v.Rank, ERS: v.ERS, Lambda1After: v.Lambda1After, Gain: v.Gain,
		})
	}
	return all
}

func (s *Study) learnedPredictions(model string) []Prediction {
	graphs := s.learnedScores(model)
	if graphs == nil {
		return nil
	}
	count := float64(len(graphs))
	var all []Prediction
	var negatedERS []float64
	for _, name := range s.Scores.Graph().Names() {
		mean := Prediction{Variable: name}
		for _, scores := range graphs {
			v, err := scores.Variable(name)
			if err != nil {
				return nil
			}
			mean.ERS += v.ERS / count
			mean.Lambda1After += v.Lambda1After / count
			mean.Gain += v.Gain / count
		}
		all = append(all, mean)
		negatedERS = append(negatedERS, -mean.ERS)
	}
	for i, rank := range ers.Ranks(negatedERS) {
		all[i].Rank = rank
	}
	slices.SortStableFunc(all, func(a, b Prediction) int { return a.Rank - b.Rank })
	return all
}

// learnedScores scores the graph that each of a model's seeds learned. It returns nil if any is missing or unusable.
func (s *Study) learnedScores(model string) []*ers.Scores {
	var all []*ers.Scores
	for _, card := range s.Cards {
		if card.Model != model {
			continue
		}
		if card.Learned == "" {
			return nil
		}
		scores, err := scoreGraph(context.Background(), card.Learned) // which is quick: a model has few variables
		if err != nil {
			return nil
		}
		all = append(all, scores)
	}
	return all
}

func scoreGraph(ctx context.Context, text string) (*ers.Scores, error) {
	g, err := dag.Parse(text)
	if err != nil {
		return nil, err
	}
	return ers.Score(ctx, g)
}

// predictor is one of a graph's scores, signed so that lower predicts more robustness.
type predictor struct {
	name  string
	value func(Prediction) float64
}

var predictors = []predictor{
	{name: "ers", value: func(p Prediction) float64 { return -p.ERS }},
	{name: "lambda1_after", value: func(p Prediction) float64 { return p.Lambda1After }},
	{name: "gain", value: func(p Prediction) float64 { return p.Gain }},
}

func (p predictor) values(predictions []Prediction) []float64 {
	values := make([]float64, len(predictions))
	for i, prediction := range predictions {
		values[i] = p.value(prediction)
	}
	return values
}

// Agreement is how well a graph's score predicts a model's robustness:
// Spearman's correlation over the variables, 1 for the predicted order and -1
// for its reverse. It is nil if either side is the same for all variables.
// A category is one variable, with the mean distance of its values.
type Agreement struct {
	Model     string   `json:"model"`
	Predictor string   `json:"predictor"` // ers, lambda1_after or gain
	Raw       *float64 `json:"raw"`
	Scaled    *float64 `json:"scaled"`
	// Marks are the model's own. RankedLast has those of its variables, as [VariableMarks] writes them.
	// A marked variable ranks after all the others, whatever its distance.
	Marks      []Mark   `json:"marks,omitempty"`
	RankedLast []string `json:"ranked_last,omitempty"`
}

// agreements has an entry for each predictor, or none if the model has no predictions. Nil corruptions means all.
func (s *Study) agreements(model string, corruptions []string) []Agreement {
	predictions := s.Predictions(model)
	if len(predictions) == 0 {
		return nil
	}
	var raw, scaled []float64
	var variables []string
	for _, p := range predictions {
		variables = append(variables, p.Variable)
		mean, _ := s.spread(Filter{Model: model, Intervention: p.Variable, Corruptions: corruptions})
		raw = append(raw, mean)
		scaled = append(scaled, mean*s.Importance[p.Variable])
	}
	marked := s.whichAreMarked(model, predictions)
	var all []Agreement
	for _, p := range predictors {
		predicted := p.values(predictions)
		all = append(all, Agreement{
			Model: model, Predictor: p.name,
			Raw:        Spearman(predicted, rankMarkedLast(raw, marked)),
			Scaled:     Spearman(predicted, rankMarkedLast(scaled, marked)),
			Marks:      s.Marks(model, None),
			RankedLast: VariableMarks(s.CardsOf(model), variables...),
		})
	}
	return all
}

// whichAreMarked says of each prediction whether its variable is marked on a model.
func (s *Study) whichAreMarked(model string, predictions []Prediction) []bool {
	marked := make([]bool, len(predictions))
	for i, p := range predictions {
		marked[i] = len(s.InterventionMarks(model, p.Variable)) > 0
	}
	return marked
}

// rankedLastRemark names the variables that rank last because of their marks, if there are any.
func (a Agreement) rankedLastRemark() string {
	if len(a.RankedLast) == 0 {
		return ""
	}
	return table.Marked("ranked last", a.RankedLast...)
}

// Spearman is the rank correlation of a and b, with ties at their mean rank. It is nil if either is constant.
func Spearman(a, b []float64) *float64 {
	rho := stat.Correlation(midRanks(a), midRanks(b), nil)
	if math.IsNaN(rho) {
		return nil
	}
	return &rho
}

func midRanks(values []float64) []float64 {
	ranks := ers.Ranks(values)
	tied := map[int]float64{}
	for _, rank := range ranks {
		tied[rank]++
	}
	middles := make([]float64, len(ranks))
	for i, rank := range ranks {
		middles[i] = float64(rank) + (tied[rank]-1)/2
	}
	return middles
}
