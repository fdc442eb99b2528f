package models

import (
	"encoding/json"
	"errors"
	"path/filepath"

	"cfrlab/internal/params"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/guard"
	"cfrlab/lib/progress"
	"cfrlab/lib/results"
)

// The files of a model's folder.
const (
	DescriptionFile = "model.json"
	WeightsFile     = "model.safetensors"
)

// folderFormat is the version of model.json that is written, and the newest that is read.
const folderFormat = 1

// description is the content of model.json.
type description struct {
	Format   int          `json:"format"`
	Network  savedNetwork `json:"network"`
	Data     savedData    `json:"data"`
	Training savedRun     `json:"training"`
	Card     results.Card `json:"card"`
}

// savedNetwork is all that it takes to build the model's networks again.
type savedNetwork struct {
	Model     string     `json:"model"`
	Version   int        `json:"version"` // of the model's networks
	Profile   Profile    `json:"profile"`
	Layer     Layer      `json:"layer"`
	Edges     Edges      `json:"edges"`
	Free      int        `json:"free"`
	Lipschitz *Lipschitz `json:"lipschitz,omitempty"`
	Augment   []string   `json:"augment,omitempty"`
	Smooth    float64    `json:"smooth,omitempty"`
	Graph     string     `json:"graph"` // the one in the causal layer, as in a .dag file
}

// savedData describes the training data, without any of it.
type savedData struct {
	Name      string             `json:"name"`
	Key       string             `json:"key"`
	Benchmark string             `json:"benchmark,omitempty"`
	Size      [2]int             `json:"size"` // width and height
	Free      int                `json:"free"`
	Grey      bool               `json:"grey,omitempty"`
	Subjects  bool               `json:"subjects,omitempty"`
	Variables []dataset.Variable `json:"variables"`
	Ranges    dataset.Ranges     `json:"ranges"` // of the labels, in normalised units
}

// savedRun records how the model was trained.
type savedRun struct {
	Key       string         `json:"key"` // of the model in the store that it came from
	Seed      int64          `json:"seed"`
	Backend   backend.Name   `json:"backend"`
	Steps     int            `json:"steps"`
	Batch     int            `json:"batch"`
	Rate      float64        `json:"rate"`
	StepLimit int            `json:"step_limit,omitempty"`
	Curve     progress.Curve `json:"curve"`
}

// Savable returns why the model of a resolved c cannot be saved in a folder, if it cannot.
func (c Config) Savable() error {
	info := c.Data.Info()
	switch {
	case c.Network != nil:
		return errors.New("a Network of your own cannot be saved in a folder, which would lack its code")
	case info.Frame != nil && !isCelebA(info):
		return errors.New("the model cannot be saved in a folder, which would lack the code of its data set's Frame")
	}
	return nil
}

// Files builds the folder that [Open] reads, with the model's quality card in it. It writes nothing.
func (m *Model) Files(dir string, card results.Card) ([]guard.File, error) {
	c := m.Config
	if err := c.Savable(); err != nil {
		return nil, err
	}
	if m.saved != nil {
		return nil, errors.New("the model was opened from a folder: copy that folder")
	}
	info, schedule := c.Data.Info(), m.recipe.schedule
	text, err := json.MarshalIndent(description{
		Format: folderFormat,
		Network: savedNetwork{
			Model: c.Model, Version: c.kind().version, Profile: c.Profile, Layer: c.Layer, Edges: c.Edges,
			Free: *c.Free, Lipschitz: c.Lipschitz, Augment: c.Augment, Smooth: c.Smooth, Graph: m.Graph.String(),
		},
		Data: savedData{
			Name: info.Name, Key: info.Key, Benchmark: info.Benchmark, Size: [2]int{info.W, info.H},
			Free: info.Free, Grey: info.Grey, Variables: info.Variables, Ranges: m.ranges(),
			Subjects: dataset.HasSubjects(c.Data),
		},
		Training: savedRun{
			Key: m.Key, Seed: c.Seed, Backend: m.Backend, Steps: schedule.Steps, Batch: schedule.Batch,
			Rate: schedule.Rate, StepLimit: m.StepLimit, Curve: m.Curve,
		},
		Card: card,
	}, "", "  ")
	if err != nil {
		return nil, err
	}
	weights, err := params.Safetensors(m.Weights)
	return []guard.File{
		{Path: filepath.Join(dir, WeightsFile), Data: weights},
		{Path: filepath.Join(dir, DescriptionFile), Data: append(text, '\n')},
	}, err
}
