package nb

import (
	"slices"
	"testing"

	"cfrlab/lib/progress"
)

func TestLastingNotesStayInViewOnce(t *testing.T) {
	// This is how the kernel treats display ids.
	var output []string
	position := map[string]int{}
	view := newProgressView(func(block, _, text string) {
		if at, found := position[block]; found && block != newBlock {
			output[at] = text
			return
		}
		position[block] = len(output)
		output = append(output, text)
	})
	ctx := progress.With(t.Context(), view.show)
	progress.Notice(ctx, "+1 is Male")
	progress.Note(ctx, "waiting")
	progress.Notice(ctx, "2 rows are left out")
	progress.Notice(ctx, "+1 is Male")
	progress.Note(ctx, "loaded")
	if !slices.Equal(output, []string{"+1 is Male", "loaded", "2 rows are left out"}) {
		t.Errorf("the cell shows %q", output)
	}
}
