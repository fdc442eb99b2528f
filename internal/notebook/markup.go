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
	// codeOrMath matches a block of code, inline code, an escaped dollar, a displayed formula or an inline one.
	// Code comes first, so that a dollar in it starts no formula.
	codeOrMath = regexp.MustCompile("(?s)```.*?```|`[^`]*`|" + `\\\$|\$\$.+?\$\$|\$[^$\n]+\$`)
	// notebookLink matches a link to a notebook in the same folder, and captures its name without the extension.
	notebookLink = regexp.MustCompile(`href="([^":/]+)\.ipynb`)
)

// placeholder stands for a numbered formula. Its two characters are from Unicode's private use area.
const placeholder = "\ue000%d\ue001"

// markdown renders text as HTML. Links to the notebooks of pageNames lead to those pages.
//
// Formulas are replaced by placeholders meanwhile, as in Jupyter, or Markdown would read their _ and \ as markup.
func markdown(source string, pageNames []string) string {
	var replacements []string // pairs of a placeholder and its formula
	source = codeOrMath.ReplaceAllStringFunc(source, func(found string) string {
		if found[0] != '$' {
			return found
		}
		formula := `\(` + strings.Trim(found, "$") + `\)`
		if strings.HasPrefix(found, "$$") {
			formula = `\[` + strings.Trim(found, "$") + `\]`
		}
		place := fmt.Sprintf(placeholder, len(replacements))
		replacements = append(replacements, place, `<span class="math">`+html.EscapeString(formula)+"</span>")
		return place
	})
	var rendered bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.Table))
	_ = renderer.Convert([]byte(source), &rendered) // writing to memory cannot fail
	text := strings.NewReplacer(replacements...).Replace(rendered.String())
	return notebookLink.ReplaceAllStringFunc(text, func(link string) string {
		pageName := notebookLink.FindStringSubmatch(link)[1] + ".html"
		if slices.Contains(pageNames, pageName) {
			return `href="` + pageName
		}
		return link
	})
}

// highlight returns Go source as HTML, with its keywords, literals and comments marked.
func highlight(source string) string {
	source = strings.ReplaceAll(source, "\r", "") // the scanner drops it from literals, which would shift offsets
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(source))
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	text := ""
	done := 0 // how much of source is in text
	for {
		position, kind, literal := s.Scan()
		if kind == token.EOF {
			return text + html.EscapeString(source[done:])
		}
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
		text += html.EscapeString(source[done:start])
		text += `<span class="` + class + `">` + html.EscapeString(literal) + "</span>"
		done = start + len(literal)
	}
}
