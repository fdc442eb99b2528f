// Package margins finds the robustness margins of a model on test images. It certifies them from below, with the
// bounds of package margin, and measures them from above, with package attack. Start with [Find].
package margins

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/grid"
	"cfrlab/internal/identity"
	"cfrlab/internal/quality"
	"cfrlab/internal/store"
	"cfrlab/lib/attack"
	"cfrlab/lib/dataset"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
	"cfrlab/lib/progress"
	"cfrlab/lib/truth"
)

// version must change with the way a margin is found.
const version = 1

const (
	defaultEps    = 0.5
	defaultImages = 100
)

// Config says which margins to find.
type Config struct {
	Data   dataset.Set // by default that of a [models.Model]
	R      float64     // by default half the typical distance between two test images
	Eps    float64     // by default 0.5
	Images int         // by default 100, or all if there are fewer
	// Dos are the interventions, of which an empty one reconstructs. By default they are the reconstruction,
	// each category at each of its values, and each other variable at the data set's c.
	Dos []dataset.Do
	// ReconstructionOnly leaves out the interventions from that default.
	ReconstructionOnly bool
	// Measure also attacks the model, which then need not be one that can be certified.
	Measure bool
}

// plan is a checked Config.
type plan struct {
	Config
	images   []*picture.Image
	subjects [][]int // of the images
	typical  float64 // the distance between two test images
}

// Check returns what is wrong with c for the model of a resolved training, without training it.
func (c Config) Check(ctx context.Context, training models.Config) error {
	refusal := training.Covered()
	if c.Measure {
		refusal = training.Attackable()
	}
	if refusal != nil {
		return refusal
	}
	c.Data = training.Data
	p, err := c.plan(ctx, training.Info())
	if err != nil {
		return err
	}
	return training.Check(p.Dos...)
}

func (c Config) plan(ctx context.Context, model models.Info) (p plan, err error) {
	if c.Data == nil {
		return p, errors.New("margins are found on test images: give the data set as Data")
	}
	c.Eps = cmp.Or(c.Eps, defaultEps)
	if c.Measure {
		if _, err := attack.Samples(c.Eps); err != nil {
			return p, err
		}
	}
	if c.Dos == nil {
		c.Dos = c.defaultDos(model)
	}
	usual := dataset.Select(c.Data, dataset.Test, defaultImages)
	items, err := quality.TestItems(c.Data, cmp.Or(c.Images, len(usual)))
	if err != nil {
		return p, err
	}
	if p.images, err = dataset.Images(ctx, c.Data, items); err != nil {
		return p, err
	}
	p.subjects = grid.Subjects(c.Data, items)
	if p.typical, err = typicalDistance(ctx, c.Data, usual); err != nil {
		return p, err
	}
	c.R = cmp.Or(c.R, p.typical/2)
	p.Config = c
	return p, p.demand().Check()
}

func (c Config) defaultDos(model models.Info) []dataset.Do {
	dos := []dataset.Do{nil}
	info := c.Data.Info()
	if c.ReconstructionOnly || model.NoDo || len(info.Variables) < 2 {
		return dos
	}
	for _, v := range info.Variables {
		if v.IsCategory() {
			dos = append(dos, dataset.SweepValues(nil, v)...)
		} else {
			dos = append(dos, dataset.Do{v.Name: info.DefaultC()})
		}
	}
	return dos
}

func (c Config) demand() margin.Demand { return margin.Demand{R: c.R, Eps: c.Eps} }

// typicalDistance is the median distance from each of some images, which are in random order, to the next.
func typicalDistance(ctx context.Context, set dataset.Set, items []int) (float64, error) {
	images, err := dataset.Images(ctx, set, items)
	if err != nil {
		return 0, err
	}
	var distances []float64
	for k := 1; k < len(images); k++ {
		distances = append(distances, picture.Distance(images[k-1], images[k]))
	}
	return margin.Median(distances), nil
}

// Find certifies a model on test images, from upper bounds on its constants.
// If asked, it also measures its margins by attack.
func Find(ctx context.Context, g models.Generator, c Config) (*margin.Report, error) {
	m, ours := g.(*models.Model)
	if ours && c.Data == nil {
		c.Data = m.Config.Data
	}
	refusal := models.Covered(g)
	if refusal != nil && !c.Measure {
		return nil, refusal
	}
	var attacker *attack.Attacker
	var err error
	if c.Measure {
		if attacker, err = attack.New(g); err != nil {
			return nil, err
		}
	}
	if c.Data != nil {
		if c.Data, err = dataset.Validate(ctx, c.Data); err != nil {
			return nil, err
		}
	}
	p, err := c.plan(ctx, g.Info())
	if err != nil {
		return nil, err
	}
	identified, err := identity.Of(ctx, g, c.Data, c.Data.Info().DefaultC())
	if err != nil {
		return nil, err
	}
	key := identified.StoreKey(c.Data, g.Info().Seed)

	r := p.newReport(g.Info())
	if ours {
		r.Lipschitz = m.Config.Lipschitz
	}
	e, err := p.examine(ctx, g, key)
	if err != nil {
		return nil, err
	}
	r.Reconstruction = e.Reconstruction
	r.MeanImage = e.MeanImage
	if err := p.mark(ctx, identified, r); err != nil {
		return nil, err
	}
	r.Marks = r.AllMarks() // so that its JSON has them all
	if refusal != nil {
		r.Refusal = refusal.Error()
	} else if err := p.certify(g.(models.Certifiable), e, r); err != nil {
		return nil, err
	}
	if c.Measure {
		err = p.measure(ctx, attacker, key, r)
	}
	return r, err
}

