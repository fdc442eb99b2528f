package chart

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cfrlab/internal/names"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
	"cfrlab/lib/results"
)

// Model draws counterfactuals, under one intervention for all the images or under one for each.
// A trained model of package models is one.
type Model interface {
	Counterfactual(ctx context.Context, images []*picture.Image, dos ...dataset.Do) ([]*picture.Image, error)
}

// sampleSize is the number of test images on a sheet. They are those of [dataset.Sample].
const sampleSize = 6

// Samples is a sheet of six test images of a data set.
func Samples(ctx context.Context, data dataset.Set) ImageSheet {
	return inputSheet(ctx, data.Info().Name, "", data)
}

func inputSheet(ctx context.Context, title, label string, data dataset.Set) ImageSheet {
	images, err := dataset.Sample(ctx, data, sampleSize)
	if err != nil {
		return Sheet(title).failed(err)
	}
	return Sheet(title).Row(label, images)
}

// TrueCounterfactuals is a sheet of six test images, with a row of their true counterfactuals for each intervention.
func TrueCounterfactuals(ctx context.Context, data dataset.Simulator, dos ...dataset.Do) ImageSheet {
	s := inputSheet(ctx, "True counterfactuals", "as it is", data)
	for _, do := range dos {
		s = s.trueRow(ctx, doLabel(data, do), data, do)
	}
	return s
}

// Counterfactuals is a sheet of six test images, with a row of a model's counterfactuals for each intervention.
func Counterfactuals(ctx context.Context, model Model, data dataset.Set, dos ...dataset.Do) ImageSheet {
	s := inputSheet(ctx, "Counterfactuals", "input", data)
	for _, do := range dos {
		s = s.modelRow(ctx, doLabel(data, do), model, do)
	}
	return s
}

// BesideTruth is a sheet of six test images, a model's counterfactuals of them, and the true counterfactuals.
func BesideTruth(ctx context.Context, model Model, data dataset.Simulator, do dataset.Do) ImageSheet {
	s := inputSheet(ctx, doLabel(data, do), "input", data)
	s = s.modelRow(ctx, "model", model, do)
	return s.trueRow(ctx, "truth", data, do)
}

func doLabel(data dataset.Set, do dataset.Do) string {
	if len(do) == 0 {
		return results.Do(results.None)
	}
	return do.InWords(data.Info())
}

// modelRow adds a model's counterfactuals of the first row.
func (s ImageSheet) modelRow(ctx context.Context, label string, model Model, do dataset.Do) ImageSheet {
	if s.rowErr != nil {
		return s
	}
	images, err := model.Counterfactual(ctx, s.rows[0].Images, do)
	if err != nil {
		return s.failed(err)
	}
	return s.Row(label, images)
}

// trueRow adds the true counterfactuals of the images of inputSheet.
func (s ImageSheet) trueRow(ctx context.Context, label string, data dataset.Simulator, do dataset.Do) ImageSheet {
	if s.rowErr != nil {
		return s
	}
	images, err := dataset.Truth(ctx, data, dataset.Select(data, dataset.Test, sampleSize), do)
	if err != nil {
		return s.failed(err)
	}
	return s.Row(label, images)
}

// sweptValues are values of c, in normalised units, that lie within the data.
var sweptValues = []float64{-0.8, -0.4, 0, 0.4, 0.8}

// Sweep is a sheet of a model's counterfactuals of one test image. Each row moves a variable from
// c = -0.8 to c = 0.8. With no variables named, it has a row for every one.
// A category takes each of its values instead.
func Sweep(ctx context.Context, model Model, data dataset.Set, variables ...string) ImageSheet {
	s := Sheet("Counterfactuals at five values of c").Columns(Labels(sweptValues...)...)
	info := data.Info()
	image, err := firstImage(ctx, data)
	if err != nil {
		return s.failed(err)
	}
	if len(variables) == 0 {
		variables = info.Names()
	}
	for _, variable := range variables {
		var dos []dataset.Do
		for _, c := range sweptValues {
			dos = append(dos, dataset.Do{variable: c})
		}
		if v, err := names.Find("variable", variable, info.Names()); err == nil && info.Variables[v].IsCategory() {
			dos = dataset.SweepValues(nil, info.Variables[v])
			s = s.namingValues(info.Variables[v], len(variables))
		}
		images, err := model.Counterfactual(ctx, slices.Repeat(image, len(dos)), dos...)
		if err != nil {
			return s.failed(err)
		}
		s = s.Row(results.Do(variable), images)
	}
	return s
}

// namingValues says which value of a category each column of a sweep has, given the number of rows.
func (s ImageSheet) namingValues(category dataset.Variable, rows int) ImageSheet {
	if rows == 1 {
		return s.Titled("Counterfactuals at each value of " + category.Name).Columns(category.Words...)
	}
	s.Caption += fmt.Sprintf("%s is not set to c, but to %s. ", category.Name, strings.Join(category.Words, ", "))
	return s
}

// Severities is a sheet of one test image, with a row for each corruption and a column for each severity.
// The names are those of [corrupt.Named].
func Severities(ctx context.Context, data dataset.Set, corruptions ...string) ImageSheet {
	var severities []int
	for severity := 1; severity <= corrupt.Severities; severity++ {
		severities = append(severities, severity)
	}
	s := Sheet("Severity").Columns(Labels(severities...)...)
	rows, err := corruptedRows(ctx, data, corruptions, severities)
	if err != nil {
		return s.failed(err)
	}
	s.rows = rows
	return s.redrawn()
}

// AtSeverity is a sheet of one test image under each corruption, in one row. The names are those of [corrupt.Named].
func AtSeverity(ctx context.Context, severity int, data dataset.Set, corruptions ...string) ImageSheet {
	title := fmt.Sprintf("At severity %d", severity)
	rows, err := corruptedRows(ctx, data, corruptions, []int{severity})
	if err != nil {
		return Sheet(title).failed(err)
	}
	var labels []string
	var images []*picture.Image
	for _, row := range rows {
		labels = append(labels, row.Label)
		images = append(images, row.Images...)
	}
	return Strip(title, images...).Columns(labels...)
}

// corruptedRows has a row for each corruption of the first test image, with an image for each severity.
func corruptedRows(ctx context.Context, data dataset.Set, corruptions []string, severities []int) ([]Row, error) {
	kinds, err := corrupt.Named(corruptions...)
	if err != nil {
		return nil, err
	}
	image, err := firstImage(ctx, data)
	if err != nil {
		return nil, err
	}
	var rows []Row
	for _, name := range corrupt.Names(kinds) {
		row := Row{Label: name}
		for _, severity := range severities {
			corrupted, err := corrupt.Images(ctx, image, name, severity)
			if err != nil {
				return nil, err
			}
			row.Images = append(row.Images, corrupted...)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// firstImage returns a list of one test image.
func firstImage(ctx context.Context, data dataset.Set) ([]*picture.Image, error) {
	images, err := dataset.Sample(ctx, data, 1)
	if err == nil && len(images) == 0 {
		err = errors.New("the data set has no test images")
	}
	return images, err
}
