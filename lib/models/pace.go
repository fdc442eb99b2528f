package models

import (
	"context"
	"time"

	"cfrlab/lib/backend"
	"cfrlab/lib/neural"
)

// Pace is the time that the model takes to encode an image and to draw one, with all cores at work.
func (m *Model) Pace(ctx context.Context) (encode, draw time.Duration, err error) {
	short, rows, steps := *m, neural.BatchSize, time.Duration(1)
	if d, stepwise := m.recipe.network.(diffusion); stepwise && m.Config.Profile == Paper {
		steps, d.times = time.Duration(len(d.times)), d.times[:2] // encoding then takes one step, and drawing two
		short.recipe.network = d
	}
	if m.heavy() {
		rows = 1
	}
	info := m.Config.Data.Info()
	batch := neural.Pack(nil, rows, info.W, info.H)
	defer neural.Free(batch)
	encode, err = neural.Throughput(ctx, rows, func() error {
		noise, err := short.Encode(ctx, batch)
		noise.Free()
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	noise, err := short.Encode(ctx, batch)
	defer noise.Free()
	if err != nil {
		return 0, 0, err
	}
	draw, err = neural.Throughput(ctx, rows, func() error {
		drawn, err := short.Draw(ctx, noise)
		neural.Free(drawn)
		return err
	})
	return encode * steps, draw * max(1, steps/2), err
}

// heavy reports whether a batch takes many seconds.
func (m *Model) heavy() bool {
	return m.Config.Profile == Paper && m.Config.kind().family != vaes && m.Config.Backend != backend.CUDA
}
