package study

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/store"
	"cfrlab/lib/attack"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

const marginVersion = 1

// MarginConfig says which margins to find.
type MarginConfig struct {
	R      float64 // by default half the typical distance between two test images
	Eps    float64 // by default 0.5
	Images int     // by default 100, or all if there are fewer
	// Dos are the interventions, of which an empty one reconstructs. By default they are that, and each variable at the data set's c.
	Dos []dataset.Do
	// Measure also attacks the model, which then need not be one that can be certified.
	Measure bool
}

// marginPlan is a checked MarginConfig.
type marginPlan struct {
	MarginConfig
	images  []*picture.Image
	typical float64
}

// Check returns what is wrong with c for the model of a resolved training, without training it.
func (c MarginConfig) Check(ctx context.Context, training models.Config) error {
	_, err := c.plan(ctx, training)
	return err
}

func (c MarginConfig) plan(ctx context.Context, training models.Config) (p marginPlan, err error) {
	c.Eps, err = cmp.Or(c.Eps, 0.5), training.Covered()
	if c.Measure {
		_, err = attack.Samples(c.Eps)
		err = cmp.Or(err, training.Attackable())
	}
	if info := training.Data.Info(); c.Dos == nil {
		for c.Dos = []dataset.Do{nil}; training.Intervenes() && len(c.Dos) <= len(info.Variables) && len(info.Variables) > 1; {
			c.Dos = append(c.Dos, dataset.Do{info.Variables[len(c.Dos)-1].Name: info.DefaultC()})
		}
	}
	for _, do := range c.Dos {
		err = cmp.Or(err, training.Check(do))
	}
	if err != nil {
		return p, err
	}
	usual := dataset.Select(training.Data, dataset.Test, 100)
	items, err := testItems(training.Data, cmp.Or(c.Images, len(usual)))
	if err != nil {
		return p, err
	}
	if p.images, err = dataset.Images(ctx, training.Data, items); err != nil {
		return p, err
	}
	if p.typical, err = typicalDistance(ctx, training.Data, usual); err != nil {
		return p, err
	}
	c.R = cmp.Or(c.R, p.typical/2)
	p.MarginConfig = c
	return p, p.demand().Check()
}

func (c MarginConfig) demand() margin.Demand { return margin.Demand{R: c.R, Eps: c.Eps} }

// typicalDistance is the median distance from each of some images, which are in random order, to the next.
func typicalDistance(ctx context.Context, set dataset.Set, items []int) (float64, error) {
	images, err := dataset.Images(ctx, set, items)
	var distances []float64
	for k := 1; k < len(images); k++ {
		distances = append(distances, picture.Distance(images[k-1], images[k]))
	}
	return margin.Median(distances), err
}

// Margins certifies a model on test images, from upper bounds on its constants, and if asked measures its margins by attack.
func Margins(ctx context.Context, m *models.Model, c MarginConfig) (*margin.Report, error) {
	p, err := c.plan(ctx, m.Config)
	if err != nil {
		return nil, err
	}
	info := m.Config.Data.Info()
	r := &margin.Report{
		Model: m.Config.Model, Dataset: info.Name, Seed: m.Config.Seed, Lipschitz: m.Config.Lipschitz,
		Demand: p.demand(), N: len(p.images), Level: margin.Level(3 * info.W * info.H), Typical: p.typical,
	}
	for _, do := range p.Dos {
		name := results.Do(results.None)
		if len(do) > 0 {
			name = do.String()
		}
		r.Interventions = append(r.Interventions, margin.Intervened{Name: name})
	}
	e, err := p.examine(ctx, m)
	if err != nil {
		return nil, err
	}
	r.Reconstruction, r.MeanImage = e.Reconstruction, e.MeanImage
	if refusal := m.Config.Covered(); refusal != nil {
		r.Refusal = refusal.Error()
	} else if err := p.certify(m, e, r); err != nil {
		return nil, err
	}
	if p.Measure {
		err = p.measure(ctx, m, r)
	}
	return r, err
}

