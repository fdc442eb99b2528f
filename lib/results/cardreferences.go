package results

import (
	"fmt"
	"slices"

	"cfrlab/lib/table"
)

// reference is one of the [References], as a row of a card's table.
type reference struct {
	name string
	of   func(References) Optional
}

var references = []reference{
	{name: "reference: real images", of: func(r References) Optional { return r.Real }},
	{name: "reference: the labels' mean image", of: func(r References) Optional { return r.MeanImage }},
	{name: "reference: doing nothing", of: func(r References) Optional { return r.DoingNothing }},
}

// referenceRows returns the rows of the cards' references. They do not depend on the model,
// so the cards of one study give each row once.
func referenceRows(cards []Card, rowsOf func(Card) [][]string) (rows [][]string) {
	for _, c := range cards {
		if !c.hasIdentity() {
			continue
		}
		for _, row := range rowsOf(c) {
			if !slices.ContainsFunc(rows, func(other []string) bool { return slices.Equal(row, other) }) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// modelReferences has the columns of [ModelTable].
func (c Card) modelReferences() (rows [][]string) {
	reconstruction := References{MeanImage: c.LabelMeanImage, DoingNothing: Known(0)}
	for _, r := range references {
		rows = append(rows, []string{
			r.name, "", numberCell(r.of(reconstruction)), "", "",
			numberCell(r.of(c.RealismReferences)), shareCell(r.of(c.Identity.References)),
		})
	}
	return rows
}

// variableReferences has the columns of [QualityTable].
func (c Card) variableReferences() (rows [][]string) {
	for _, e := range c.Effects {
		reading, _ := e.ownReading()
		for _, r := range references {
			effectiveness := ""
			if value := r.of(reading.References); value.Known {
				effectiveness = Reading{Metric: reading.Metric, Value: value.Value}.String()
			}
			rows = append(rows, []string{
				r.name, "", e.Variable, "", "", effectiveness, "",
				numberCell(r.of(e.Truth.References)), shareCell(r.of(e.Identity.References)),
			})
		}
	}
	return rows
}

// numberCell is empty for a figure that was not measured.
func numberCell(figure Optional) string {
	if !figure.Known {
		return ""
	}
	return table.Number(figure.Value)
}

// shareCell writes a share from 0 to 1. It is empty for one that was not measured.
func shareCell(share Optional) string {
	if !share.Known {
		return ""
	}
	return fmt.Sprintf("%.2f", share.Value)
}
