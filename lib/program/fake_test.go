package program_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"cfrlab/internal/testkit"
)

// The test binary is also the user's program. It reads and writes .npy files without the package under test.

// behaviourVariable makes the test binary act as a program, and says how.
const behaviourVariable = "CFRLAB_TEST_PROGRAM"

func TestMain(m *testing.M) {
	switch behaviour := os.Getenv(behaviourVariable); behaviour {
	case "":
		testkit.ScratchStore(m)
	case "cell":
		actAsCell()
	default:
		serve(behaviour, os.Args[1:])
	}
}

// command is the shell command of a program. Its first argument, if any, is a file of weights.
func command(behaviour string, args ...string) string {
	binary := testkit.Must(os.Executable())
	return fmt.Sprintf("%s='%s' '%s' %s", behaviourVariable, behaviour, binary, strings.Join(args, " "))
}

type fakeRequest struct {
	Images, Out string
	Do          []map[string]any
}

// shift is what the fake model adds to every byte, which wraps around.
func shift[T any](do map[string]T) (levels uint8) {
	for name, value := range do {
		number, _ := any(value).(float64)
		levels += name[0] + uint8(int(math.Round(10*number)))
	}
	return levels
}

// array is an answer before it is saved.
type array struct {
	descr   string
	shape   []int
	fortran bool
	values  []byte
}

func (a array) file() []byte {
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(a.shape), "[]"), " ", ", ")
	order := map[bool]string{false: "False", true: "True"}[a.fortran]
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", a.descr, order, shape)
	header := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(dict)))
	return append(append(header, dict...), a.values...)
}

// answer is the fake model's right answer, as bytes.
func answer(r fakeRequest, weight uint8, defended bool) array {
	content := testkit.Must(os.ReadFile(r.Images))
	start := 10 + int(binary.LittleEndian.Uint16(content[8:]))
	var n, h, w int
	testkit.Must(fmt.Sscanf(string(content[10:start]),
		"{'descr': '|u1', 'fortran_order': False, 'shape': (%d, %d, %d, 3)", &n, &h, &w))
	if defended { // the toy set's clean images have no black, so this changes only corrupted ones
		content = append(content[:start], bytes.ReplaceAll(content[start:], []byte{0}, []byte{128})...)
	}
	a := array{descr: "|u1", shape: []int{len(r.Do), n, h, w, 3}}
	for _, do := range r.Do {
		first := len(a.values)
		a.values = append(a.values, content[start:]...)
		added := shift(do) + weight
		for i := range a.values[first:] {
			a.values[first+i] += added
		}
	}
	return a
}

// converted returns the array with each byte converted.
func converted[T any](a array, descr string, convert func(level float64) T) array {
	values := make([]T, len(a.values))
	for i, level := range a.values {
		values[i] = convert(float64(level))
	}
	a.descr = descr
	a.values = testkit.Must(binary.Append(nil, binary.LittleEndian, values))
	return a
}

func floats(a array, scale, offset float64) array {
	return converted(a, "<f4", func(level float64) float32 { return float32(level/255*scale + offset) })
}

// half is the float16 nearest to level/255: the float32 with a smaller bias, and 13 bits fewer.
func half(level float64) uint16 {
	if level == 0 {
		return 0
	}
	return uint16((math.Float32bits(float32(level/255))+1<<12)>>13 - (127-15)<<10)
}

func inFortranOrder(a array) array {
	values := make([]byte, len(a.values))
	for i, level := range a.values {
		rest, position := i, 0
		for axis := len(a.shape) - 1; axis >= 0; axis-- {
			position = position*a.shape[axis] + rest%a.shape[axis]
			rest /= a.shape[axis]
		}
		values[position] = level
	}
	return array{descr: a.descr, shape: a.shape, fortran: true, values: values}
}

