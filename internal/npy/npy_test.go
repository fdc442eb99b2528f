package npy

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"cfrlab/internal/testkit"
)

// The archives in testdata are NumPy's own, from testdata/make.py.
func openArchive(t *testing.T, name string) *Archive {
	archive := testkit.Must(OpenArchive(filepath.Join("testdata", name)))
	t.Cleanup(archive.Close)
	return archive
}

// savedByNumPy returns the bytes of one array of plain.npz.
func savedByNumPy(name string) []byte {
	archive := testkit.Must(zip.OpenReader("testdata/plain.npz"))
	defer func() { _ = archive.Close() }()
	return testkit.Must(fs.ReadFile(archive, name+".npy"))
}

func TestEveryTypeAndOrderOfNumPy(t *testing.T) {
	archive := openArchive(t, "types.npz")
	check := func(want func(count int) int, names ...string) {
		for _, name := range names {
			array := testkit.Must(archive.Open(t.Context(), name))
			secondRow := testkit.Must(Rows[float64](array, 1, 1))
			if !slices.Equal(array.Shape, []int{2, 3, 4}) || len(secondRow) != 12 {
				t.Fatalf("%s is %s", name, array)
			}
			for i, value := range secondRow {
				testkit.Near(t, name, value, float64(want(12+i)), 0)
			}
		}
	}
	check(func(count int) int { return count % 2 }, "bool")
	check(func(count int) int { return count * 11 }, "u1", "<u2", ">u4", "<u8")
	check(func(count int) int { return count - 5 }, "fortran", "i1", ">i2", "<i4", "<i8", "<f2", "<f4", ">f4", ">f8")
	for _, name := range []string{"i1", ">i2", "<i4", "<i8", "<f2"} {
		first := testkit.Must(All[float64](testkit.Must(archive.Open(t.Context(), name))))[0]
		testkit.Near(t, "a negative "+name, first, -5, 0)
	}
	for name, phrase := range map[string]string{
		"objects": "pickled", "complex": "<c16", "records": "named fields", "absent": "no array named absent",
	} {
		_, err := archive.Open(t.Context(), name)
		testkit.Fails(t, err, phrase, "types.npz")
	}
}

func TestWritingGivesTheBytesOfNumPy(t *testing.T) {
	for name, write := range map[string]func(to io.Writer) error{
		"matrix": func(to io.Writer) error { return Write(to, []float32{1.5, 2, 3, -4}, 2, 2) },
		"scalar": func(to io.Writer) error { return Write(to, []int64{7}) },
		"names":  func(to io.Writer) error { return WriteStrings(to, []string{"é", "猫.png"}, 2) },
	} {
		var written bytes.Buffer
		testkit.OK(t, write(&written))
		if want := savedByNumPy(name); !bytes.Equal(written.Bytes(), want) {
			t.Errorf("%s:\n%q, want\n%q", name, written.Bytes(), want)
		}
	}
	testkit.Fails(t, Write(io.Discard, []uint8{1}, 2), "1 values fewer")
	testkit.Fails(t, Write(io.Discard, []uint8{1, 2, 3}, 2), "1 values more")
}

func TestTheEndsOfHalfPrecision(t *testing.T) {
	for bits, want := range map[uint16]float64{0: 0, 1: 0x1p-24, 0x0400: 0x1p-14, 0x7bff: 65504, 0xfc00: math.Inf(-1)} {
		if got := halfPrecision(bits); got != want {
			t.Errorf("%#x is %v, want %v", bits, got, want)
		}
	}
	if got := halfPrecision(0x7e00); !math.IsNaN(got) {
		t.Errorf("0x7e00 is %v", got)
	}
}

func TestText(t *testing.T) {
	array := testkit.Must(openArchive(t, "plain.npz").Open(t.Context(), "names"))
	if got := testkit.Must(array.Strings()); !slices.Equal(got, []string{"é", "猫.png"}) {
		t.Errorf("%q", got)
	}
	_, err := All[float64](array)
	testkit.Fails(t, err, "text, not numbers")
}

func TestAnArchiveIsReadBackAndDamageIsFound(t *testing.T) {
	var written bytes.Buffer
	archive := NewArchiveWriter(&written)
	testkit.OK(t, Write(testkit.Must(archive.Create("a")), []uint8("pixels"), 2, 3))
	testkit.OK(t, archive.Close())

	whole := testkit.Must(OpenArchive(testkit.File(t, "whole.npz", written.String())))
	defer whole.Close()
	if got := testkit.Must(Rows[uint8](testkit.Must(whole.Open(t.Context(), "a")), 1, 1)); string(got) != "els" {
		t.Errorf("the second row is %q", got)
	}
	altered := strings.Replace(written.String(), "pixels", "Pixels", 1)
	damaged := testkit.Must(OpenArchive(testkit.File(t, "damaged.npz", altered)))
	defer damaged.Close()
	_, err := damaged.Open(t.Context(), "a")
	testkit.Fails(t, err, "damaged.npz", "checksum")
}

func TestFortranOrderInBlocksOfAnySize(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		rows, height, width := 1+rng.IntN(6), 1+rng.IntN(6), 1+rng.IntN(6)
		// Each value is its own index in C order.
		var data []byte
		for x := range width {
			for y := range height {
				for row := range rows {
					data = append(data, byte((row*height+y)*width+x))
				}
			}
		}
		fortran := &Array{Type: typeOf[uint8](), Shape: []int{rows, height, width}, data: bytes.NewReader(data)}
		var got bytes.Buffer
		testkit.OK(t, reorder(t.Context(), &got, fortran, 1+rng.IntN(len(data))))
		if !bytes.Equal(got.Bytes(), slices.Sorted(slices.Values(data))) {
			t.Fatalf("%s became %v", fortran, got.Bytes())
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	matrix := string(savedByNumPy("matrix"))
	pipe := filepath.Join(t.TempDir(), "pipe.npy")
	testkit.OK(t, syscall.Mkfifo(pipe, 0o666))
	huge := encodeHeader(typeOf[float32](), []int{1 << 32, 1 << 32})
	for path, phrase := range map[string]string{
		pipe: "a pipe",
		testkit.File(t, "a.npy", matrix[:len(matrix)-1]): "too small for float32 of shape (2, 2)",
		testkit.File(t, "b.npy", matrix[:20]):            "header is cut short",
		testkit.File(t, "c.npy", "1,2\n3,4\n"):           "numpy.save",
		testkit.File(t, "d.npy", string(huge)):           "cut short",
	} {
		_, err := Open(t.Context(), path)
		testkit.Fails(t, err, path, phrase)
	}
	_, err := OpenArchive(pipe)
	testkit.Fails(t, err, "a pipe")
}

func FuzzArray(f *testing.F) {
	for _, name := range []string{"matrix", "scalar", "names"} {
		f.Add(savedByNumPy(name))
		f.Add(bytes.Replace(savedByNumPy(name), []byte("False"), []byte("True "), 1))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		content := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
		array, err := newArray(t.Context(), "fuzz.npy", content, nil)
		if err != nil {
			return
		}
		defer array.Close()
		if array.Type.Kind == Text {
			testkit.Must(array.Strings())
		} else if values := testkit.Must(All[float64](array)); len(values) != product(array.Shape) {
			t.Errorf("%s has %d values", array, len(values))
		}
	})
}
