package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"cfrlab/lib/backend"
)

// cellFormat is a notebook cell that draws counterfactuals. Its one argument is the value of light, in hundredths.
const cellFormat = `import (
	"cfrlab/datasets/pendulum"
	"cfrlab/lib/chart"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/nb"
)
%%%%
ctx := nb.Context()
data := nb.Must(pendulum.New(1))
m := nb.Must(models.Train(ctx, models.Config{Data: data, Steps: 20}))
images := nb.Must(dataset.Sample(ctx, data, 6))
drawn := nb.Must(m.Counterfactual(ctx, images, dataset.Do{"light": 0.%02d}))
nb.Show(chart.Images("", nil, chart.Row{"", drawn}))`

// warmCell times a cell that is edited and run again, after a first run has stored its model.
// GoNB's clock has whole seconds, so the time is the mean over many edits.
func warmCell(dir string, _ int, on backend.Name) outcome {
	const edits = 15
	var cells []any
	for k := range 1 + edits {
		cells = append(cells, map[string]any{
			"cell_type":       "code",
			"source":          fmt.Sprintf(cellFormat, k),
			"metadata":        struct{}{},
			"outputs":         []any{},
			"execution_count": nil,
		})
	}
	notebook := map[string]any{"nbformat": 4, "nbformat_minor": 4, "metadata": struct{}{}, "cells": cells}
	path := filepath.Join(dir, "cell.ipynb")
	must(0, os.WriteFile(path, must(json.Marshal(notebook)), 0o666))
	must(exec.Command("bin/cfrlab", "check", "--save", "--backend", string(on), path).Output())

	var ran struct {
		Cells []struct {
			Metadata struct{ Execution map[string]time.Time }
		}
	}
	must(0, json.Unmarshal(must(os.ReadFile(path)), &ran))
	start := ran.Cells[1].Metadata.Execution["iopub.status.busy"]
	end := ran.Cells[edits].Metadata.Execution["iopub.status.idle"]
	return outcome{Seconds: end.Sub(start).Seconds() / edits}
}