// alter changes the right answer as a behaviour says.
func alter(behaviour string, a array) array {
	k, n, h, w := a.shape[0], a.shape[1], a.shape[2], a.shape[3]
	shapes := map[string][]int{
		"channels first": {k, n, 3, h, w}, "no do axis": {k * n, h, w, 3}, "swapped": {n, k, h, w, 3},
		"small": {k, n, 4, 4, 3}, "grey": {k, n, h, w},
	}
	if shape, wrong := shapes[behaviour]; wrong {
		a.shape = shape
	}
	switch behaviour {
	case "float32":
		return floats(a, 1, 0)
	case "float64":
		return converted(a, "<f8", func(level float64) float64 { return level / 255 })
	case "float16":
		return converted(a, "<f2", half)
	case "fortran":
		return inFortranOrder(a)
	case "overshoots":
		return floats(a, 1.2, -0.1)
	case "-1 to 1":
		return floats(a, 2, -1)
	case "0 to 255":
		return floats(a, 255, 0)
	case "NaN":
		return floats(a, 1, math.NaN())
	case "infinite":
		return floats(a, 1, math.Inf(1))
	case "int64":
		return converted(a, "<i8", func(level float64) int64 { return int64(level) })
	case "0 and 1":
		return converted(a, "|u1", func(level float64) uint8 { return uint8(level / 128) })
	case "black":
		clear(a.values)
	case "random":
		for i := range a.values {
			a.values[i] += uint8(rand.IntN(9))
		}
	}
	return a
}

// doneLines are ways to print done after the answer.
var doneLines = map[string]string{
	"CRLF": "done\r\n", "after a return": "\r 50%|##  |\rdone\n", "glued to a bar": "\r100%|####| 5/5done\n",
	"twice": "done\ndone\n", "unflushed": "", "not alone": "all done\n",
}

func serve(behaviour string, args []string) {
	var weight int
	if len(args) > 0 {
		weight = testkit.Must(strconv.Atoi(string(testkit.Must(os.ReadFile(args[0])))))
	}
	switch behaviour {
	case "reads all":
		testkit.Must(io.ReadAll(os.Stdin))
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(time.Minute)
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var r fakeRequest
		testkit.Must(0, json.Unmarshal(lines.Bytes(), &r))
		if format, links := strings.CutPrefix(behaviour, "links "); links {
			linkToFirstAnswer(format, r)
			continue
		}
		respond(behaviour, r.Out, alter(behaviour, answer(r, uint8(weight), behaviour == "defended")).file())
	}
}

func linkToFirstAnswer(format string, r fakeRequest) {
	first := filepath.Join(filepath.Dir(r.Out), "first.npy")
	if _, err := os.Stat(first); err != nil {
		testkit.Must(0, os.WriteFile(first, alter(format, answer(r, 0, false)).file(), 0o666))
	}
	testkit.Must(0, os.Link(first, r.Out))
	fmt.Println("done")
}

func respond(behaviour, out string, file []byte) {
	save := func(content []byte) { testkit.Must(0, os.WriteFile(out, content, 0o666)) }
	const pause = 100 * time.Millisecond
	switch behaviour {
	case "dies":
		fmt.Fprint(os.Stderr, strings.Repeat("loading\n", 10000), "\r 1%\r 2%\nRuntimeError: no CUDA\n")
		os.Exit(3)
	case "killed":
		testkit.Must(0, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	case "hangs":
		time.Sleep(time.Minute)
	case "prints":
		fmt.Print("not done\n", strings.Repeat("x", 8<<20), "\n{\"done\": 1}\n")
		fmt.Fprint(os.Stderr, "done\n", strings.Repeat("\xff", 8<<20))
	case "slow":
		time.Sleep(pause)
	case "stray done": // and then a file of the full size that is filled later, as with np.memmap
		fmt.Println("done")
		time.Sleep(pause)
		save(append(file[:100:100], make([]byte, len(file)-100)...))
		time.Sleep(pause)
	case "done while writing":
		save(file[:len(file)/2])
		fmt.Println("done")
		time.Sleep(pause)
		save(file)
		return
	case "no file":
		fmt.Println("done")
		return
	case "half a file":
		file = file[:len(file)/2]
	case "not npy":
		file = []byte("PK\x03\x04 as from torch.save")
	case "once":
		defer os.Exit(0)
	}
	save(file)
	line, unusual := doneLines[behaviour]
	if !unusual {
		line = "done\n"
	}
	fmt.Print(line)
}
