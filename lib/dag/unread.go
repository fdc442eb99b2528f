package dag

import (
	"fmt"
	"regexp"
	"strings"
)

// This file names the formats that are not read, so that they are never taken for one that is.

func notRead(what string) error {
	return fmt.Errorf("it is %s, which is not read as a graph. The formats read are %s", what, FormatsRead)
}

// binaryFormats maps the first bytes of a file to what it is.
var binaryFormats = map[string]string{
	"\x1f\x8b":         "a gzip file (unpack it; R's .rds and .RData are gzip too)",
	"BZh91AY&SY":       "a bzip2 file (unpack it)",
	"\xfd7zXZ":         "an xz file (unpack it)",
	"\x93NUMPY":        "a NumPy .npy file (save the matrix with numpy.savetxt)",
	"PK\x03\x04":       "a zip file, such as an Excel .xlsx or a NumPy .npz (save the table as CSV)",
	"\xd0\xcf\x11\xe0": "an Excel .xls or another Office file (save the table as CSV)",
	"\x80\x02":         "a Python pickle",
	"\x80\x03":         "a Python pickle",
	"\x80\x04":         "a Python pickle",
	"\x80\x05":         "a Python pickle",
	"X\n\x00":          "an R .rds file",
	"RDX3\nX\n":        "an R .RData file",
	"MATLAB 5.0":       "a MATLAB .mat file",
	"\x89HDF":          "an HDF5 file",
	"PAR1\x15":         "a Parquet file",
	"%PDF-":            "a PDF file",
	`{\rtf`:            "an RTF document (save it as plain text)",
	"\x89PNG":          "a PNG image",
	"\xff\xd8\xff":     "a JPEG image",
}

func refuseBinaryFormats(file string) error {
	for start, what := range binaryFormats {
		if strings.HasPrefix(file, start) {
			return notRead(what)
		}
	}
	return nil
}

// xmlStart passes over the declarations and comments above the root element of XML.
const xmlStart = `(?is)\A\s*(<[?!].*)?<`

var textFormats = []struct {
	what    string
	pattern *regexp.Regexp
}{
	{what: "XMLBIF", pattern: regexp.MustCompile(xmlStart + `BIF[\s>]`)},
	{what: "GEXF", pattern: regexp.MustCompile(xmlStart + `gexf[\s>]`)},
	{what: "GeNIe's XDSL", pattern: regexp.MustCompile(xmlStart + `smile\s`)},
	{what: "a draw.io diagram", pattern: regexp.MustCompile(xmlStart + `(mxfile|mxGraphModel)[\s>]`)},
	{what: "a Hugin .net file", pattern: regexp.MustCompile(`\A(\s*%[^\n]*\n)*\s*(net|class\s+\w+)\s*\{`)},
	{what: "a DSC belief network", pattern: regexp.MustCompile(`\A\s*belief\s+network\s`)},
	{what: "a Pajek .net file", pattern: regexp.MustCompile(`(?i)\A\s*\*(network|vertices)\s`)},
	{what: "a UAI file", pattern: regexp.MustCompile(`\A\s*(BAYES|MARKOV)\s+\d+\s+\d`)},
	{what: "a Matrix Market file", pattern: regexp.MustCompile(`\A%%MatrixMarket`)},
	{what: "a LEDA graph", pattern: regexp.MustCompile(textStart + `LEDA\.GRAPH\s+\w`)},
	{what: "a networkx adjacency list", pattern: regexp.MustCompile(`\A#[^\n]*\n# GMT [^\n]*\n#`)},
	{what: "Trivial Graph Format", pattern: regexp.MustCompile(`\A(\d+ [^\d\n<>-][^\n>]*\n)+#\n\d+ \d+\s`)},
	{what: "dagitty's old model code", pattern: regexp.MustCompile(`\A\s*\S+ [1EOAU] @-?[\d.]+,`)},
	{what: "a PlantUML diagram", pattern: regexp.MustCompile(`\A\s*@startuml`)},
	{what: "LaTeX", pattern: regexp.MustCompile(`\A\s*\\(begin|documentclass|tikz)\b`)},
	{what: "YAML", pattern: regexp.MustCompile(textStart + `(---\s+)?\w+:[ \t]*\n\s*(- |\w+:\s)`)},
	{
		what:    "a Mermaid diagram other than a flowchart",
		pattern: regexp.MustCompile(`\A\s*(sequence|state|class|er)Diagram(-v2)?[ \t]*\n\s*\S`),
	},
	{
		what:    "a call of ggdag's dagify (print its result, which is dagitty text)",
		pattern: regexp.MustCompile(textStart + assignment + `?(\w+::)?dagify\(`),
	},
	{
		what:    "a program in R or Python (give the graph alone)",
		pattern: regexp.MustCompile(textStart + `(library\(\w+\)\s*\n|import [\w.]+( as \w+)?\n|from [\w.]+ import )`),
	},
}

var (
	anyMarkup = regexp.MustCompile(`(?i)\A\s*<(\?xml|!doctype|!--|html|svg)`)
	graphMLIn = regexp.MustCompile(`<(\w+:)?graphml[\s>]`)
)

func refuseTextFormats(text string) error {
	head := headOf(text)
	for _, format := range textFormats {
		if format.pattern.MatchString(head) {
			return notRead(format.what)
		}
	}
	if anyMarkup.MatchString(head) && !graphMLIn.MatchString(head) {
		return notRead("HTML, SVG or XML other than GraphML")
	}
	return nil
}
