package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/internal/home"
	"cfrlab/internal/setup"
	"cfrlab/internal/slurm"
	"cfrlab/internal/store"
	"cfrlab/internal/tasks"
	"cfrlab/lib/backend"
	"cfrlab/lib/progress"
	"cfrlab/lib/study"
)

// merge is the stage after a study's own, which writes its folder.
const merge = "merge"

// clusterFlags spread a study over Slurm.
type clusterFlags struct {
	submit, status bool
	options        []string
	shards         int
	task           string
	// args is the command line, which each task runs again.
	args []string
}

func (f *clusterFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.submit, "slurm", false, "submit what is missing as Slurm job arrays, over a shared CFRLAB_HOME")
	cmd.Flags().BoolVar(&f.status, "status", false, "only show how far the Slurm jobs are")
	cmd.Flags().StringArrayVar(&f.options, "sbatch", nil, "an option for sbatch, as in --sbatch=--gres=gpu:1; may be repeated")
	cmd.Flags().IntVar(&f.shards, "shards", 4, "Slurm tasks for the grid of one model and seed")
	cmd.Flags().StringVar(&f.task, "task", "", "run one Slurm task")
	_ = cmd.Flags().MarkHidden("task") // the flag exists
}

// leadsToFiles reports whether the command writes the study's folder, or submits the task that will.
func (f clusterFlags) leadsToFiles() bool {
	if f.task != "" {
		return strings.HasPrefix(f.task, merge)
	}
	return !f.status
}

// run reports whether the study is left for the caller to run here: it is asked for no cluster, or all of its tasks are done.
func (f clusterFlags) run(cmd *cobra.Command, c *study.Config, out string) (here bool, err error) {
	if strings.HasPrefix(f.task, merge) || f.task == "" && !f.submit && !f.status {
		return true, nil
	}
	// The backend is part of every key, and a login node seldom has the GPU that the tasks will.
	if slices.ContainsFunc(f.options, func(o string) bool {
		return strings.Contains(o, "gpu:") || strings.Contains(o, "--gpus") || strings.HasSuffix(o, "gres=gpu")
	}) {
		c.Train.Backend = cmp.Or(c.Train.Backend, backend.Name(os.Getenv("CFRLAB_BACKEND")), backend.CUDA)
	}
	if c.Train.Backend, err = c.Train.Backend.Resolve(); err != nil {
		return false, err
	}
	if f.task != "" {
		return false, f.runTask(cmd, *c)
	}
	queue, err := slurm.Queue(cmd.Context())
	if err == nil && !f.status {
		if _, err = setup.ECharts.Ensure(cmd.Context()); err == nil {
			plan, _ := c.Plan(cmd.Context())
			err = tasks.Fetch(cmd.Context(), plan)
		}
	}
	if err != nil {
		return false, err
	}
	p, finished, err := f.pipeline(cmd, *c, out)
	if err != nil || finished && !f.status {
		return err == nil, err
	}
	if !f.status {
		count, err := p.Submit(cmd.Context(), queue[p.Name])
		if err != nil {
			return false, err
		}
		progress.Note(cmd.Context(), "submitted %d tasks; the same command submits again any that fail, and with --status only looks", count)
		if queue, err = slurm.Queue(cmd.Context()); err != nil {
			return false, err
		}
	}
	_, absent := os.Stat(filepath.Join(out, "report.html"))
	p.Stages[len(p.Stages)-1].Done[0] = finished && absent == nil && len(queue[p.Name]) == 0
	return false, show(cmd, false, nil, p.Status(queue[p.Name]))
}

func (f clusterFlags) runTask(cmd *cobra.Command, c study.Config) error {
	plan, _ := c.Plan(cmd.Context())
	all, err := tasks.Split(cmd.Context(), plan, f.shards)
	for _, t := range all {
		if fmt.Sprint(t.Stage, ":", t.Index) == f.task {
			progress.Note(cmd.Context(), "%s: %s", f.task, t.Title)
			return t.Run(cmd.Context())
		}
	}
	return cmp.Or(err, fmt.Errorf("the study has no task %s", f.task))
}

// pipeline also reports whether every task of the study is done.
func (f clusterFlags) pipeline(cmd *cobra.Command, c study.Config, out string) (p slurm.Pipeline, finished bool, err error) {
	plan, _ := c.Plan(cmd.Context())
	all, err := tasks.Split(cmd.Context(), plan, f.shards)
	self, noSelf := os.Executable()
	root, noHome := home.Path()
	dir, noStore := store.Dir()
	out, noOut := filepath.Abs(out)
	if err := cmp.Or(err, noSelf, noHome, noStore, noOut); err != nil {
		return p, false, err
	}
	p = slurm.Pipeline{
		Command: slices.Concat([]string{self}, f.args, []string{"--backend=" + string(c.Train.Backend)}),
		Environ: []string{"CFRLAB_HOME=" + root, "CFRLAB_STORE=" + dir}, Options: f.options, Logs: filepath.Join(out, "slurm"),
	}
	identity := out
	for _, name := range tasks.Stages() {
		stage := slurm.Stage{Name: name}
		for _, t := range all {
			if t.Stage == name {
				stage.Done, identity = append(stage.Done, t.Done), identity+t.Key
			}
		}
		p.Stages = append(p.Stages, stage)
	}
	p.Name, p.Stages = "cfrlab-"+store.Hash([]byte(identity))[:8], append(p.Stages, slurm.Stage{Name: merge, Done: []bool{false}})
	return p, !slices.ContainsFunc(all, func(t tasks.Task) bool { return !t.Done }), nil
}
