// Package sliders lets a reader move c in a notebook cell, and redraws the
// model's counterfactual beside the true one. Start with [Show].
package sliders

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"

	"cfrlab/internal/live"
	"cfrlab/lib/chart"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

var (
	//go:embed sliders.html
	controls string
	//go:embed sliders.js
	script string
)

// request is the whole state of the controls.
type request struct {
	Image int        `json:"image"` // counts through the test images
	Do    dataset.Do `json:"do"`
}

// view is what the page shows.
type view struct {
	Pictures []string  `json:"pictures"` // the input, the counterfactual and any truth, as data URIs
	Latents  []float64 `json:"latents"`
}

type viewer struct {
	model *models.Model
	items []int
}

// Show opens a slider for each variable, or a menu for one with words, and returns at once.
// They start from the values in start, if any is given. They stay live while other cells run.
// The saved notebook keeps a picture of how they start.
func Show(ctx context.Context, m *models.Model, start ...dataset.Do) error {
	do := dataset.Do{}
	for _, values := range start {
		maps.Copy(do, values)
	}
	info := m.Config.Data.Info()
	if !m.Config.Intervenes() {
		return m.Config.Check(dataset.Do{info.Variables[0].Name: 0}) // which says why
	}
	if err := m.Config.Check(do); err != nil {
		return err
	}
	resolved, err := do.Resolve(info)
	if err != nil {
		return err
	}
	first := request{Do: dataset.Do{}}
	for i, c := range resolved {
		first.Do[info.Variables[i].Name] = c
	}
	v := viewer{model: m, items: dataset.Select(m.Config.Data, dataset.Test, 0)}
	if len(v.items) == 0 {
		return fmt.Errorf("%s has no test images", info.Name)
	}
	still, err := v.still(ctx, first)
	if err != nil {
		return err
	}
	return live.Widget[request]{
		Subject:  fmt.Sprint("sliders ", m.Config.Name, m.Key, first.Do),
		Still:    still,
		Controls: controls,
		Script:   script,
		Settings: map[string]any{"variables": info.Variables, "do": first.Do, "model": m.Config.Name},
		Answer:   v.answer,
	}.Open()
}

// status tells the reader how to use the controls.
func status(info dataset.Info) string {
	control := "Drag a slider"
	if slices.ContainsFunc(info.Variables, func(v dataset.Variable) bool { return len(v.Words) > 0 }) {
		control = "Drag a slider or choose a word"
	}
	return control + " to set its variable, and untick it to let the variable follow its causes again."
}

func (v viewer) draw(ctx context.Context, r request) (images []*picture.Image, latents []float64, err error) {
	set := v.model.Config.Data
	item := []int{v.items[max(0, r.Image)%len(v.items)]}
	input, err := dataset.Images(ctx, set, item)
	if err != nil {
		return nil, nil, err
	}
	z, err := v.model.Latents(ctx, input, r.Do)
	if err != nil {
		return nil, nil, err
	}
	drawn, err := v.model.Counterfactual(ctx, input, r.Do)
	var truth []*picture.Image
	if simulator, known := set.(dataset.Simulator); known && err == nil {
		truth, err = dataset.ExtrapolatedTruth(ctx, simulator, item, r.Do)
	}
	return slices.Concat(input, drawn, truth), z[0], err
}

// still is the HTML of the pictures for a request, with no controls.
func (v viewer) still(ctx context.Context, r request) (string, error) {
	images, _, err := v.draw(ctx, r)
	if err != nil {
		return "", err
	}
	columns := []string{"input", v.model.Config.Name, "truth"}[:len(images)]
	figure := chart.Images(r.Do.InWords(v.model.Config.Data.Info()), columns, chart.Row{Images: images})
	return figure.HTML(), figure.Err()
}

func (v viewer) answer(ctx context.Context, r request) live.Answer {
	images, latents, err := v.draw(ctx, r)
	if err != nil {
		return live.Answer{Problem: err.Error()}
	}
	drawn := view{Latents: latents}
	for _, image := range images {
		drawn.Pictures = append(drawn.Pictures, image.DataURI())
	}
	return live.Answer{View: drawn, Status: status(v.model.Config.Data.Info())}
}
