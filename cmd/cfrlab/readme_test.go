package main

import (
	"strings"
	"testing"

	"cfrlab/internal/engine"
	"cfrlab/internal/setup"
	"cfrlab/internal/testkit"
	"cfrlab/lib/inception"
)

// readmeCommands returns the arguments of each line of README.md that runs bin/cfrlab.
func readmeCommands() (lines []string) {
	for line := range strings.Lines(read("../../README.md")) {
		if rest, isCommand := strings.CutPrefix(line, "bin/cfrlab "); isCommand {
			arguments, _, _ := strings.Cut(rest, "#")
			lines = append(lines, strings.TrimSpace(arguments))
		}
	}
	return lines
}

func TestTheREADMEsCommandsRun(t *testing.T) {
	lines := readmeCommands()
	if len(lines) == 0 {
		t.Fatal("the README has no command")
	}
	workspace(t)
	t.Setenv(engine.StepLimit, "2")
	// What the README asks a reader to bring.
	writeEcho(t)
	writeSet(t, "DIR", "")
	writeImages(t, "DIR1", "a.png", "b.png")
	writeImages(t, "DIR2", "c.png", "d.png")
	write(t, "mine.dag", "angle -> shadow_length\nlight -> shadow_position")

	for _, line := range lines {
		t.Run(line, func(t *testing.T) {
			var err error
			switch command, _, _ := strings.Cut(line, " "); command {
			case "study":
				_, err = setup.Frost.Ensure(t.Context())
				line += " --images 2" + quickStudy
			case "explain":
				line += " --images 10"
			case "margin":
				line += " --images 2 --do angle=0"
			case "fid":
				_, err = inception.Find(t.Context(), "")
			case "export":
				_, err = setup.MathJax.Ensure(t.Context())
			}
			testkit.Fetched(t, err)
			if succeed(t, line) == "" {
				t.Error("it printed nothing")
			}
		})
	}
}
