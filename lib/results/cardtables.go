package results

import (
	"fmt"
	"slices"
	"strconv"

	"cfrlab/lib/table"
)

// ModelTable lays out what cards say of each model as a whole.
func ModelTable(cards ...Card) table.Table {
	t := table.Table{
		Title:  "Models on held-out images, lower is better",
		Header: []string{"model", "seed", "reconstruction", "the mean image's", "after 10 in a row", "realism"},
		Notes: []string{
			"Errors are in levels of 255. Realism is a Fréchet distance from the training images, on tuned features.",
		},
	}
	for _, c := range cards {
		afterTen := table.Number(c.Composition[1])
		if c.NoComposition {
			afterTen = "unknown"
		}
		t.Rows = append(t.Rows, []string{
			c.Label(), strconv.FormatInt(c.Seed, 10), table.Number(c.Reconstruction),
			table.Number(c.MeanImage), afterTen, table.Number(c.Realism),
		})
	}
	t.Notes = slices.Concat(t.Notes, imageCountNotes(cards), modelNotes(cards), sizeWarnings(cards),
		stepLimitWarnings(cards))
	return t
}

// QualityTable lays out what cards say of each variable.
func QualityTable(cards ...Card) table.Table {
	t := table.Table{
		Title: "Variables on held-out images",
		Header: []string{
			"model", "seed", "variable", "tracking", "counterfactual error", "effectiveness", "minimality",
		},
		Notes: []string{
			"Tracking: the correlation of latent and label. " +
				"Counterfactual error: 0 is the true counterfactual, and 1 is doing nothing.",
			"Effectiveness: how far the drawn variable is from its target, in raw units. " +
				"Minimality: from 0 to 1, and lower is better.",
		},
	}
	for _, c := range cards {
		for _, variable := range c.variables() {
			row := []string{c.Label(), strconv.FormatInt(c.Seed, 10), variable, c.trackingCell(variable)}
			t.Rows = append(t.Rows, append(row, c.effectCells(variable)...))
		}
	}
	t.Notes = append(t.Notes, stepLimitWarnings(cards)...)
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

func (c Card) trackingCell(variable string) string {
	for _, track := range c.Tracks {
		if track.Variable == variable {
			return fmt.Sprintf("%.3f", track.Correlation)
		}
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
	for _, reading := range e.Effectiveness {
		if reading.Variable == variable {
			effectiveness = reading.String()
		}
	}
	return []string{fmt.Sprintf("%s at c = %v", e.Error, e.C), effectiveness, e.Minimality.String()}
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
