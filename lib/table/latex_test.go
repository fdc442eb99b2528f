package table_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"cfrlab/internal/testkit"
	"cfrlab/lib/table"
)

func TestLaTeXText(t *testing.T) {
	for text, want := range map[string]string{
		`50% of a_b & $c #1`: `50\% of a\_b \& \$c \#1`,
		`\input{x}`:          `\textbackslash{}input\{x\}`,
		"λ₁ ± γ → -2":        `$\lambda$$_1$ $\pm$ $\gamma$ $\rightarrow$ $-$2`,
		"Fréchet Fre\u0301":  `Fr\'{e}chet Fr\'{e}`,
		"--steps [1]":        `-{}-steps {[}1]`,
		"中\n":                `{[}U+4E2D]\textbackslash{}n`,
	} {
		if got := table.LaTeXText(text); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
}

// awkward has every character up to the Greek ones, the usual symbols, and random mixtures of them.
func awkward() table.Table {
	var letters []rune
	for r := range rune(0x2300) {
		if r < 0x400 || r >= 0x2000 {
			letters = append(letters, r)
		}
	}
	t := table.Table{Title: `a_b ] \`, Header: []string{"*", "[x]"}, Notes: []string{"^^41 % \n\n"}}
	for start := 0; start+8 <= len(letters); start += 8 {
		t.Rows = append(t.Rows, []string{string(letters[start : start+8]), ""})
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range t.Rows {
		for range 8 {
			t.Rows[i][1] += string(letters[rng.IntN(128)]) + string(letters[rng.IntN(len(letters))])
		}
	}
	return t
}

func TestAnyTextCompiles(t *testing.T) {
	text := awkward().LaTeX()
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		t.Error("the LaTeX is not ASCII")
	}
	if _, err := exec.LookPath("pdflatex"); err != nil {
		t.Skip("pdflatex is not installed")
	}
	dir := t.TempDir()
	document := `\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}` + "\n" + text + `\end{document}`
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "a.tex"), []byte(document), 0o666))
	compile := exec.CommandContext(t.Context(), "pdflatex", "-halt-on-error", "-draftmode", "a.tex")
	compile.Dir = dir
	if log, err := compile.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, log[max(0, len(log)-1000):])
	}
}

func TestAnArrowKeepsItsDirection(t *testing.T) {
	if got := table.Arrow("גיל", "é"); got != "\u2068גיל\u2069 → é" {
		t.Errorf("%+q", got)
	}
}
