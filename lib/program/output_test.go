package program

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// A pipe may cut a line anywhere. The oracle is a regular expression on the whole line.
func TestDoneIsFoundHoweverALineIsCut(t *testing.T) {
	alone := regexp.MustCompile(`(^|\r) *done[ \r]*$`)
	afterBar := regexp.MustCompile(`[\r\x08\x1b].`)
	pieces := []string{"done", "done", "do", " ", "\r", "\b", "\x1b[0m", "x", strings.Repeat("#", 3*lineBytes)}
	rng := rand.New(rand.NewPCG(1, 2))
	finder := &doneFinder{output: newOutput()}
	for range 5000 {
		line := ""
		for range rng.IntN(6) {
			line += pieces[rng.IntN(len(pieces))]
		}
		for chunk := range slices.Chunk([]byte(line+"\n"), 1+rng.IntN(len(line)+1)) {
			testkit.Must(finder.Write(chunk))
		}
		wantDone := alone.MatchString(line)
		endsInDone := strings.HasSuffix(strings.TrimSpace(line), "done")
		wantAfterBar := !wantDone && endsInDone && afterBar.MatchString(line)
		gotDone, gotAfterBar := len(finder.output.done) > 0, len(finder.output.afterBar) > 0
		if gotDone != wantDone || gotAfterBar != wantAfterBar {
			t.Fatalf("%q: done is %v, and done after a bar is %v", line, gotDone, gotAfterBar)
		}
		finder.output.forgetDones()
	}
	if kept := len(finder.output.end); kept != logBytes {
		t.Errorf("%d bytes of the log are kept", kept)
	}
}
