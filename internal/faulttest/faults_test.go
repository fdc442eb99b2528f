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

// killed runs a line, and kills it after a random part of the given time.
// It reports whether the command was still running then.
func (u user) killed(line string, rng *rand.Rand, within time.Duration) bool {
	var output strings.Builder
	cmd := u.command(line)
	cmd.Stderr = &output
	testkit.OK(u, cmd.Start())
	timer := time.AfterFunc(time.Duration(rng.Int64N(int64(within))), func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	err := cmd.Wait()
	if err != nil && cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		u.Fatalf("cfrlab %s failed by itself: %v\n%s", line, err, &output)
	}
	return err != nil
}

func TestKillsDuringSetUp(t *testing.T) {
	const line = "study --out o --kind frost --severity 1 --images 10 --backend cpu --steps 5 --dataset scene"
	const wantKills = 14
	rng := rand.New(rand.NewPCG(1, 1))
	calm := newUser(t)
	calm.run(line) // with the networks stored, the runs below do little but install
	for kills := 0; kills < wantKills; {
		u := newUser(t, "CFRLAB_HOME="+t.TempDir())
		testkit.OK(t, os.CopyFS(u.store, os.DirFS(calm.store)))
		u.forget("cell")
		for kills < wantKills && u.killed(line, rng, 6*time.Second) {
			kills++
		}
		u.run(line)
		u.matches(calm, "o/results.csv")
	}
}

func TestKillsDuringTrainingAndAStudy(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	calm := newUser(t)
	calm.run(study)

	u := newUser(t)
	// killOften kills a line 12 times. Whenever it finishes first, the entries that it makes are deleted.
	killOften := func(line string, within time.Duration, makes string) {
		for kills := 0; kills < 12; {
			before := u.finished()
			if u.killed(line, rng, within) {
				kills++
				u.keeps(before)
			} else {
				u.forget(makes)
			}
		}
	}
	killOften("train"+training, 2500*time.Millisecond, "model")
	killOften(study, 2*time.Second, "cell")
	// From here on, only the grid is left to do.
	u.run(study)
	u.forget("cell")
	killOften(study, 400*time.Millisecond, "cell")

	before := u.finished()
	u.run(study)
	u.keeps(before)
	u.matches(calm, "o/results.csv", "o/summary.json")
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
	resumed := u.run(line)
	testkit.Holds(t, resumed, "going on from step")
	calm := newUser(t).run(line)
	_, card, found := strings.Cut(calm, "{")
	if !found || !strings.HasSuffix(resumed, card) {
		t.Errorf("%s\nwant:\n%s", resumed, calm)
	}
}

func TestDamagedEntriesAreMadeAgain(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	u := newUser(t)
	u.run(study)
	want := u.read("o/results.csv")

	// Up to four entries of each kind are damaged: a bit is flipped in one, the next is cut short, and so on.
	whole := u.finished()
	damaged := map[string]int{}
	for _, path := range slices.Sorted(maps.Keys(whole)) {
		kind := filepath.Dir(path)
		if damaged[kind] == 4 {
			continue
		}
		damaged[kind]++
		data := testkit.Must(os.ReadFile(path))
		if damaged[kind]%2 == 0 {
			data = data[:rng.IntN(len(data))]
		} else {
			data[rng.IntN(len(data))] ^= 1
		}
		testkit.OK(t, os.WriteFile(path, data, 0o666))
		delete(whole, path)
	}
	testkit.Holds(t, u.run(study), "is damaged")
	u.keeps(whole)
	if u.read("o/results.csv") != want {
		t.Error("the results differ")
	}
}

func TestACutToolIsInstalledAgain(t *testing.T) {
	const line = "study --out o --kind frost --severity 1 --images 10 --steps 5 --dataset scene"
	home := t.TempDir()
	u := newUser(t, "CFRLAB_HOME="+home)
	u.run(line)
	results := u.read("o/results.csv")
	report := u.read("o/report.html")

	cutInHalf := func(data []byte) []byte { return data[:len(data)/2] }
	flipABit := func(data []byte) []byte {
		data[len(data)/2] ^= 1
		return data
	}
	tools := []string{"frost-*/imagecorruptions/frost/frost[1-5].*", "echarts-*/package/dist/echarts.min.js"}
	for _, damage := range []func([]byte) []byte{cutInHalf, flipABit} {
		for _, pattern := range tools {
			paths := testkit.Must(filepath.Glob(filepath.Join(home, "tools", pattern)))
			if len(paths) == 0 {
				t.Fatalf("no installed file matches %s", pattern)
			}
			for _, path := range paths {
				testkit.OK(t, os.WriteFile(path, damage(testkit.Must(os.ReadFile(path))), 0o666))
			}
		}
		u.forget("cell")
		u.run(line)
		if u.read("o/results.csv") != results || u.read("o/report.html") != report {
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
		u.keeps(before)
		if err != nil {
			failures++
			testkit.Holds(t, string(output), "no space left", u.store, "cfrlab store prune")
		}
	}
	u.matches(calm, "o/results.csv")
	if failures < 3 {
		t.Errorf("the disk was full only %d times", failures)
	}
}

func TestTwoProcessesTrainOneModelOnce(t *testing.T) {
	u := newUser(t)
	outputs := make(chan string)
	for range 2 {
		go func() {
			output, _ := u.command("train" + training).CombinedOutput()
			outputs <- string(output)
		}()
	}
	both := <-outputs + <-outputs
	testkit.Holds(t, both, "waiting for another process")
	if strings.Count(both, "loaded scmvae") != 1 || strings.Count(both, "counterfactual error  ") != 2 {
		t.Error(both)
	}
}
