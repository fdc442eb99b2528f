package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cfrlab/findings"
	"cfrlab/internal/home"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/faces"
	"cfrlab/lib/results"
)

// runsAgain checks that --from gives the same rows, with no word of a key that changed.
func runsAgain(t *testing.T, dir string) {
	t.Helper()
	_, stderr, status := execute(t, "study --from "+dir+" --out "+dir+"-again")
	if status != 0 || strings.Contains(stderr, "key") {
		t.Fatal(stderr)
	}
	if got := read(dir + "-again/results.csv"); got != read(dir+"/results.csv") {
		t.Errorf("%s has other rows:\n%s", dir, got)
	}
}

func TestAStudyRunsAgainToTheSameBytes(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "10")
	write(t, "truth.dag", "a -> b : 0.4")
	write(t, "wrong.dag", "b -> a")
	const data = " --dataset scene --truth truth.dag --noise 0.5"
	succeed(t, "train --out kept --steps 5"+data)
	succeed(t, "study --out first --graph wrong.dag --model causalvae,kept --variant short=--steps=3 --steps 6 "+
		"--rate 0.01 --free 0 --seed 4 --images 6 --kind snow,fog --severity 3,1 --metric paired "+
		"--c 0.123456789,-1 --joint a+b --augment fog --smooth 0.1"+data)
	testkit.Holds(t, read("first/results.csv"), "trained_on", "augment fog; smooth 0.1")
	testkit.OK(t, os.Remove("truth.dag"))
	write(t, "wrong.dag", "a, b")
	runsAgain(t, "first")
	runsAgain(t, "first-again")
	fails(t, "study --from first --out first --force", "summary.json is an input")

	succeed(t, "train --out kept --steps 4 --force --dataset scene --noise 0.5 --truth "+
		testkit.File(t, "truth.dag", "a -> b : 0.4"))
	_, stderr, _ := execute(t, "study --from first/summary.json --out changed --kind fog")
	testkit.Holds(t, stderr, "kept on seed 4 is not the same")
	if s := summary(t, "changed"); len(s.Corruptions) != 1 || strings.Contains(stderr, "causalvae on seed 4 is") {
		t.Errorf("%v\n%s", s.Corruptions, stderr)
	}
}

func TestAFolderIsFoundAgainAndTheHomeFolderIsNotNamed(t *testing.T) {
	workspace(t)
	t.Setenv("CFRLAB_STEP_LIMIT", "10")
	dir := testkit.Must(os.Getwd())
	faces.Write(t, "celeba", 30, false)
	t.Setenv("CFRLAB_HOME", testkit.Must(home.Path())) // or it would move with HOME
	t.Setenv("HOME", dir)
	succeed(t, "study --out first --graph celeba-beard --size 16 --steps 3 --kind fog --severity 1 "+
		"--dataset "+filepath.Join(dir, "celeba")+quickStudy)
	if text := read("first/summary.json") + read("first/report.html"); strings.Contains(text, dir) {
		t.Error("the results name the home folder")
	}
	runsAgain(t, "first")

	// These were once the defaults for such a folder, so a record may have them with no flag that asked for them.
	recorded := summary(t, "first")
	delete(recorded.Source.Flags, "profile")
	write(t, "unasked/summary.json", string(testkit.Must(json.Marshal(recorded))))
	write(t, "unasked/results.csv", read("first/results.csv"))
	runsAgain(t, "unasked")

	testkit.OK(t, os.Rename("celeba", "moved"))
	fails(t, "study --from first --out second", "celeba", "--dataset DIR")
	_, stderr, _ := execute(t, "study --from first --out second --dataset moved --size 24 --dry-run")
	testkit.Holds(t, stderr, "the data is not that of first")
}

func TestACommandIsNeitherRecordedNorTakenFromAFile(t *testing.T) {
	fixture := read("testdata/format1/study/summary.json")
	workspace(t)
	var flags studyFlags
	cmd := &cobra.Command{}
	flags.add(cmd)
	testkit.OK(t, cmd.ParseFlags([]string{"--program", "mine=serve --token secret"}))
	var setting results.Setting
	flags.record(&setting)
	if text := fmt.Sprint(setting); strings.Contains(text, "serve") || !strings.Contains(text, "mine") {
		t.Error(text)
	}

	withSource := func(source string) {
		write(t, "summary.json", strings.Replace(fixture, "{", `{"source": `+source+",", 1))
	}
	withSource(`{"flags": {"program": ["mine=touch ran"]}, "programs": ["mine"]}`)
	fails(t, "study --from . --out out", "--program NAME=COMMAND", "mine")
	withSource(`{"flags": {"program": ["mine=touch ran"], "model": ["vae"]}}`)
	succeed(t, "study --from . --dry-run")
	if _, err := os.Stat("ran"); err == nil {
		t.Error("the command in the file was run")
	}
}

func TestASummaryOfTheFirstReleaseRunsAgain(t *testing.T) {
	fixture := testkit.Must(filepath.Abs("testdata/format1/study"))
	workspace(t)
	testkit.OK(t, os.CopyFS("morpho", testkit.Must(findings.Files("morpho-mnist"))))
	t.Setenv("CFRLAB_STEP_LIMIT", "10")
	succeed(t, "study --out again --from "+fixture)
	was, now := summary(t, fixture), summary(t, "again")
	if now.DatasetKey != was.DatasetKey || now.N != was.N || !slices.Equal(now.Corruptions, was.Corruptions) {
		t.Errorf("%+v", now.Setting)
	}
	fails(t, "study --out x --from morpho", "does not say where its data, morpho-mnist, is", "--dataset")
	write(t, "other.json", `{"format": 1}`)
	fails(t, "study --out x --from other.json", "not a study's")
	fails(t, "study --out x --from in", "no file in/summary.json")
}

// A flag that a study neither records nor shows in its setting would be lost by --from.
func TestEveryFlagOfAStudyIsRecorded(t *testing.T) {
	shownInSetting := strings.Fields("noise truth backend layer edges free batch steps rate seed seeds joint " +
		"kind severity features metric images c")
	neverRecorded := []string{"program", "requests"}
	cmd := &cobra.Command{}
	new(studyFlags).add(cmd)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(slices.Concat(sourceFlags, shownInSetting, neverRecorded), flag.Name) {
			t.Errorf("--%s is not among the sourceFlags", flag.Name)
		}
	})
}
