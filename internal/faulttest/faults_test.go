//go:build faults

package faulttest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"cfrlab/internal/testkit"
)

const (
	training = " --dataset scene --steps 250"
	study    = "study --out o --model scmvae,vae --images 100 --severity 2,4" + training
)

// killed runs a line, and kills it after a random part of the given time. It reports whether it was still running then.
func (u user) killed(line string, rng *rand.Rand, within time.Duration) bool {
	cmd, output := u.command(line), new(strings.Builder)
	cmd.Stderr = output
	testkit.OK(u, cmd.Start())
	timer := time.AfterFunc(time.Duration(rng.Int64N(int64(within))), func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	if err := cmd.Wait(); err != nil && cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		u.Fatalf("cfrlab %s failed by itself: %v\n%s", line, err, output)
	}
	return !cmd.ProcessState.Success()
}

func TestKillsDuringSetUp(t *testing.T) {
	const line = "study --out o --kind frost --severity 1 --images 10 --backend cpu --steps 5 --dataset scene"
	rng, store := rand.New(rand.NewPCG(1, 1)), newUser(t)
	store.run(line) // with the networks stored, the runs below do little but install
	want := store.read("o/results.csv")
	for kills := 0; kills < 14; {
		u := newUser(t, "CFRLAB_HOME="+t.TempDir())
		testkit.OK(t, os.CopyFS(u.store, os.DirFS(store.store)))
		testkit.OK(t, os.RemoveAll(filepath.Join(u.store, "cell")))
		for kills < 14 && u.killed(line, rng, 6*time.Second) {
			kills++
		}
		if u.run(line); u.read("o/results.csv") != want {
			t.Error("the results differ")
		}
	}
}

func TestKillsDuringTrainingAndAStudy(t *testing.T) {
	calm, rng := newUser(t), rand.New(rand.NewPCG(2, 2))
	calm.run(study)
	u, kills := newUser(t), map[string]int{}
	for phase, line := range []string{"train" + training, study, study} {
		if phase == 2 { // only the grid is left
			u.run(line)
			testkit.OK(t, os.RemoveAll(filepath.Join(u.store, "cell")))
		}
		for count := 0; count < 12; {
			before := u.finished()
			if u.killed(line, rng, []time.Duration{2500, 2000, 400}[phase]*time.Millisecond) {
				count++
				kills[strings.Fields(line)[0]]++
				u.keeps(before)
			} else { // it got through, so take away what it made
				testkit.OK(t, os.RemoveAll(filepath.Join(u.store, []string{"model", "cell", "cell"}[phase])))
			}
		}
	}
	before := u.finished()
	u.run(study)
	u.keeps(before)
	for _, name := range []string{"o/results.csv", "o/summary.json"} {
		if u.read(name) != calm.read(name) {
			t.Errorf("after the kills %v, %s differs", kills, name)
		}
	}
}

func TestTrainingGoesOnFromItsCheckpointAfterAKill(t *testing.T) {
	const line = "train --dataset scene --steps 6000 --json"
	u := newUser(t)
	cmd := u.command(line)
	testkit.OK(t, cmd.Start())
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if saved := testkit.Must(filepath.Glob(u.store + "/checkpoint/[0-9a-f]*")); saved != nil {
			break
		}
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	resumed, calm := u.run(line), newUser(t).run(line)
	_, card, found := strings.Cut(calm, "{")
	if testkit.Holds(t, resumed, "going on from step"); !found || !strings.HasSuffix(resumed, card) {
		t.Errorf("%s\nwant:\n%s", resumed, calm)
	}
}

func TestDamagedEntriesAreMadeAgain(t *testing.T) {
	u, rng := newUser(t), rand.New(rand.NewPCG(3, 3))
	u.run(study)
	want, whole := u.read("o/results.csv"), u.finished()
	seen := map[string]int{}
	for _, path := range slices.Sorted(maps.Keys(whole)) {
		if kind := filepath.Dir(path); seen[kind] < 4 {
			data := testkit.Must(os.ReadFile(path))
			if seen[kind]++; seen[kind]%2 == 0 {
				data = data[:rng.IntN(len(data))]
			} else {
				data[rng.IntN(len(data))] ^= 1
			}
			testkit.OK(t, os.WriteFile(path, data, 0o666))
			delete(whole, path)
		}
	}
	testkit.Holds(t, u.run(study), "is damaged")
	if u.keeps(whole); u.read("o/results.csv") != want {
		t.Error("the results differ")
	}
}

func TestACutToolIsInstalledAgain(t *testing.T) {
	home := t.TempDir()
	u := newUser(t, "CFRLAB_HOME="+home)
	const line = "study --out o --kind frost --severity 1 --images 10 --steps 5 --dataset scene"
	u.run(line)
	results, report := u.read("o/results.csv"), u.read("o/report.html")
	for _, spoil := range []func([]byte) []byte{
		func(data []byte) []byte { return data[:len(data)/2] },
		func(data []byte) []byte { data[len(data)/2] ^= 1; return data },
	} {
		for _, pattern := range []string{"frost-*/imagecorruptions/frost/frost[1-5].*", "echarts-*/package/dist/echarts.min.js"} {
			for _, path := range testkit.Must(filepath.Glob(filepath.Join(home, "tools", pattern))) {
				testkit.OK(t, os.WriteFile(path, spoil(testkit.Must(os.ReadFile(path))), 0o666))
			}
		}
		testkit.OK(t, os.RemoveAll(filepath.Join(u.store, "cell")))
		if u.run(line); u.read("o/results.csv") != results || u.read("o/report.html") != report {
			t.Error("the results or the report differ")
		}
	}
}

func TestAFullDisk(t *testing.T) {
	calm, u := newUser(t), newUser(t)
	resize := func(options string) error {
		return exec.Command("mount", "-t", "tmpfs", "-o", options, "tmpfs", u.store).Run()
	}
	if err := resize("size=200k"); err != nil {
		t.Skipf("only root can mount a small disk: %v", err)
	}
	defer func() { _ = exec.Command("umount", "--lazy", u.store).Run() }()
	calm.run(study)
	failures := 0
	for _, kilobytes := range []int{200, 1500, 3500, 5600, 6000, 6400, 100_000} {
		testkit.OK(t, resize(fmt.Sprintf("remount,size=%dk", kilobytes)))
		before := u.finished()
		output, err := u.command(study).CombinedOutput()
		if u.keeps(before); err != nil {
			failures++
			testkit.Holds(t, string(output), "no space left", u.store, "cfrlab store prune")
		}
	}
	if u.read("o/results.csv") != calm.read("o/results.csv") || failures < 3 {
		t.Errorf("after %d failures the results differ, or the disk was seldom full", failures)
	}
}

func TestTwoProcessesTrainOneModelOnce(t *testing.T) {
	u, outputs := newUser(t), make(chan string)
	for range 2 {
		go func() {
			output, _ := u.command("train" + training).CombinedOutput()
			outputs <- string(output)
		}()
	}
	both := <-outputs + <-outputs
	if testkit.Holds(t, both, "waiting for another process"); strings.Count(both, "loaded scmvae") != 1 || strings.Count(both, "counterfactual error  ") != 2 {
		t.Error(both)
	}
}
