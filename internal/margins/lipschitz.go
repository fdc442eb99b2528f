package margins

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"cfrlab/internal/store"
	"cfrlab/lib/attack"
	"cfrlab/lib/margin"
	"cfrlab/lib/models"
)

// examined is all that the papers' bound needs of a model and that r and ε do not change.
type examined struct {
	Bounds     models.Bounds
	Slopes     attack.Slopes
	Deviations [][]float64
}

// bound fills in the papers' certificate, for a model that their theorem covers.
func (p plan) bound(ctx context.Context, m subject, r *margin.Report) error {
	certifiable := m.base.(models.Certifiable)
	key, err := store.NewKey("constants", version, m.key, len(p.images), p.Dos)
	if err != nil {
		return err
	}
	e, err := stored(ctx, m, key, func() (e examined, err error) {
		if e.Bounds, err = certifiable.Bounds(); err != nil {
			return e, err
		}
		if e.Deviations, err = attack.Deviations(ctx, m.base, p.images); err != nil {
			return e, err
		}
		e.Slopes, err = attack.SampleSlopes(ctx, m.base, p.images, p.Dos)
		return e, err
	})
	if err != nil {
		return err
	}
	return p.certify(certifiable, e, r)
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
