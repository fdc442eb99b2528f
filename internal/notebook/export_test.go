package notebook

import (
	"html"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

func TestFormulasCodeAndLinks(t *testing.T) {
	const source = "$a_1 * b_1 < c$ and `$x$` cost \\$5 <script>x</script>, " +
		"[next](b.ipynb), [other](c.ipynb)\n\n$$\\{x\\}$$"
	got := markdown(source, []string{"b.html"})
	testkit.Holds(t, got, `\(a_1 * b_1 &lt; c\)`, "<code>$x$</code>", "cost $5",
		`href="b.html"`, `href="c.ipynb"`, `\[\{x\}\]`)
	if strings.Contains(got, "<script") {
		t.Error(got)
	}
}

func TestHighlightingKeepsTheText(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"func", " ", "\n", "%%", `"`, "`", "//", "/*", "<b>", "1.5", "é", "'", `\`}
	for range 2000 {
		source := ""
		for range rng.IntN(20) {
			source += pieces[rng.IntN(len(pieces))]
		}
		got := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(highlight(source), ""))
		if got != source {
			t.Fatalf("%q became %q", source, got)
		}
	}
}

func TestAnExportReplacesOnlyItsOwnPages(t *testing.T) {
	dir := t.TempDir()
	path := testkit.File(t, "a b.ipynb", `{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# <i>Mine"}]}`)
	testkit.Fetched(t, Export(t.Context(), []string{path}, dir))
	testkit.OK(t, Export(t.Context(), []string{path}, dir))
	index := filepath.Join(dir, "index.html")
	text := testkit.Must(os.ReadFile(index))
	testkit.Holds(t, string(text), `<a href="./a%20b.html">&lt;i&gt;Mine</a>`)
	testkit.Fails(t, Export(t.Context(), []string{path, path}, dir), "another page")

	testkit.OK(t, os.WriteFile(index, append(text, "my note"...), 0o666))
	testkit.Fails(t, Export(t.Context(), []string{path}, dir), "index.html has been changed")
	theirs := filepath.Dir(testkit.File(t, "index.html", "mine"))
	testkit.Fails(t, Export(t.Context(), []string{path}, theirs), "index.html is there already")
}
