package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/grid"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/models"
)

// planModels resolves the models to train, and checks them together with the user's own.
func (c Config) planModels(p *grid.Plan, _ models.Defaults) error {
	if slices.Contains(c.Own, nil) {
		return errors.New("one of the models in Own is nil")
	}
	attacked := slices.ContainsFunc(p.Corruptions, corrupt.Kind.IsAttack)
	for _, asked := range c.trainings() {
		training, err := asked.Resolve()
		if err != nil {
			return err
		}
		if err := training.Attackable(); err != nil && attacked {
			return err
		}
		p.Trainings = append(p.Trainings, training)
	}
	data := p.Data.Info()
	for _, g := range c.Own {
		if info := g.Info(); info.W != 0 && (info.W != data.W || info.H != data.H) {
			return fmt.Errorf("%s takes images of %d×%d, but those of %s are %d×%d",
				info.Name, info.W, info.H, data.Name, data.W, data.H)
		}
		if attacked {
			if _, err := models.ComputationOf(g); err != nil {
				return err
			}
		}
	}
	return checkNames(p.Infos())
}

// trainings lists the models to train, before their defaults are filled in.
func (c Config) trainings() (all []models.Config) {
	listed := len(c.Models)+len(c.Variants)+len(c.Own) > 0
	if !listed || c.Train.Network != nil || c.Train.Model != "" && len(c.Models) == 0 {
		all = append(all, c.Train)
	}
	for _, name := range c.Models {
		same := func(other models.Config) bool { return strings.EqualFold(strings.TrimSpace(name), other.Model) }
		if slices.ContainsFunc(all, same) {
			continue
		}
		training := c.Train
		training.Model = strings.TrimSpace(name)
		training.Network = nil
		if len(c.Models) > 1 || c.Train.Network != nil {
			training.Name = ""
		}
		all = append(all, training)
	}
	for _, v := range c.Variants {
		all = append(all, variant(c.Train, v))
	}
	return all
}

// variant is base with the fields that v sets. The data, the seed and the backend are always the study's.
func variant(base, v models.Config) models.Config {
	if v.Network == nil && v.Model == "" {
		v.Model = base.Model
		v.Network = base.Network
	}
	if v.Network == nil {
		v.Lipschitz = cmp.Or(v.Lipschitz, base.Lipschitz)
	}
	v.Data = base.Data
	v.Seed = base.Seed
	v.Backend = base.Backend
	v.Extrapolate = base.Extrapolate
	v.Graph = cmp.Or(v.Graph, base.Graph)
	v.Profile = cmp.Or(v.Profile, base.Profile)
	v.Layer = cmp.Or(v.Layer, base.Layer)
	v.Edges = cmp.Or(v.Edges, base.Edges)
	v.Free = cmp.Or(v.Free, base.Free)
	v.Steps = cmp.Or(v.Steps, base.Steps)
	v.Batch = cmp.Or(v.Batch, base.Batch)
	v.Rate = cmp.Or(v.Rate, base.Rate)
	v.Smooth = cmp.Or(v.Smooth, base.Smooth)
	if v.Augment == nil {
		v.Augment = base.Augment
	}
	return v
}

func checkNames(infos []models.Info) error {
	var names []string
	for _, info := range infos {
		if strings.TrimSpace(info.Name) == "" {
			return errors.New("every model needs a name")
		}
		names = append(names, info.Name)
	}
	if name, found := repeated(names); found {
		return fmt.Errorf("two models are named %q: give each its own name", name)
	}
	return nil
}
