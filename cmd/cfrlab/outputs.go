package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"cfrlab/datasets/folder"
	"cfrlab/lib/guard"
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

// checkNotADataSet refuses to write images into a data set's own folder, where its labels could take them for its own.
// A subfolder is safe, because the labels prefer an original to an image of its name that cfrlab derived.
func checkNotADataSet(out string) error {
	if folder.Holds(filepath.Clean(out)) {
		return fmt.Errorf("%s is the folder of a data set, which new images would change: name another", out)
	}
	return nil
}

// checkHidesNoTable refuses to write a labels.csv into a folder that has a table of labels under another name.
// The new table would be read in place of that one.
func checkHidesNoTable(out string) error {
	_, err := os.Stat(filepath.Join(out, "labels.csv"))
	if err != nil {
		return checkNotADataSet(out)
	}
	return nil
}
