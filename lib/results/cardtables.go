package results

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cfrlab/lib/table"
)

// ModelTable lays out what cards say of each model as a whole.
// For a data set with free latents it also has identity, and a row for each reference.
func ModelTable(cards ...Card) table.Table {
	t := table.Table{
		Title:  "Models on held-out images, lower is better",
		Header: []string{"model", "seed", "reconstruction", "the mean image's", "after 10 in a row", "realism"},
		Notes: []string{
			"Errors are in levels of 255. Realism is a Fréchet distance from the training images, on " +
				realismFeatures(cards) + " features.",
		},
	}
	withIdentity := slices.ContainsFunc(cards, Card.hasIdentity)
	for _, c := range cards {
		afterTen := table.Number(c.Composition[1])
		if c.NoComposition {
			afterTen = "unknown"
		}
		row := []string{
			c.Label(), strconv.FormatInt(c.Seed, 10), table.Number(c.Reconstruction),
			table.Number(c.MeanImage), afterTen, table.Number(c.Realism),
		}
		if withIdentity {
			row = append(row, shareCell(c.Identity.ofModel()))
		}
		t.Rows = append(t.Rows, row)
	}
	if withIdentity {
		t.Title = "Models on held-out images"
		t.Header = append(t.Header, "identity")
		t.Rows = append(t.Rows, referenceRows(cards, Card.modelReferences)...)
		t.Notes = append(t.Notes, "Identity: the share of reconstructions that are matched to the right subject. "+
			"Higher is better for it, and lower for the rest.")
	}
	t.Notes = slices.Concat(t.Notes, imageCountNotes(cards), modelNotes(cards), sizeWarnings(cards),
		stepLimitWarnings(cards))
	return t
}

// realismFeatures names the extractors that the cards' realism was measured on.
func realismFeatures(cards []Card) string {
	const ofOlderCards = "tuned"
	var names []string
	for _, c := range cards {
		names = appendNew(names, cmp.Or(c.RealismFeatures, ofOlderCards))
	}
	return cmp.Or(strings.Join(names, " or "), ofOlderCards)
}

// QualityTable lays out what cards say of each variable, with its mark.
// For a data set with free latents it also has the error in levels, identity, and rows for the references.
func QualityTable(cards ...Card) table.Table {
	t := table.Table{
		Title: "Variables on held-out images",
		Header: []string{
			"model", "seed", "variable", "tracking", "counterfactual error", "effectiveness", "minimality",
		},
		Notes: []string{
			"Tracking: the correlation of latent and label. " +
				"Counterfactual error: 0 is the true counterfactual, and 1 is doing nothing.",
			"Effectiveness: how far the drawn variable is from its target, in raw units.",
			"Minimality: whether an image changes about as much as it must, judged by real images. " +
				"It is from 0 to 1, and lower is better.",
		},
	}
	withIdentity := slices.ContainsFunc(cards, Card.hasIdentity)
	for _, c := range cards {
		for _, variable := range c.variables() {
			seed := strconv.FormatInt(c.Seed, 10)
			row := []string{c.Label(), seed, c.variableCell(variable), c.trackingCell(variable)}
			row = append(row, c.effectCells(variable)...)
			if withIdentity {
				row = append(row, c.truthCells(variable)...)
			}
			t.Rows = append(t.Rows, row)
		}
	}
	if withIdentity {
		t.Header = append(t.Header, "error in levels", "identity")
		t.Rows = append(t.Rows, referenceRows(cards, Card.variableReferences)...)
	}
	t.Notes = slices.Concat(t.Notes, variableNotes(cards), stepLimitWarnings(cards))
	return t
}

// variables lists those that the card tracks or intervenes on.
func (c Card) variables() []string {
	var all []string
	for _, track := range c.Tracks {
		all = append(all, track.Variable)
	}
	for _, effect := range c.Effects {
		all = appendNew(all, effect.Variable)
	}
	return all
}

func (c Card) variableCell(variable string) string {
	if mark, marked := c.VariableMark(variable); marked {
		return table.Marked(table.Isolate(variable), mark)
	}
	return variable
}

func (c Card) trackingCell(variable string) string {
	if track := c.track(variable); track != nil {
		return fmt.Sprintf("%.3f", track.Correlation)
	}
	return "no latents"
}