// examined is all that a report needs of a model that r and ε do not change.
type examined struct {
	Reconstruction, MeanImage float64
	Bounds                    models.Bounds
	Slopes                    attack.Slopes
	Deviations                [][]float64
}

func (p marginPlan) examine(ctx context.Context, m *models.Model) (examined, error) {
	key, err := store.NewKey("constants", marginVersion, m.Key, len(p.images), p.Dos)
	if err != nil {
		return examined{}, err
	}
	return store.Get(ctx, key, func() (e examined, err error) {
		drawn, err := m.Counterfactual(ctx, p.images)
		if err != nil {
			return e, err
		}
		mean, err := dataset.MeanImage(ctx, m.Config.Data)
		if err != nil {
			return e, err
		}
		if e.Reconstruction, e.MeanImage = difference(p.images, drawn), difference(p.images, []*picture.Image{mean}); m.Config.Covered() != nil {
			return e, nil //nolint:nilerr // the report gives the reason
		}
		if e.Bounds, err = m.Bounds(); err != nil {
			return e, err
		}
		if e.Deviations, err = attack.Deviations(ctx, m, p.images); err != nil {
			return e, err
		}
		e.Slopes, err = attack.SampleSlopes(ctx, m, p.images, p.Dos)
		return e, err
	})
}

func (p marginPlan) certify(m *models.Model, e examined, r *margin.Report) error {
	r.A, r.B = margin.Bound{Upper: e.Bounds.Decoder, Sampled: e.Slopes.Decoder}, margin.Bound{Upper: e.Bounds.Mean, Sampled: e.Slopes.Mean}
	r.C.Sampled, r.Global = e.Slopes.Deviation, e.Bounds.Deviation == 0
	for k, do := range p.Dos {
		gain, err := m.Gain(do)
		if err != nil {
			return err
		}
		i := &r.Interventions[k]
		i.Gain, i.K = margin.Bound{Upper: gain, Sampled: e.Slopes.Gain[k]}, margin.Bound{Upper: r.A.Upper * gain, Sampled: e.Slopes.K[k]}
		for _, sigma := range e.Deviations {
			constants, reach := margin.Constants{K: i.K.Upper, B: r.B.Upper, C: e.Bounds.Deviation, S: floats.Norm(sigma, 2), Dims: len(sigma)}, math.Inf(1)
			if e.Bounds.Logarithmic { // within this reach, no σ grows by more than e
				constants.C, reach = math.E*slices.Max(sigma)*e.Bounds.Deviation, 1/e.Bounds.Deviation
			}
			cert, err := constants.Certify(r.Demand)
			if err != nil {
				return err
			}
			cert = margin.Certificate{M1: min(cert.M1, reach), M2: min(cert.M2, reach), Margin: min(cert.Margin, reach)}
			if i.Certified, r.C.Upper = append(i.Certified, cert.Margin), max(r.C.Upper, constants.C); i.Certificate == nil || cert.Margin < i.Margin {
				i.Certificate = &cert
			}
		}
	}
	r.Certificate = r.Interventions[0].Certificate
	return nil
}

func (p marginPlan) measure(ctx context.Context, m *models.Model, r *margin.Report) error {
	attacker, err := attack.New(m)
	if err != nil {
		return err
	}
	task := progress.Start(ctx, "attacking "+r.Label(), 0, len(p.Dos))
	for k, do := range p.Dos {
		key, err := store.NewKey("margins", marginVersion, attack.Version, m.Key, len(p.images), r.Demand, r.Interventions[k].Name)
		if err != nil {
			return err
		}
		measured, err := store.Get(ctx, key, func() ([]float64, error) { return attacker.Margins(ctx, p.images, do, r.Demand) })
		if err != nil {
			return err
		}
		for _, value := range measured {
			r.Interventions[k].Measured = append(r.Interventions[k].Measured, min(value, 255*r.Level))
		}
		task.Step()
	}
	return nil
}
