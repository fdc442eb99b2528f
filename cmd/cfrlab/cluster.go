package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cfrlab/internal/grid"
	"cfrlab/internal/home"
	"cfrlab/internal/setup"
	"cfrlab/internal/slurm"
	"cfrlab/internal/store"
	"cfrlab/internal/tasks"
	"cfrlab/lib/backend"
	"cfrlab/lib/models"
	"cfrlab/lib/progress"
	"cfrlab/lib/report"
	"cfrlab/lib/study"
)

// merge is the stage after a study's own, which writes its folder.
const merge = "merge"

// logFolder is the part of a study's folder that belongs to its jobs.
const logFolder = "slurm"

// What a job asks for, unless the user says otherwise. The CPU corrupts the images, so one core would starve a card.
const (
	jobCores       = 8
	jobGibibytes   = 8
	paperGibibytes = 32
)

// clusterFlags spread a study over Slurm.
type clusterFlags struct {
	submit, status bool
	options        []string
	shards         int
	task           string
	// choiceFile is where the first task writes the backend. It is empty if the user has named one.
	choiceFile string
	// args is the command line, which each task runs again.
	args []string

	// These two are filled in by [clusterFlags.backend].
	request slurm.Request
	choice  tasks.Choice
}

func (f *clusterFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.submit, "slurm", false, "submit what is missing as Slurm job arrays, over a shared CFRLAB_HOME")
	flags.BoolVar(&f.status, "status", false, "only show how far the Slurm jobs are")
	flags.StringArrayVar(&f.options, "sbatch", nil,
		"an option for sbatch, as in --sbatch=--gres=gpu:1; may be repeated")
	flags.IntVar(&f.shards, "shards", 4, "Slurm tasks for the grid of one model and seed")
	flags.StringVar(&f.task, "task", "", "run one Slurm task")
	flags.StringVar(&f.choiceFile, "choice", "", "the file that holds the tasks' backend")
	_ = flags.MarkHidden("task") // the flags exist
	_ = flags.MarkHidden("choice")
}

// leadsToFiles reports whether the command writes the study's folder, or submits the task that will.
func (f clusterFlags) leadsToFiles() bool {
	if f.task != "" {
		return strings.HasPrefix(f.task, merge)
	}
	return !f.status
}

// backend returns the one that the user has named, or else the one that the first task has chosen on its node.
// Until a task has run, it returns the one that the jobs are expected to choose.
func (f *clusterFlags) backend(ctx context.Context, asked, out string) (name string, err error) {
	asked = cmp.Or(asked, os.Getenv("CFRLAB_BACKEND"))
	if f.task != "" && f.choiceFile != "" {
		f.choice, err = tasks.Choose(ctx, f.choiceFile)
		return string(f.choice.Backend), err
	}
	if f.task != "" || !f.submit && !f.status {
		return asked, nil
	}
	if f.request, err = slurm.Read(ctx, f.options); err != nil || asked != "" {
		return asked, err
	}
	// Jobs that ask for a GPU choose apart from any earlier ones that did not.
	expected, file := backend.OnCPU(), "backend"
	if f.request.GPU() {
		expected, file = backend.CUDA, "backend-with-gpu"
	}
	if f.choiceFile, err = filepath.Abs(filepath.Join(out, logFolder, file)); err != nil {
		return "", err
	}
	f.choice, err = tasks.ReadChoice(f.choiceFile)
	return string(cmp.Or(f.choice.Backend, expected)), err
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
	queue, err := f.request.Queue(ctx)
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
		f.sayChoice(ctx)
		return true, nil
	}
	p, err := f.pipeline(cmd, all, plan.Backend, out)
	if err != nil {
		return false, err
	}
	if !f.status {
		p.Options = f.request.WithResources(ctx, jobCores, gibibytesFor(plan))
		count, err := p.Submit(ctx, queue[p.Name])
		if err != nil {
			return false, err
		}
		progress.Note(ctx, "submitted %d tasks; the same command submits again any that fail, "+
			"and with --status only looks", count)
		if queue, err = f.request.Queue(ctx); err != nil {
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
	if f.choice.Backend != "" {
		status.Notes = append(status.Notes, f.choice.String())
	}
	return false, printTables(cmd, status)
}

func (f clusterFlags) sayChoice(ctx context.Context) {
	if f.choice.Backend != "" {
		progress.Notice(ctx, "%v", f.choice)
	}
}

func gibibytesFor(plan grid.Plan) int {
	if slices.ContainsFunc(plan.Trainings, func(c models.Config) bool { return c.Profile == models.Paper }) {
		return paperGibibytes
	}
	return jobGibibytes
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
			f.sayChoice(cmd.Context())
			return t.Run(cmd.Context())
		}
	}
	return fmt.Errorf("the study has no task %s", f.task)
}

// pipeline lays the tasks out as Slurm stages.
func (f clusterFlags) pipeline(
	cmd *cobra.Command, all []tasks.Task, on backend.Name, out string,
) (slurm.Pipeline, error) {
	self, noSelf := os.Executable()
	root, noHome := home.Path()
	dir, noStore := store.Dir()
	out, noOut := filepath.Abs(out)
	if err := cmp.Or(noSelf, noHome, noStore, noOut); err != nil {
		return slurm.Pipeline{}, err
	}
	backendFlag := "--backend=" + string(on)
	if f.choiceFile != "" {
		backendFlag = "--choice=" + f.choiceFile
	}
	p := slurm.Pipeline{
		Name:    pipelineName(cmd, out, dir, backendFlag),
		Command: slices.Concat([]string{self}, f.args, []string{backendFlag}),
		Environ: []string{"CFRLAB_HOME=" + root, "CFRLAB_STORE=" + dir},
		Logs:    filepath.Join(out, logFolder),
	}
	for _, name := range tasks.Stages() {
		stage := slurm.Stage{Name: name}
		for _, t := range all {
			if t.Stage == name {
				stage.Done = append(stage.Done, t.Done)
			}
		}
		p.Stages = append(p.Stages, stage)
	}
	p.Stages = append(p.Stages, slurm.Stage{Name: merge, Done: []bool{false}})
	return p, nil
}

// pipelineName follows from the flags that say what a task does, and from the given settings.
// It leaves out the tasks' keys, which are not known until a job has chosen the backend.
func pipelineName(cmd *cobra.Command, settings ...string) string {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"slurm", "status", "sbatch", "force", "for", "out", "backend"}, flag.Name) {
			settings = append(settings, flag.Name, flag.Value.String())
		}
	})
	return "cfrlab-" + store.Hash(fmt.Appendf(nil, "%q", settings))[:8]
}
