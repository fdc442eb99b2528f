package models

import (
	"context"
	"time"

	"cfrlab/internal/engine"
)

// abridgement is a decoding with most of its steps left out, and how many times longer the whole one takes.
type abridgement struct {
	decoding     decoding
	encode, draw time.Duration
}

// Pace is the time that the model takes to encode an image and to draw one, with all cores at work.
func (m *Model) Pace(ctx context.Context) (encode, draw time.Duration, err error) {
	timed := *m
	factors := abridgement{encode: 1, draw: 1}
	if m.recipe.abridged != nil {
		factors = *m.recipe.abridged
		timed.decoder = factors.decoding.compile(m.newFunction)
	}
	rows := engine.BatchSize
	if m.heavy() {
		rows = 1
	}
	info := m.Config.Data.Info()
	images := engine.Pack(nil, rows, info.W, info.H)
	defer engine.Free(images)

	encode, err = engine.Throughput(ctx, rows, func() error {
		abducted, err := timed.abduct(ctx, images, nil)
		abducted.free()
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	abducted, err := timed.abduct(ctx, images, nil)
	defer abducted.free()
	if err != nil {
		return 0, 0, err
	}
	draw, err = engine.Throughput(ctx, rows, func() error {
		drawn, err := timed.predict(ctx, abducted)
		engine.Free(drawn)
		return err
	})
	return encode * factors.encode, draw * factors.draw, err
}
