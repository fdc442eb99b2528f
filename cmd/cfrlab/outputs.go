package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/datasets/folder"
	"cfrlab/internal/sheet"
	"cfrlab/lib/guard"
	"cfrlab/lib/picture"
)

// addForceFlag gives --force to a command that writes files.
func addForceFlag(cmd *cobra.Command) {
	force := cmd.Flags().Bool("force", false,
		"replace files that cfrlab did not write, that were changed, or that hold other results; never an input")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if *force {
			cmd.SetContext(guard.Force(cmd.Context()))
		}
	}
}

// markInputs keeps the command from replacing the files at paths. A name that is no file is ignored.
func markInputs(cmd *cobra.Command, paths ...string) {
	cmd.SetContext(guard.WithInputs(cmd.Context(), paths...))
}

// checkLabelsUnaffected refuses to write images of the files' names under out, if that would change a data set.
//
// A labels.csv may name an image without its folder. A second image of that name, anywhere below the labels,
// would be taken for it. So out may be a subfolder of a set only if the labels give each such image's whole path.
func checkLabelsUnaffected(files []picture.File, out string) error {
	if folder.Holds(out) {
		return fmt.Errorf("%s is the folder of a data set, which new images would change: name another", out)
	}
	for _, dir := range guard.Folders(out) {
		cells := cellsByStem(labelsText(dir))
		for _, file := range files {
			mentions := cells[baseStem(file.Name)]
			isWholePath := func(cell string) bool {
				return filepath.IsAbs(cell) || exists(dir, cell) || exists(dir, cell+path.Ext(file.Name))
			}
			if len(mentions) > 0 && !slices.ContainsFunc(mentions, isWholePath) {
				return fmt.Errorf("%s lies in the data set %s, whose labels would take a new image for %s: "+
					"name a folder outside it", out, dir, mentions[0])
			}
		}
	}
	return nil
}

// labelsText returns the text of the tables of labels in dir. It leaves out any that no data set could be read from.
func labelsText(dir string) (text string) {
	const maxBytes = 256 << 20
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !slices.Contains(folder.TableNames(), strings.ToLower(entry.Name())) {
			continue
		}
		table := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(table); err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
			continue
		}
		data, _ := os.ReadFile(table)
		decoded, _ := sheet.Decode(string(data))
		text += decoded + "\n"
	}
	return text
}

// cellsByStem lists the cells of a table that could be names of files, by their [baseStem].
func cellsByStem(table string) map[string][]string {
	const perStem = 8 // so that the repeated values of a label cost little
	cells := map[string][]string{}
	for cell := range strings.FieldsFuncSeq(table, func(r rune) bool { return strings.ContainsRune(",;\t\r\n\"", r) }) {
		cell = strings.ReplaceAll(strings.TrimSpace(cell), `\`, "/")
		stem := baseStem(cell)
		if _, err := strconv.ParseFloat(cell, 64); err == nil && strings.Contains(cell, ".") {
			continue // a fraction, not a name and its extension
		}
		if len(cells[stem]) < perStem && !slices.Contains(cells[stem], cell) {
			cells[stem] = append(cells[stem], cell)
		}
	}
	return cells
}

// baseStem is a file's name in lower case, without its folders and its extension.
func baseStem(name string) string {
	return strings.ToLower(picture.File{Name: path.Base(name)}.Stem())
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
