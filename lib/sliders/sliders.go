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
	page string
	//go:embed sliders.js
	script string
)

// request is the whole state of the controls.
type request struct {
	Image int        `json:"image"` // counts through the test images
	Do    dataset.Do `json:"do"`
}

type answer struct {
	Pictures []string  `json:"pictures"` // the input, the counterfactual and any truth, as data URIs
	Latents  []float64 `json:"latents"`
	Error    string    `json:"error"`
}

type viewer struct {
	model *models.Model
	items []int
}

// Show opens a slider for each variable, or a menu for one with words, until the reader presses Done.
// They start from the values in start, if any is given. Meanwhile no other cell runs.
// With no browser it draws once and returns.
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
	state := request{Do: dataset.Do{}}
	for i, c := range resolved {
		state.Do[info.Variables[i].Name] = c
	}
	v := viewer{model: m, items: dataset.Select(m.Config.Data, dataset.Test, 0)}
	if len(v.items) == 0 {
		return fmt.Errorf("%s has no test images", info.Name)
	}
	return live.Widget[request]{
		Page: page, Script: script,
		Settings: map[string]any{
			"variables": info.Variables, "do": state.Do, "model": m.Config.Name,
			"status": status(info),
		},
		Answer: func(r request) any {
			if r.Do != nil { // it is not in the page's hello
				state = r
			}
			return v.answer(ctx, state)
		},
		Last: func(live.Ending) (string, string, error) {
			images, _, err := v.draw(context.WithoutCancel(ctx), state)
			if err != nil {
				return "", "", err
			}
			columns := []string{"input", m.Config.Name, "truth"}[:len(images)]
			figure := chart.Images(state.Do.InWords(info), columns, chart.Row{Images: images})
			return figure.HTML(), "Run the cell to move the sliders again.", figure.Err()
		},
	}.Run(ctx)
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

func (v viewer) answer(ctx context.Context, r request) (a answer) {
	images, latents, err := v.draw(ctx, r)
	if err != nil {
		return answer{Error: err.Error()}
	}
	for _, image := range images {
		a.Pictures = append(a.Pictures, image.DataURI())
	}
	a.Latents = latents
	return a
}
