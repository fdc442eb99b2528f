package footprint

import (
	"fmt"
	"strconv"

	"cfrlab/internal/advice"
	"cfrlab/internal/device"
	"cfrlab/internal/xlaplugin"
	"cfrlab/lib/table"
)

// Stage is a use of a network.
type Stage string

// The stages.
const (
	Training  Stage = "the training"
	Inference Stage = "the inference"
	Attack    Stage = "the attack"
)

// Part is what was compiled for one stage of one network.
type Part struct {
	Network  string
	Stage    Stage
	Programs []xlaplugin.Memory
}

// Report says what a study needs of a card.
type Report struct {
	Card  Card
	Parts []Part
}

// Peak is the most memory that the study holds at once, in bytes. One program runs at a time.
// A training step frees all that it had, but the inputs of the other programs stay on the card while the grid runs.
func (r *Report) Peak() int64 {
	var training, resident, working int64
	for _, part := range r.Parts {
		for _, program := range part.Programs {
			if part.Stage == Training {
				training = max(training, program.Total())
				continue
			}
			resident += program.Inputs
			working = max(working, program.Working)
		}
	}
	return max(training, resident+working)
}

// room is what XLA may take of the card.
func (r *Report) room() int64 { return int64(device.MemoryShare * float64(r.Card.Memory)) }

// Fits reports whether the card has room for [Report.Peak].
func (r *Report) Fits() bool { return r.Peak() <= r.room() }

// Table has a row for each program, and says whether the study fits.
func (r *Report) Table() table.Table {
	t := table.Table{
		Title:  "Memory on the " + r.Card.Name + ", in MiB",
		Header: []string{"network", "for", "program", "inputs", "working", "in all"},
	}
	mebibytes := func(size int64) string { return strconv.FormatInt((size+1<<20-1)>>20, 10) }
	for _, part := range r.Parts {
		for i, program := range part.Programs {
			t.Rows = append(t.Rows, []string{
				part.Network, string(part.Stage), strconv.Itoa(i + 1),
				mebibytes(program.Inputs), mebibytes(program.Working), mebibytes(program.Total()),
			})
		}
	}
	need := fmt.Sprintf("it needs %s MiB at most, and may use %s", mebibytes(r.Peak()), mebibytes(r.room()))
	verdict := "The study fits: " + need + "."
	if !r.Fits() {
		verdict = "The study does NOT fit: " + need + ". " + advice.Setting(
			"Lower --batch or --size, or study fewer models at once.",
			"Lower Batch or the images' size, or study fewer models at once.")
	}
	t.Notes = []string{verdict, "The figures are the compiler's. They leave out cuDNN's own room, and your own models."}
	return t
}
