// Command cfrlab measures and explains the robustness of causal generative models.
//
// It holds only flags and printing: each command calls the same library as a notebook does. Start with main.go.
// A command has a file of its name, and the flags that commands share are in the files that end in flags.go.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"cfrlab/internal/version"
	"cfrlab/lib/guard"
	"cfrlab/lib/progress"
	"cfrlab/lib/table"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// The exit statuses.
const (
	statusFailed      = 1
	statusUnfinished  = 75 // EX_TEMPFAIL
	statusInterrupted = 130
)

// run executes a command line, and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	meter := newMeter(stderr)
	err := root.ExecuteContext(progress.With(ctx, meter.show))
	meter.clear()
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "cfrlab:", message(err))
	if errors.Is(err, context.Canceled) {
		return statusInterrupted
	}
	if errors.Is(err, errStretchOver) {
		return statusUnfinished
	}
	return statusFailed
}

func rootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:           "cfrlab",
		Short:         "Measure and explain the robustness of causal generative models",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	cobra.EnableCommandSorting = false
	root.AddCommand(
		labCommand(), ersCommand(), graphCommand(), dataCommand(), corruptCommand(), fidCommand(),
		trainCommand(), counterfactualCommand(), studyCommand(args), explainCommand(), compareCommand(),
		marginCommand(), checkCommand(), exportCommand(), kernelCommand(), setupCommand(),
		storeCommand(), doctorCommand(),
	)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetArgs(args)
	return root
}

// message words an error for the terminal. Control characters in users' text are escaped.
func message(err error) string {
	text := guard.WithRemedy(err, "add --force").Error()
	switch {
	case errors.Is(err, context.Canceled):
		text = "interrupted: finished work is kept, and the same command goes on from it"
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		text += "; free some, as with cfrlab store prune, and the same command goes on from its finished work"
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = table.Printable(strings.ReplaceAll(line, "\t", "  "))
	}
	return strings.Join(lines, "\n")
}

// arguments requires exactly n arguments, and shows the usage line otherwise.
func arguments(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("%s takes %d arguments, not %d; usage: %s", cmd.Name(), n, len(args), cmd.UseLine())
		}
		return nil
	}
}

// atLeast is [arguments] for n or more.
func atLeast(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < n {
			return fmt.Errorf("%s takes at least %d arguments; usage: %s", cmd.Name(), n, cmd.UseLine())
		}
		return nil
	}
}

func printJSON(cmd *cobra.Command, value any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// show prints value as JSON, or else the tables.
func show(cmd *cobra.Command, asJSON bool, value any, tables ...table.Table) error {
	if asJSON {
		return printJSON(cmd, value)
	}
	return printTables(cmd, tables...)
}

func printTables(cmd *cobra.Command, tables ...table.Table) error {
	var texts []string
	for _, t := range tables {
		texts = append(texts, t.String())
	}
	return printf(cmd, "%s", strings.Join(texts, "\n"))
}

// filled leaves out the tables that have no rows.
func filled(tables ...table.Table) []table.Table { return slices.DeleteFunc(tables, table.Table.Empty) }

func printf(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintf(cmd.OutOrStdout(), format, args...)
	return err
}

// stopSignals leaves out the hang-up under nohup, which asks to ignore it.
func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}
