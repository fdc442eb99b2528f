//go:build faults

package faulttest

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"cfrlab/internal/testkit"
	"cfrlab/lib/picture"
)

// The inputs in this file are large but within the limits. Time and memory must grow no faster than the job needs.
var growthCaps = caps{mebibytes: 1024, cpu: 2 * time.Minute}

// photoCaps are for a folder's default networks, which take over 1 GiB even on the smaller set below.
var photoCaps = caps{mebibytes: 2048, cpu: growthCaps.cpu}

// The images of the larger set would take 1.2 GiB, and those of the smaller a tenth of that.
func TestTenTimesTheImagesFitTheSameMemory(t *testing.T) {
	for _, n := range []int{2500, 25_000} {
		u := newUser(t)
		u.write("d/graph.dag", "a -> b")
		for i := range n {
			u.write(fmt.Sprintf("d/%d.png", i), numberedImage(128, i))
		}
		rows := lines(n, func(i int) string { return fmt.Sprintf("%d.png,%d,%d", i, i%7, i%11) })
		u.write("d/labels.csv", "file,a,b\n"+rows)
		const study = "study --dataset d --steps 20 --kind fog --severity 1"
		u.accepts(study+" --out quick --profile quick --features tuned", growthCaps)
		u.accepts(study+" --out photo", photoCaps)
	}
}

// readCases opens the folder that writeCases makes, and does little else.
const readCases = "ers d/graph.dag --weights fitted --dataset d"

// writeCases makes a data set with no table yet. Each of its n images is in a folder of its own, under one name.
func (u user) writeCases(n int) {
	u.write("d/graph.dag", "a -> b")
	for i := range n {
		u.write(fmt.Sprintf("d/case%d/front.png", i), numberedImage(4, i))
	}
}

// caseRow is the start of image i's row, in the columns file, a and b.
func caseRow(i int) string { return fmt.Sprintf("case%d/front.png,%d,%d", i, i%7, i%11) }

func TestFilesThatShareANameAreMatchedInLinearTime(t *testing.T) {
	cpuTime := func(n int) time.Duration {
		u := newUser(t)
		u.writeCases(n)
		u.write("d/labels.csv", "file,a,b\n"+lines(n, caseRow))
		return u.accepts(readCases, growthCaps).cpu
	}
	// Eight times the files would take 64 times as long if each row were compared with each file.
	few, many := cpuTime(2000), cpuTime(16_000)
	if many > 20*few {
		t.Errorf("2,000 files take %v, and 16,000 take %v", few, many)
	}
}

func TestALargeTableIsNotHeldManyTimesOver(t *testing.T) {
	const (
		tableBytes = 241 << 20
		images     = 16_000
		unusedCell = ",0.12345"
	)
	u := newUser(t)
	u.writeCases(images)
	// The first table is wide. The second is long, and most of its rows have no image.
	for _, rows := range []int{images, 1_900_000} {
		unusedColumns := (tableBytes/rows - len(caseRow(rows))) / len(unusedCell)
		header := "file,a,b"
		for k := range unusedColumns {
			header += fmt.Sprint(",unused", k)
		}
		unused := strings.Repeat(unusedCell, unusedColumns)
		u.write("d/labels.csv", header+"\n"+lines(rows, func(i int) string { return caseRow(i) + unused }))
		u.accepts(readCases+" --skip-missing", growthCaps)
	}
}

// A square of fog that covered this image would have 10¹² pixels.
func TestFogOnALongThinImage(t *testing.T) {
	u := newUser(t)
	for name, m := range map[string]*picture.Image{
		"wide.png": picture.White(1_000_000, 8),
		"tall.png": picture.White(8, 1_000_000),
	} {
		u.write(name, string(m.PNG()))
		u.accepts("corrupt "+name+" o --kind fog --severity 3", growthCaps)
		foggy := testkit.Must(picture.Read(u.path("o/fog/3/" + name)))
		if foggy.W != m.W || foggy.H != m.H || picture.MeanDifference(foggy, m) == 0 {
			t.Errorf("%s is unchanged, or became %d×%d", name, foggy.W, foggy.H)
		}
	}
}

// The size of InceptionV3's features of 50,000 images. A file of them takes 410 MB.
const (
	featureRows    = 50_000
	featureColumns = 2048
)

// writeFeatures saves random features, which are the same in every file but for a shift that is added to each.
func (u user) writeFeatures(name string, shift float32) {
	file := testkit.Must(os.Create(u.path(name)))
	buffered := bufio.NewWriter(file)
	testkit.Must(buffered.Write(npyHeader("<f4", fmt.Sprint(featureRows, ", ", featureColumns))))
	rng := rand.New(rand.NewPCG(4, 4))
	row := make([]float32, featureColumns)
	for range featureRows {
		for k := range row {
			row[k] = rng.Float32() + shift
		}
		testkit.OK(u, binary.Write(buffered, binary.LittleEndian, row))
	}
	testkit.OK(u, buffered.Flush())
	testkit.OK(u, file.Close())
}

func TestTwoLargeArraysAreComparedABlockAtATime(t *testing.T) {
	const shift = 0.25
	u := newUser(t)
	u.writeFeatures("a.npy", 0)
	u.writeFeatures("b.npy", shift)
	output := u.accepts("fid a.npy b.npy --json", growthCaps).output
	_, fields, _ := strings.Cut(output, "{") // progress is printed first
	var got struct{ Distance float64 }
	testkit.OK(t, json.Unmarshal([]byte("{"+fields), &got))
	// The covariances are equal, so the Fréchet distance is the squared distance between the means.
	testkit.Near(t, "the distance", got.Distance, featureColumns*shift*shift, 1e-3)
}
