package notebook

import (
	"bytes"
	"fmt"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// codeOrMath matches what may hold a formula's signs. Code comes first, so that a dollar in it starts no formula.
var codeOrMath = regexp.MustCompile("(?s)" + strings.Join([]string{
	"```.*?```", "~~~.*?~~~", "`[^`]*`", // code
	`\\\$`,                           // an escaped dollar
	`\$\$.+?\$\$`, `\\\\\[.+?\\\\\]`, // displayed formulas
	`\$[^$\n]+\$`, `\\\\\(.+?\\\\\)`, // inline formulas
	`\\begin\{[a-z]+\*?\}`, // the start of an environment, such as align
}, "|"))

// A placeholder stands for a numbered formula. Its two characters are from Unicode's private use area.
const placeholderFormat = "\ue000%d\ue001"

var placeholder = regexp.MustCompile("\ue000[0-9]+\ue001")

// formula is as the notebook writes it, and as MathJax is given it.
type formula struct{ source, tex string }

// markdown renders text as Jupyter does: with its HTML, its formulas, and an anchor on each heading.
//
// Formulas are replaced by placeholders meanwhile, or Markdown would read their _ and \ as markup.
func markdown(source string) (*html.Node, error) {
	source, formulas := hideFormulas(source)
	var rendered bytes.Buffer
	renderer := goldmark.New(
		goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	if err := renderer.Convert([]byte(source), &rendered); err != nil {
		return nil, err
	}
	root, err := parseHTML(rendered.String())
	if err != nil {
		return nil, err
	}
	for _, node := range slices.Collect(root.Descendants()) {
		dropScripts(node)
		formulas.restore(node)
	}
	for node := range root.Descendants() {
		addAnchor(node)
	}
	return root, nil
}

// parseHTML returns a div that holds the text. It closes any tag that is left open, which would
// otherwise take in the cells that follow.
func parseHTML(text string) (*html.Node, error) {
	root := &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"}
	nodes, err := html.ParseFragment(strings.NewReader(text), root)
	for _, node := range nodes {
		root.AppendChild(node)
	}
	return root, err
}

// formulas holds those of one text, by their placeholders.
type formulas map[string]formula

func hideFormulas(source string) (string, formulas) {
	hidden := formulas{}
	text := ""
	for {
		at := codeOrMath.FindStringIndex(source)
		if at == nil {
			return text + source, hidden
		}
		start, end := at[0], at[1]
		if environment, begins := strings.CutPrefix(source[start:end], `\begin`); begins {
			closing := `\end` + environment
			if body, _, closed := strings.Cut(source[end:], closing); closed {
				end += len(body) + len(closing)
			}
		}
		found := source[start:end]
		if tex, isFormula := texOf(found); isFormula {
			place := fmt.Sprintf(placeholderFormat, len(hidden))
			hidden[place] = formula{source: found, tex: tex}
			found = place
		}
		text += source[:start] + found
		source = source[end:]
	}
}

// texOf gives a formula the delimiters that MathJax looks for.
func texOf(found string) (tex string, isFormula bool) {
	switch {
	case strings.HasPrefix(found, "$$"):
		return `\[` + strings.Trim(found, "$") + `\]`, true
	case strings.HasPrefix(found, "$"):
		return `\(` + strings.Trim(found, "$") + `\)`, true
	case strings.HasPrefix(found, `\\`): // Markdown needs the backslashes of \( and \) doubled
		last := len(found) - 1
		return found[1:last-1] + found[last:], true
	}
	return found, strings.HasPrefix(found, `\begin`)
}

// restore puts the formulas back into a node. In code and in attributes they are plain text.
func (f formulas) restore(node *html.Node) {
	asWritten := func(place string) string { return f[place].source }
	for k := range node.Attr {
		node.Attr[k].Val = placeholder.ReplaceAllStringFunc(node.Attr[k].Val, asWritten)
	}
	if node.Type != html.TextNode || isLiteral(node) {
		node.Data = placeholder.ReplaceAllStringFunc(node.Data, asWritten)
		return
	}
	for _, place := range placeholder.FindAllString(node.Data, -1) {
		before, after, _ := strings.Cut(node.Data, place)
		span := &html.Node{Type: html.ElementNode, Data: "span", Attr: []html.Attribute{{Key: "class", Val: "math"}}}
		span.AppendChild(&html.Node{Type: html.TextNode, Data: f[place].tex})
		node.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: before}, node)
		node.Parent.InsertBefore(span, node)
		node.Data = after
	}
}

// isLiteral reports whether a node lies in an element whose text has no formulas.
func isLiteral(node *html.Node) bool {
	for ancestor := range node.Ancestors() {
		if slices.Contains([]atom.Atom{atom.Code, atom.Pre, atom.Style, atom.Svg}, ancestor.DataAtom) {
			return true
		}
	}
	return false
}

// dropScripts removes a script, or a node's event handlers. Jupyter never runs those of a text cell.
func dropScripts(node *html.Node) {
	if node.DataAtom == atom.Script {
		node.Parent.RemoveChild(node)
	}
	node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool {
		return strings.HasPrefix(a.Key, "on") || strings.HasPrefix(strings.ToLower(a.Val), "javascript:")
	})
}

// addAnchor gives a heading the id that it has in Jupyter: its text, with hyphens for spaces.
func addAnchor(node *html.Node) {
	headings := []atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}
	hasID := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "id" })
	if hasID || !slices.Contains(headings, node.DataAtom) {
		return
	}
	text := ""
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			text += inner.Data
		}
	}
	node.Attr = append(node.Attr, html.Attribute{Key: "id", Val: strings.ReplaceAll(text, " ", "-")})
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
