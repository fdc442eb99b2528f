package results

import (
	"fmt"
	"slices"
	"strings"

	"cfrlab/lib/table"
)

// This file is about the cells that a hardened model trained on. They are no test of it.

// TrainedOnMark is written beside such a cell.
const TrainedOnMark = "trained on"

// Trained reports whether a model saw a corruption in training.
func (s Setting) Trained(model, corruption string) bool {
	return slices.Contains(s.TrainedOn[model], corruption)
}

// TrainedAmong lists those of some corruptions that a model saw in training. nil stands for all of the study's.
func (s Setting) TrainedAmong(model string, corruptions []string) (seen []string) {
	if corruptions == nil {
		corruptions = s.Corruptions
	}
	for _, corruption := range corruptions {
		if s.Trained(model, corruption) {
			seen = append(seen, corruption)
		}
	}
	return seen
}

// TrainedOnText is "trained on fog, frost" for the corruptions that a model saw, or "" if it saw none.
// It counts them if there are many.
func TrainedOnText(seen []string) string {
	const mostNamed = 4
	switch {
	case len(seen) == 0:
		return ""
	case len(seen) > mostNamed:
		return fmt.Sprintf("%s %d of the corruptions", TrainedOnMark, len(seen))
	}
	return TrainedOnMark + " " + strings.Join(seen, ", ")
}

// TrainedOnNote says in a sentence which corruptions a model saw, or is "" if it saw none.
func TrainedOnNote(model string, seen []string) string {
	if len(seen) == 0 {
		return ""
	}
	return fmt.Sprintf("%s %s: those cells are no test of it.", table.Isolate(model), TrainedOnText(seen))
}

// TrainedOnNotes has a [TrainedOnNote] for each of the models that needs one.
func (s Setting) TrainedOnNotes(models ...string) (notes []string) {
	for _, model := range models {
		if note := TrainedOnNote(model, s.TrainedAmong(model, nil)); note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}

// trainedOnCell is that of the column trained_on, which a file has only if it is true somewhere.
func trainedOnCell(trained bool) string {
	if trained {
		return "true"
	}
	return ""
}

// untrainedCorruptions lists the study's corruptions that a model did not see in training.
func (s Setting) untrainedCorruptions(model string) []string {
	return slices.DeleteFunc(slices.Clone(s.Corruptions), func(name string) bool { return s.Trained(model, name) })
}

// Hardening describes how the study's shared models were hardened, such as "augment generic; smooth 0.5".
// It is "" if they were not.
func (s Setting) Hardening() string {
	var parts []string
	if len(s.Augment) > 0 {
		parts = append(parts, "augment "+strings.Join(s.Augment, ","))
	}
	if s.Smooth > 0 {
		parts = append(parts, fmt.Sprint("smooth ", s.Smooth))
	}
	return strings.Join(parts, "; ")
}
