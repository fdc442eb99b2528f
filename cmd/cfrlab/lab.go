package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"cfrlab"
	"cfrlab/internal/doctor"
	"cfrlab/internal/engine"
	"cfrlab/internal/lab"
	"cfrlab/internal/nbcheck"
	"cfrlab/internal/notebook"
	"cfrlab/internal/setup"
	"cfrlab/lib/backend"
	"cfrlab/lib/inception"
	"cfrlab/lib/progress"
	"cfrlab/lib/table"
)

func labCommand() *cobra.Command {
	var options lab.Options
	var on string
	cmd := &cobra.Command{
		Use:   "lab",
		Short: "Set up if needed, and open JupyterLab on the course",
		Args:  arguments(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, err := prepareLab(cmd, on)
			if err != nil {
				return err
			}
			return l.Serve(cmd.Context(), options, cmd.ErrOrStderr())
		},
	}
	addBackendFlag(cmd, &on)
	cmd.Flags().StringVar(&options.Dir, "dir", "",
		"folder of the notebooks (default the clone's, else ./cfrlab-notebooks)")
	cmd.Flags().StringVar(&options.IP, "ip", "127.0.0.1",
		"address to listen on; anyone who can reach another, and has the token, can run code as you")
	cmd.Flags().IntVar(&options.Port, "port", 8888, "first port to try")
	cmd.Flags().BoolVar(&options.NoBrowser, "no-browser", false, "print the address without opening it")
	return cmd
}

// prepareLab hands the choice of backend down to every cell.
func prepareLab(cmd *cobra.Command, on string) (*lab.Lab, error) {
	name, err := backend.Name(on).Resolve()
	if err != nil {
		return nil, err
	}
	backend.ExplainDefault(cmd.Context())
	if err := os.Setenv("CFRLAB_BACKEND", string(name)); err != nil {
		return nil, err
	}
	return lab.Prepare(cmd.Context(), cfrlab.Source)
}

func setupCommand() *cobra.Command {
	var cuda bool
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Install now all that the course and the commands would install on first use",
		Args:  arguments(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			parts := []setup.Part{setup.MathJax, setup.Frost}
			if setup.HasXLA {
				parts = append(parts, setup.XLACPU)
			}
			if cuda || backend.HasGPU() {
				parts = append(parts, setup.XLACUDA)
			}
			if _, err := prepareLab(cmd, ""); err != nil {
				return err
			}
			for _, part := range parts {
				if _, err := part.Ensure(cmd.Context()); err != nil {
					return err
				}
			}
			if _, err := inception.Find(cmd.Context(), inception.Default); err != nil {
				return err
			}
			return printf(cmd, "all is installed, and works offline from now on\n")
		},
	}
	cmd.Flags().BoolVar(&cuda, "cuda", false, "install the CUDA plugin even if this machine has no GPU")
	return cmd
}

func exportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "export [NOTEBOOK...]",
		Short: "Write notebooks, by default the course, as HTML that works offline",
		Long:  "It writes the outputs that each notebook has saved, and runs nothing.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				l, err := lab.Find(cmd.Context(), cfrlab.Source)
				if err != nil {
					return err
				}
				if paths, err = l.Course(); err != nil {
					return err
				}
			}
			if err := notebook.Export(cmd.Context(), paths, out); err != nil {
				return err
			}
			return printf(cmd, "wrote a page for each notebook; open %s\n", filepath.Join(out, "index.html"))
		},
	}
	cmd.Flags().StringVar(&out, "out", "cfrlab-course", "folder for the pages")
	addForceFlag(cmd)
	return cmd
}

func checkCommand() *cobra.Command {
	var on string
	var timeout time.Duration
	var save, reduced bool
	cmd := &cobra.Command{
		Use:   "check [NOTEBOOK...]",
		Short: "Run notebooks, by default the course, and fail if any cell fails",
		RunE: func(cmd *cobra.Command, paths []string) error {
			for _, path := range paths {
				if _, err := os.Stat(path); err != nil {
					return err
				}
			}
			if reduced && save {
				return errors.New("--save would keep the outputs of barely trained models: leave out --reduced")
			}
			if reduced {
				_ = os.Setenv(engine.StepLimit, "40") // it fails only on a bad name
			}
			l, err := prepareLab(cmd, on)
			if err == nil && len(paths) == 0 {
				paths, err = l.Course()
			}
			if err != nil {
				return err
			}
			var failures []error
			for _, path := range paths {
				progress.Note(cmd.Context(), "running %s", path)
				start := time.Now()
				err := nbcheck.Run(cmd.Context(), l, path, timeout, save)
				if err == nil {
					err = printf(cmd, "ok  %s  %v\n", path, time.Since(start).Round(time.Second))
				}
				failures = append(failures, err)
			}
			return errors.Join(failures...)
		},
	}
	addBackendFlag(cmd, &on)
	cmd.Flags().DurationVar(&timeout, "timeout", 15*time.Minute, "longest time for one cell")
	cmd.Flags().BoolVar(&reduced, "reduced", false,
		"train each network for 40 steps only, to see quickly that every cell runs")
	cmd.Flags().BoolVar(&save, "save", false, "write the new outputs into each notebook that passes")
	return cmd
}

func doctorCommand() *cobra.Command {
	var selfTest string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is installed and what is wrong",
		Args:  arguments(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if selfTest != "" {
				outcome, err := doctor.SelfTest(cmd.Context(), backend.Name(selfTest))
				if err != nil {
					return err
				}
				return printf(cmd, "%s\n", outcome)
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			report := table.Table{Header: []string{"state", "part", "detail"}}
			broken := 0
			for _, f := range doctor.Examine(cmd.Context(), self, "doctor", "--self-test") {
				report.Rows = append(report.Rows, []string{string(f.State), f.Subject, f.Detail})
				if f.State == doctor.Broken {
					broken++
				}
			}
			if err := printf(cmd, "%v", report); err != nil || broken == 0 {
				return err
			}
			return fmt.Errorf("%d of the checks failed: see the lines marked %s", broken, doctor.Broken)
		},
	}
	cmd.Flags().StringVar(&selfTest, "self-test", "",
		"only train one step on this backend, installing it if need be")
	return cmd
}
