package notebook

import (
	"bytes"
	"fmt"
	"go/scanner"
	"go/token"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

var (
	// Code comes first, so that a dollar in it starts no formula.
	codeOrMath   = regexp.MustCompile("(?s)```.*?```|`[^`]*`|\\\\\\$|\\$\\$.+?\\$\\$|\\$[^$\\n]+\\$")
	notebookLink = regexp.MustCompile(`href="([^":/]+)\.ipynb`)
)

// markdown keeps formulas out of the renderer's sight, as Jupyter does: it would take their _ and \ for its own.
func markdown(source string, files []string) string {
	var formulas []string
	source = codeOrMath.ReplaceAllStringFunc(source, func(found string) string {
		if found[0] != '$' {
			return found
		}
		formula := `\(` + strings.Trim(found, "$") + `\)`
		if strings.HasPrefix(found, "$$") {
			formula = `\[` + strings.Trim(found, "$") + `\]`
		}
		place := fmt.Sprintf("\ue000%d\ue001", len(formulas))
		formulas = append(formulas, place, `<span class="math">`+html.EscapeString(formula)+"</span>")
		return place
	})
	var page bytes.Buffer
	_ = goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(source), &page) // writing to memory cannot fail
	return notebookLink.ReplaceAllStringFunc(strings.NewReplacer(formulas...).Replace(page.String()), func(link string) string {
		if stem := notebookLink.FindStringSubmatch(link)[1]; slices.Contains(files, stem+".html") {
			return `href="` + stem + ".html"
		}
		return link
	})
}

// highlight marks Go's keywords, literals and comments.
func highlight(source string) string {
	source = strings.ReplaceAll(source, "\r", "") // which the scanner drops from a literal
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	text, done := "", 0
	for position, kind, literal := s.Scan(); kind != token.EOF; position, kind, literal = s.Scan() {
		class := "literal"
		switch {
		case kind.IsKeyword():
			class = "keyword"
		case kind == token.COMMENT:
			class = "comment"
		case !kind.IsLiteral() || kind == token.IDENT:
			continue
		}
		start := file.Offset(position)
		text += html.EscapeString(source[done:start]) + `<span class="` + class + `">` + html.EscapeString(literal) + "</span>"
		done = start + len(literal)
	}
	return text + html.EscapeString(source[done:])
}
