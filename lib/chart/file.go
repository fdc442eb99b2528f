package chart

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"regexp"
	"strings"

	"cfrlab/lib/guard"
)

// maxNameBytes leaves room for a folder and an extension on every file system.
const maxNameBytes = 100

var (
	symbols       = strings.NewReplacer("λ", "lambda", "ε", "epsilon", "₁", "1", "é", "e")
	negative      = regexp.MustCompile(`(^|[ =(])[-−](\d)`)
	word          = regexp.MustCompile(`[\pL\pN]+(\.\d+)?`)
	windowsDevice = regexp.MustCompile(`^(con|prn|aux|nul|com\pN|lpt\pN)(\.|$)`)
)

// fileName is the words of the title, in lower case and joined by hyphens. Where that loses part of a long title or
// of the subject, a checksum follows, so that the charts of the models "my VAE" and "my/vae" get different files.
func (f *figure) fileName() string {
	title := cmp.Or(f.name, f.title)
	name := cmp.Or(hyphenate(title), "chart")
	if len(name) <= maxNameBytes && hyphenate(f.subject) == f.subject && !windowsDevice.MatchString(name) {
		return name
	}
	name = strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
	name = strings.TrimRight(strings.ReplaceAll(name, ".", "-"), "-")
	return fmt.Sprintf("%s-%08x", name, crc32.ChecksumIEEE([]byte(title)))
}

func hyphenate(text string) string {
	text = symbols.Replace(strings.ToLower(text))
	text = negative.ReplaceAllString(text, " minus $2")
	return strings.Join(word.FindAllString(text, -1), "-")
}

// Save writes the chart's picture to a path that ends in .svg, or its data to one that ends in .csv.
// It replaces only a chart that it saved before and that nobody has changed since: see [guard].
func (c *Chart) Save(ctx context.Context, path string) error {
	if c.err != nil {
		return c.err
	}
	var content string
	switch strings.ToLower(filepath.Ext(path)) {
	case ".svg":
		content = c.SVG()
	case ".csv":
		content = c.CSV()
	default:
		return fmt.Errorf("cannot save %s: the name must end in .svg for the picture, or in .csv for the data", path)
	}
	if content == "" {
		return fmt.Errorf("cannot save %s: a sheet of images has no data", path)
	}
	err := guard.New(ctx, "chart").Write(guard.File{Path: path, Data: []byte(content)})
	return guard.WithRemedy(err, "pass guard.Force(ctx)")
}
