// Package slurm submits stages of tasks as job arrays, each after the one before. It keeps no
// state: what is queued comes from squeue, and what is done from the caller.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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

// Pipeline is a run of stages.
type Pipeline struct {
	// Name must be the same for the same work, and differ for any other: jobs are found by it.
	Name   string
	Stages []Stage
	// Command runs a task when it is given "--task=STAGE:INDEX".
	Command []string
	Environ []string // settings that tasks need, as NAME=value
	Options []string // for sbatch
	Logs    string   // a folder
}

// Job is a task in the queue.
type Job struct {
	Stage   string
	Index   int
	ID      string
	Running bool
}

func run(ctx context.Context, stdin, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return "", fmt.Errorf("%s failed: %s", program, strings.TrimSpace(string(exit.Stderr)))
	} else if err != nil {
		return "", fmt.Errorf("%w: run this on a machine that can submit Slurm jobs", err)
	}
	return strings.TrimSpace(string(output)), nil
}

// Queue lists the pending and running tasks of the user's pipelines, by the name of each.
// Ask for it before looking at what is done, so that a task which ends in between is not missed by both.
func Queue(ctx context.Context) (map[string][]Job, error) {
	listing, err := run(ctx, "", "squeue", "--me", "--noheader", "--array", "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED", "--format=%j %F %K %T")
	queue := map[string][]Job{}
	for line := range strings.Lines(listing) {
		if f := strings.Fields(line); len(f) == 4 {
			name, stage, _ := strings.Cut(f[0], ".")
			if index, err := strconv.Atoi(f[2]); err == nil {
				queue[name] = append(queue[name], Job{stage, index, f[1] + "_" + f[2], f[3] != "PENDING"})
			}
		}
	}
	return queue, err
}

func find(queue []Job, stage string, index int) int {
	return slices.IndexFunc(queue, func(j Job) bool { return j.Stage == stage && j.Index == index })
}

// Submit submits the tasks that are neither done nor queued, and returns their number. Pending tasks of later stages
// were waiting for the ones that failed, and would never start: it cancels those, and submits them again.
func (p Pipeline) Submit(ctx context.Context, queue []Job) (count int, err error) {
	if err := os.MkdirAll(p.Logs, 0o777); err != nil {
		return 0, err
	}
	var after []string
	for _, stage := range p.Stages {
		var indices, stale, waitFor []string
		for index, done := range stage.Done {
			switch k := find(queue, stage.Name, index); {
			case done:
			case k >= 0 && (queue[k].Running || count == 0):
				waitFor = append(waitFor, queue[k].ID)
			case k >= 0:
				stale = append(stale, queue[k].ID)
				fallthrough
			default:
				indices = append(indices, strconv.Itoa(index))
			}
		}
		if stale != nil {
			if _, err := run(ctx, "", "scancel", stale...); err != nil {
				return count, err
			}
		}
		if indices != nil {
			id, err := p.sbatch(ctx, stage.Name, indices, after)
			if err != nil {
				return count, err
			}
			waitFor, count = append(waitFor, id), count+len(indices)
		}
		after = append(after, waitFor...)
	}
	return count, nil
}

func (p Pipeline) sbatch(ctx context.Context, stage string, indices, after []string) (id string, err error) {
	quoted := func(words []string) (line string) {
		for _, word := range words {
			line += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		return line
	}
	script := "#!/bin/sh\nexport" + quoted(p.Environ) + "\nexec" + quoted(append(slices.Clone(p.Command), "--task="+stage+":")) + "\"$SLURM_ARRAY_TASK_ID\"\n"
	args := append(slices.Clone(p.Options), "--parsable", "--job-name="+p.Name+"."+stage, "--array="+strings.Join(indices, ","),
		"--output="+filepath.Join(strings.ReplaceAll(p.Logs, "%", "%%"), stage+"-%a-%A.log"))
	if after != nil {
		args = append(args, "--dependency=afterok:"+strings.Join(after, ":"), "--kill-on-invalid-dep=yes")
	}
	answer, err := run(ctx, script, "sbatch", args...)
	id, _, _ = strings.Cut(answer, ";") // before the cluster's name
	return id, err
}

// Status counts each stage's tasks by their state.
func (p Pipeline) Status(queue []Job) table.Table {
	t := table.Table{Title: "Slurm jobs " + p.Name, Header: []string{"stage", "done", "running", "pending", "missing"}, Notes: []string{"Logs are in " + p.Logs + "."}}
	for _, stage := range p.Stages {
		var counts [4]int
		for index, done := range stage.Done {
			switch k := find(queue, stage.Name, index); {
			case done:
				counts[0]++
			case k < 0:
				counts[3]++
			case queue[k].Running:
				counts[1]++
			default:
				counts[2]++
			}
		}
		t.Rows = append(t.Rows, append([]string{stage.Name}, strings.Fields(strings.Trim(fmt.Sprint(counts), "[]"))...))
	}
	return t
}