// effectCells returns the counterfactual error, the effectiveness and the minimality of do on a variable.
func (c Card) effectCells(variable string) []string {
	e := c.effect(variable)
	if e == nil {
		return []string{"no do", "", ""}
	}
	effectiveness := ""
	if reading, found := e.ownReading(); found {
		effectiveness = reading.String()
	}
	return []string{e.errorCell(), effectiveness, e.Minimality.String()}
}

func (e Effect) errorCell() string {
	switch {
	case e.Photographed:
		return e.Error.String()
	case e.Word != "":
		return fmt.Sprintf("%s at %s", e.Error, table.Isolate(e.Word))
	}
	return fmt.Sprintf("%s at c = %v", e.Error, e.C)
}

// truthCells returns the error in levels and the identity of do on a variable.
func (c Card) truthCells(variable string) []string {
	e := c.effect(variable)
	if e == nil {
		return []string{"", ""}
	}
	return []string{numberCell(e.Truth.ofModel()), shareCell(e.Identity.ofModel())}
}

// variableNotes explains the cells that only some data sets have.
func variableNotes(cards []Card) (notes []string) {
	const (
		kappa = "A category is scored by Cohen's κ, in tracking too: 1 is always right, and 0 is chance."
		ratio = "For a model with no do, a category's tracking is the best correlation ratio of any latent."
		truth = "Error in levels: the difference from the true counterfactuals. These are other photographs " +
			"of the same subjects. The real image is a third one, whose labels are nearest."
	)
	identity := map[Gallery]string{
		Photographs: "Identity: how often the most similar photograph under the new values shows the right subject.",
		Renderings:  "Identity: how often the most similar of 20 subjects, rendered with the new values, is right.",
		Inputs:      "Identity: how often the most similar of 20 inputs with like labels is the right one.",
	}
	for _, c := range cards {
		isCategory := func(track Tracking) bool { return track.Category }
		if len(c.Effects) == 0 && slices.ContainsFunc(c.Tracks, isCategory) {
			notes = appendNew(notes, ratio)
		}
		for _, e := range c.Effects {
			if reading, _ := e.ownReading(); reading.Metric == kappaMetric {
				notes = appendNew(notes, kappa)
			}
			if e.Photographed && c.hasIdentity() {
				notes = appendNew(notes, truth)
			}
			if e.Identity.Images > 0 {
				notes = appendNew(notes, identity[e.Identity.Gallery])
			}
		}
	}
	return notes
}

// imageCountNotes gives the number of images, on which realism depends.
func imageCountNotes(cards []Card) []string {
	var notes []string
	for _, c := range cards {
		if c.Images > 0 {
			notes = appendNew(notes, fmt.Sprintf("Measured on %d images.", c.Images))
		}
	}
	if len(notes) > 1 {
		return []string{"The models were measured on different numbers of images, so their realism is not comparable."}
	}
	return notes
}

// modelNotes gives each model's changed settings, and the floor of a random one.
func modelNotes(cards []Card) []string {
	const random = "%s answers differently each time. With no corruption, its distance on seed %d is up to %s."
	var notes []string
	for _, c := range cards {
		if c.Settings != "" {
			notes = appendNew(notes, c.Model+": "+c.Settings+".")
		}
		if c.Floor.Known {
			notes = append(notes, fmt.Sprintf(random, c.Model, c.Seed, c.Floor))
		}
	}
	return notes
}

// sizeWarnings flags the models that resize their images.
func sizeWarnings(cards []Card) []string {
	const format = "%s resizes images to %d×%d. " +
		"Shrinking removes noise, so it is not comparable with models of another size."
	var notes []string
	for _, c := range cards {
		if c.Side != 0 {
			notes = appendNew(notes, fmt.Sprintf(format, c.Model, c.Side, c.Side))
		}
	}
	return notes
}

// stepLimitWarnings flags the models whose training was cut short.
func stepLimitWarnings(cards []Card) []string {
	var notes []string
	for _, c := range cards {
		if c.StepLimit > 0 {
			notes = appendNew(notes, c.Model+": "+stepLimitWarning(c.StepLimit))
		}
	}
	return notes
}

// appendNew appends text unless the list has it.
func appendNew[T ~string](list []T, text T) []T {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}
