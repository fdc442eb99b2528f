package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cfrlab/internal/grid"
	"cfrlab/internal/home"
	"cfrlab/internal/setup"
	"cfrlab/internal/slurm"
	"cfrlab/internal/store"
	"cfrlab/internal/tasks"
	"cfrlab/lib/backend"
	"cfrlab/lib/progress"
	"cfrlab/lib/report"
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
	flags := cmd.Flags()
	flags.BoolVar(&f.submit, "slurm", false, "submit what is missing as Slurm job arrays, over a shared CFRLAB_HOME")
	flags.BoolVar(&f.status, "status", false, "only show how far the Slurm jobs are")
	flags.StringArrayVar(&f.options, "sbatch", nil,
		"an option for sbatch, as in --sbatch=--gres=gpu:1; may be repeated")
	flags.IntVar(&f.shards, "shards", 4, "Slurm tasks for the grid of one model and seed")
	flags.StringVar(&f.task, "task", "", "run one Slurm task")
	_ = flags.MarkHidden("task") // the flag exists
}

// leadsToFiles reports whether the command writes the study's folder, or submits the task that will.
func (f clusterFlags) leadsToFiles() bool {
	if f.task != "" {
		return strings.HasPrefix(f.task, merge)
	}
	return !f.status
}

// backend returns the one that was asked for, or else CUDA if the jobs ask for a GPU.
// The backend is part of every key, and a login node seldom has the GPU that the tasks will.
func (f clusterFlags) backend(asked string) string {
	asksForGPU := func(o string) bool {
		return strings.Contains(o, "gpu:") || strings.Contains(o, "--gpus") || strings.HasSuffix(o, "gres=gpu")
	}
	if (f.submit || f.status) && slices.ContainsFunc(f.options, asksForGPU) {
		return cmp.Or(asked, os.Getenv("CFRLAB_BACKEND"), string(backend.CUDA))
	}
	return asked
}

// run does what the flags ask of the cluster. here says that the caller is left to run the study itself,
// because no cluster was asked for, or because all of its tasks are done.
func (f clusterFlags) run(cmd *cobra.Command, c study.Config, out string) (here bool, err error) {
	if strings.HasPrefix(f.task, merge) || f.task == "" && !f.submit && !f.status {
		return true, nil
	}
	ctx := cmd.Context()
	plan, err := c.Plan(ctx)
	if err != nil {
		return false, err
	}
	if f.task != "" {
		return false, f.runTask(cmd, plan)
	}
	queue, err := slurm.Queue(ctx)
	if err != nil {
		return false, err
	}
	if !f.status {
		if err := fetchForNodes(cmd, plan); err != nil {
			return false, err
		}
	}
	all, err := tasks.Split(ctx, plan, f.shards)
	if err != nil {
		return false, err
	}
	finished := !slices.ContainsFunc(all, func(t tasks.Task) bool { return !t.Done })
	if finished && !f.status {
		return true, nil
	}
	p, err := f.pipeline(all, plan.Backend, out)
	if err != nil {
		return false, err
	}
	if !f.status {
		count, err := p.Submit(ctx, queue[p.Name])
		if err != nil {
			return false, err
		}
		progress.Note(ctx, "submitted %d tasks; the same command submits again any that fail, "+
			"and with --status only looks", count)
		if queue, err = slurm.Queue(ctx); err != nil {
			return false, err
		}
	}
	_, noReport := os.Stat(filepath.Join(out, report.StudyPage))
	mergeStage := p.Stages[len(p.Stages)-1]
	mergeStage.Done[0] = finished && noReport == nil && len(queue[p.Name]) == 0
	status := p.Status(queue[p.Name])
	if slices.ContainsFunc(all, func(t tasks.Task) bool { return t.Unchecked }) {
		status.Notes = append(status.Notes, "A program's tasks never show as done, as only running it could tell. "+
			"Once none is queued, the results are in "+out+".")
	}
	return false, printTables(cmd, status)
}

// fetchForNodes downloads all that the tasks need, since nodes often cannot reach the network.
func fetchForNodes(cmd *cobra.Command, plan grid.Plan) error {
	if _, err := setup.ECharts.Ensure(cmd.Context()); err != nil {
		return err
	}
	return tasks.Fetch(cmd.Context(), plan)
}

func (f clusterFlags) runTask(cmd *cobra.Command, plan grid.Plan) error {
	all, err := tasks.Split(cmd.Context(), plan, f.shards)
	if err != nil {
		return err
	}
	for _, t := range all {
		if fmt.Sprint(t.Stage, ":", t.Index) == f.task {
			progress.Note(cmd.Context(), "%s: %s", f.task, t.Title)
			return t.Run(cmd.Context())
		}
	}
	return fmt.Errorf("the study has no task %s", f.task)
}

// pipeline lays the tasks out as Slurm stages. Its name follows from the folder and from what the tasks make.
func (f clusterFlags) pipeline(all []tasks.Task, on backend.Name, out string) (slurm.Pipeline, error) {
	self, noSelf := os.Executable()
	root, noHome := home.Path()
	dir, noStore := store.Dir()
	out, noOut := filepath.Abs(out)
	if err := cmp.Or(noSelf, noHome, noStore, noOut); err != nil {
		return slurm.Pipeline{}, err
	}
	p := slurm.Pipeline{
		Command: slices.Concat([]string{self}, f.args, []string{"--backend=" + string(on)}),
		Environ: []string{"CFRLAB_HOME=" + root, "CFRLAB_STORE=" + dir},
		Options: f.options,
		Logs:    filepath.Join(out, "slurm"),
	}
	identity := out
	for _, name := range tasks.Stages() {
		stage := slurm.Stage{Name: name}
		for _, t := range all {
			if t.Stage == name {
				stage.Done = append(stage.Done, t.Done)
				identity += t.Key
			}
		}
		p.Stages = append(p.Stages, stage)
	}
	p.Stages = append(p.Stages, slurm.Stage{Name: merge, Done: []bool{false}})
	p.Name = "cfrlab-" + store.Hash([]byte(identity))[:8]
	return p, nil
}
