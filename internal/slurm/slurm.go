// Package slurm submits stages of tasks as Slurm job arrays. Each stage waits for those before it.
// The package keeps no state: squeue says what is queued, and the caller says what is done.
//
// Start at [Pipeline.Submit], in slurm.go. request.go reads what the jobs ask for, and commands.go runs Slurm.
package slurm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cfrlab/lib/table"
)

// Stage is a job array. Done has an entry for each of its tasks.
type Stage struct {
	Name string
	Done []bool
}

// Pipeline is a sequence of stages.
type Pipeline struct {
	// Name must be the same for the same work, and differ for any other: jobs are found by it.
	Name   string
	Stages []Stage
	// Command runs a task when it is given "--task=STAGE:INDEX".
	Command []string
	Environ []string // settings that tasks need, as NAME=value
	Options []string // for sbatch
	Logs    string   // the folder for the tasks' output
}

// Job is a task in the queue.
type Job struct {
	Stage   string
	Index   int
	ID      string // as scancel and --dependency take it: ARRAY_INDEX
	Cluster string // empty for the local one
	Running bool
}

// Queue lists the pending and running tasks of the user's pipelines, by the name of each.
// Ask for it before looking at what is done, so that a task which ends in between is not missed by both.
func (r Request) Queue(ctx context.Context) (map[string][]Job, error) {
	// Without --all, squeue leaves out the jobs of a hidden partition.
	args := []string{
		"--me", "--all", "--noheader", "--array",
		"--states=PENDING,CONFIGURING,RUNNING,SUSPENDED", "--format=%j %F %K %T",
	}
	listing, _, err := run(ctx, "", "squeue", onCluster(r.defined["clusters"], args)...)
	if err != nil {
		return nil, err
	}
	queue := map[string][]Job{}
	cluster := r.defined["clusters"]
	for line := range strings.Lines(listing) {
		if name, isHeading := strings.CutPrefix(line, "CLUSTER:"); isHeading {
			cluster = strings.TrimSpace(name)
			continue
		}
		var jobName, array, state string
		var index int
		if _, err := fmt.Sscan(line, &jobName, &array, &index, &state); err != nil {
			continue // a job that is no array, and so not a pipeline's
		}
		pipeline, stage, _ := strings.Cut(jobName, ".")
		queue[pipeline] = append(queue[pipeline], Job{
			Stage: stage, Index: index, ID: array + "_" + strconv.Itoa(index),
			Cluster: cluster, Running: state != "PENDING",
		})
	}
	return queue, nil
}

func find(queue []Job, stage string, index int) (job Job, queued bool) {
	k := slices.IndexFunc(queue, func(j Job) bool { return j.Stage == stage && j.Index == index })
	if k < 0 {
		return Job{}, false
	}
	return queue[k], true
}

// Submit submits the tasks that are neither done nor queued, and returns their number.
//
// Once it has submitted a task, the pending tasks of later stages are cancelled and submitted again.
// They were waiting for that task's earlier job, which failed, so they would never start.
func (p Pipeline) Submit(ctx context.Context, queue []Job) (submitted int, err error) {
	if err := os.MkdirAll(p.Logs, 0o777); err != nil {
		return 0, err
	}
	// Of several clusters, sbatch picks one for each job. A job can wait only within its own, so all stay on one.
	cluster := ""
	if len(queue) > 0 {
		cluster = queue[0].Cluster
	}
	var earlierJobs []string
	for _, stage := range p.Stages {
		var toSubmit []string            // indices of tasks
		var toCancel, stageJobs []string // IDs of jobs
		for index, done := range stage.Done {
			if done {
				continue
			}
			job, queued := find(queue, stage.Name, index)
			if queued && (job.Running || submitted == 0) {
				stageJobs = append(stageJobs, job.ID)
				continue
			}
			if queued {
				toCancel = append(toCancel, job.ID)
			}
			toSubmit = append(toSubmit, strconv.Itoa(index))
		}
		if toCancel != nil {
			if _, _, err := run(ctx, "", "scancel", onCluster(cluster, toCancel)...); err != nil {
				return submitted, err
			}
		}
		if toSubmit != nil {
			var id string
			if id, cluster, err = p.sbatch(ctx, cluster, stage.Name, toSubmit, earlierJobs); err != nil {
				return submitted, err
			}
			stageJobs = append(stageJobs, id)
			submitted += len(toSubmit)
		}
		earlierJobs = append(earlierJobs, stageJobs...)
	}
	return submitted, nil
}

// sbatch submits some tasks of a stage, to start once the jobs in after have succeeded.
// It returns the array's ID, and the cluster that took it if the options name any.
func (p Pipeline) sbatch(
	ctx context.Context, cluster, stage string, indices, after []string,
) (id, takenBy string, err error) {
	script := fmt.Sprintf("#!/bin/sh\nexport %s\nexec %s --task=%s:\"$SLURM_ARRAY_TASK_ID\"\n",
		shellQuote(p.Environ...), shellQuote(p.Command...), shellQuote(stage))
	logs := strings.ReplaceAll(p.Logs, "%", "%%") // sbatch expands %a to the task's index and %A to the array's ID
	args := append(onCluster(cluster, p.Options),
		"--parsable",
		"--job-name="+p.Name+"."+stage,
		"--array="+strings.Join(indices, ","),
		"--output="+filepath.Join(logs, stage+"-%a-%A.log"))
	if after != nil {
		args = append(args, "--dependency=afterok:"+strings.Join(after, ":"), "--kill-on-invalid-dep=yes")
	}
	answer, _, err := run(ctx, script, "sbatch", args...)
	id, takenBy, _ = strings.Cut(answer, ";")
	return id, takenBy, err
}

// shellQuote writes words so that a shell reads each as one argument.
func shellQuote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// Status counts each stage's tasks by their state.
func (p Pipeline) Status(queue []Job) table.Table {
	t := table.Table{
		Title:  "Slurm jobs " + p.Name,
		Header: []string{"stage", "done", "running", "pending", "missing"},
		Notes:  []string{"Logs are in " + p.Logs + "."},
	}
	for _, stage := range p.Stages {
		var done, running, pending, missing int
		for index, isDone := range stage.Done {
			job, queued := find(queue, stage.Name, index)
			switch {
			case isDone:
				done++
			case !queued:
				missing++
			case job.Running:
				running++
			default:
				pending++
			}
		}
		row := []string{stage.Name}
		for _, count := range []int{done, running, pending, missing} {
			row = append(row, strconv.Itoa(count))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
