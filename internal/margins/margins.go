// Package margins finds the robustness margins of a model on test images. It certifies them from below, by the
// papers' bound (lipschitz.go) and by sampling (smoothing.go). It measures them from above, with package attack.
// Start with [Find].
package margins

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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

	// Smooth is the deviation σ of the noise that is added to the input, for a certificate by sampling.
	// By default it is the one that the model was trained with, if any.
	Smooth float64
	// Pairs is the number of pairs of noisy runs for each image, by default 500.
	Pairs int
	// Confidence is that of each certificate by sampling, by default 0.999.
	Confidence float64
	// Seed is that of the noise, by default the model's.
	Seed int64
}

// plan is a checked Config.
type plan struct {
	Config
	images   []*picture.Image
	subjects [][]int           // of the images
	typical  float64           // the distance between two test images
	noise    *margin.Smoothing // nil if the model is not smoothed
}

// Check returns what is wrong with c for the model of a resolved training, without training it.
func (c Config) Check(ctx context.Context, training models.Config) error {
	refusal := c.uncertifiable(training.Info(), training.Covered())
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
	if p.noise, err = c.smoothing(model); err != nil {
		return p, err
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

// Find certifies a model on test images: by the papers' bound if their theorem covers it, and by sampling if it is
// smoothed. If asked, it also measures its margins by attack.
func Find(ctx context.Context, g models.Generator, c Config) (*margin.Report, error) {
	trained, ours := g.(*models.Model)
	if ours && c.Data == nil {
		c.Data = trained.Config.Data
	}
	refusal := covered(g)
	if err := c.uncertifiable(g.Info(), refusal); err != nil {
		return nil, err
	}
	var err error
	if c.Data != nil {
		if c.Data, err = dataset.Validate(ctx, c.Data); err != nil {
			return nil, err
		}
	}
	p, err := c.plan(ctx, g.Info())
	if err != nil {
		return nil, err
	}
	var attacker attacker
	if c.Measure {
		if attacker, err = p.newAttacker(g); err != nil {
			return nil, err
		}
	}
	m, err := p.identify(ctx, g)
	if err != nil {
		return nil, err
	}

	r := p.newReport(g.Info())
	if ours {
		r.Lipschitz = trained.Config.Lipschitz
	}
	if err := p.addQuality(ctx, m, r); err != nil {
		return nil, err
	}
	if refusal != nil {
		r.Refusal = refusal.Error()
	} else if err := p.bound(ctx, m, r); err != nil {
		return nil, err
	}
	if p.noise != nil {
		if err := p.sample(ctx, m, r); err != nil {
			return nil, err
		}
	}
	if c.Measure {
		err = p.measure(ctx, attacker, m, r)
	}
	return r, err
}

// covered returns why the papers' bound cannot be computed for a model, if it cannot.
func covered(g models.Generator) error {
	if err := models.Covered(g); err != nil || g.Info().Side == 0 {
		return err
	}
	_, err := g.(models.Certifiable).Bounds() // which refuses a model that resizes its images
	return err
}

// uncertifiable returns an error if there is nothing to find: the papers' bound is refused,
// the model is not smoothed, and no attack was asked for.
func (c Config) uncertifiable(model models.Info, refusal error) error {
	if refusal == nil || c.Measure || cmp.Or(c.Smooth, model.Smooth) != 0 {
		return nil
	}
	return fmt.Errorf("%w. %s", refusal, margin.SmoothAdvice)
}

// subject is the model whose margins are found.
type subject struct {
	// Model is the smoothed model, or base itself if no noise is added.
	identity.Model
	base models.Generator
	key  string // stands for Model in the key of a result
}

func (p plan) identify(ctx context.Context, g models.Generator) (subject, error) {
	measured := g
	if p.noise != nil {
		measured = p.smoothed(g)
	}
	identified, err := identity.Of(ctx, measured, p.Data, p.Data.Info().DefaultC())
	if err != nil {
		return subject{}, err
	}
	key := identified.StoreKey(p.Data, g.Info().Seed)
	if p.noise != nil { // a model that is known by its answers may give the same ones under two noises
		key += fmt.Sprintf(", σ = %v, seed %d", p.noise.Sigma, p.smoothed(g).Seed)
	}
	return subject{Model: identified, base: g, key: key}, nil
}

// stored is [store.Get], unless the model is random. Nothing of such a model is stored.
func stored[T any](ctx context.Context, m subject, key store.Key, compute func() (T, error)) (T, error) {
	if m.Random {
		return compute()
	}
	return store.Get(ctx, key, compute)
}

func (p plan) newReport(model models.Info) *margin.Report {
	info := p.Data.Info()
	r := &margin.Report{
		Model: model.Name, Dataset: info.Name, Seed: model.Seed, StepLimit: model.StepLimit,
		Demand: p.demand(), N: len(p.images), Level: margin.Level(3 * info.W * info.H), Typical: p.typical,
		Subjects: p.subjects, Smoothing: p.noise,
	}
	for _, do := range p.Dos {
		_, name := grid.DescribeDo(info, do)
		r.Interventions = append(r.Interventions, margin.Intervened{Name: name})
	}
	return r
}

// attacker is [attack.Attacker] or [attack.Smoothed].
type attacker interface {
	Margins(ctx context.Context, images []*picture.Image, do dataset.Do, demand margin.Demand) ([]float64, error)
}

func (p plan) newAttacker(g models.Generator) (attacker, error) {
	if p.noise != nil {
		return attack.NewSmoothed(p.smoothed(g))
	}
	return attack.New(g)
}

// measure fills in the margins that the attack finds.
func (p plan) measure(ctx context.Context, attacker attacker, m subject, r *margin.Report) error {
	blackToWhite := 255 * r.Level
	task := progress.Start(ctx, "attacking "+r.Label(), 0, len(p.Dos))
	for k, do := range p.Dos {
		under := &r.Interventions[k]
		_, inNumbers := grid.DescribeDo(dataset.Info{}, do)
		key, err := store.NewKey("margins", version, attack.Version, m.key, len(p.images), r.Demand, inNumbers)
		if err != nil {
			return err
		}
		measured, err := stored(ctx, m, key, func() ([]float64, error) {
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