func (p plan) newReport(model models.Info) *margin.Report {
	info := p.Data.Info()
	r := &margin.Report{
		Model: model.Name, Dataset: info.Name, Seed: model.Seed, StepLimit: model.StepLimit,
		Demand: p.demand(), N: len(p.images), Level: margin.Level(3 * info.W * info.H), Typical: p.typical,
		Subjects: p.subjects,
	}
	for _, do := range p.Dos {
		_, name := grid.DescribeDo(info, do)
		r.Interventions = append(r.Interventions, margin.Intervened{Name: name})
	}
	return r
}

// examined is all that a report needs of a model and that r and ε do not change.
type examined struct {
	Reconstruction, MeanImage float64
	// The rest is filled in only for a model that can be certified.
	Bounds     models.Bounds
	Slopes     attack.Slopes
	Deviations [][]float64
}

func (p plan) examine(ctx context.Context, g models.Generator, modelKey string) (examined, error) {
	key, err := store.NewKey("constants", version, modelKey, len(p.images), p.Dos)
	if err != nil {
		return examined{}, err
	}
	return store.Get(ctx, key, func() (e examined, err error) {
		drawn, err := models.Counterfactual(ctx, g, p.images)
		if err != nil {
			return e, err
		}
		mean, err := dataset.MeanImage(ctx, p.Data)
		if err != nil {
			return e, err
		}
		e.Reconstruction = truth.Difference(p.images, drawn...)
		e.MeanImage = truth.Difference(p.images, mean)
		if covered := models.Covered(g) == nil; !covered {
			return e, nil
		}
		if e.Bounds, err = g.(models.Certifiable).Bounds(); err != nil {
			return e, err
		}
		if e.Deviations, err = attack.Deviations(ctx, g, p.images); err != nil {
			return e, err
		}
		e.Slopes, err = attack.SampleSlopes(ctx, g, p.images, p.Dos)
		return e, err
	})
}

// certify fills in the report's constants, and a certificate for each image under each intervention.
func (p plan) certify(m models.Certifiable, e examined, r *margin.Report) error {
	r.A = margin.Bound{Upper: e.Bounds.Decoder, Sampled: e.Slopes.Decoder}
	r.B = margin.Bound{Upper: e.Bounds.Mean, Sampled: e.Slopes.Mean}
	r.C.Sampled = e.Slopes.Deviation
	r.Global = e.Bounds.Deviation == 0
	for k, do := range p.Dos {
		gain, err := m.Gain(do)
		if err != nil {
			return err
		}
		under := &r.Interventions[k]
		under.Gain = margin.Bound{Upper: gain, Sampled: e.Slopes.Gain[k]}
		under.K = margin.Bound{Upper: r.A.Upper * gain, Sampled: e.Slopes.K[k]}
		for _, sigma := range e.Deviations {
			constants, reach := constantsAt(e.Bounds, under.K.Upper, sigma)
			c, err := constants.Certify(r.Demand)
			if err != nil {
				return err
			}
			c = margin.Certificate{M1: min(c.M1, reach), M2: min(c.M2, reach), Margin: min(c.Margin, reach)}
			under.Certified = append(under.Certified, c.Margin)
			r.C.Upper = max(r.C.Upper, constants.C)
			if under.Certificate == nil || c.Margin < under.Margin {
				under.Certificate = &c
			}
		}
	}
	r.Certificate = r.Interventions[0].Certificate
	return nil
}

// constantsAt returns the theorem's constants at an image whose deviations are sigma,
// and the distance from that image within which they hold.
func constantsAt(b models.Bounds, k float64, sigma []float64) (constants margin.Constants, reach float64) {
	constants = margin.Constants{K: k, B: b.Mean, C: b.Deviation, S: floats.Norm(sigma, 2), Dims: len(sigma)}
	if !b.Logarithmic {
		return constants, math.Inf(1)
	}
	// Within this reach ln σ moves by at most 1, so no σ grows by more than a factor of e.
	constants.C = math.E * slices.Max(sigma) * b.Deviation
	return constants, 1 / b.Deviation
}

// measure fills in the margins that the attack finds.
func (p plan) measure(ctx context.Context, attacker *attack.Attacker, modelKey string, r *margin.Report) error {
	blackToWhite := 255 * r.Level
	task := progress.Start(ctx, "attacking "+r.Label(), 0, len(p.Dos))
	for k, do := range p.Dos {
		under := &r.Interventions[k]
		_, inNumbers := grid.DescribeDo(dataset.Info{}, do)
		key, err := store.NewKey("margins", version, attack.Version, modelKey, len(p.images), r.Demand, inNumbers)
		if err != nil {
			return err
		}
		measured, err := store.Get(ctx, key, func() ([]float64, error) {
			return attacker.Margins(ctx, p.images, do, r.Demand)
		})
		if err != nil {
			return err
		}
		for _, value := range measured {
			under.Measured = append(under.Measured, min(value, blackToWhite))
		}
		task.Step()
	}
	return nil
}
