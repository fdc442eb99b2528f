package claims_test

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"cfrlab/internal/testkit"
	"cfrlab/lib/claims"
	"cfrlab/lib/results"
)

// savedFolder is a study of two seeds, with influences of format 1.
func savedFolder() fstest.MapFS {
	folder := fstest.MapFS{}
	for _, name := range []string{results.RowsFile, results.SummaryFile, results.InfluenceFile} {
		folder[name] = &fstest.MapFile{Data: testkit.Must(os.ReadFile("testdata/influence1/" + name))}
	}
	return folder
}

func TestASavedStudyIsJudgedAgainInAnyOrderOfRows(t *testing.T) {
	folder := savedFolder()
	lines := slices.Collect(bytes.Lines(folder[results.RowsFile].Data))
	slices.Reverse(lines[1:])
	folder[results.RowsFile].Data = bytes.Join(lines, nil)

	s := testkit.Must(results.Read(t.Context(), folder))
	want := s.Summary().Claims[0].Parts[0].Comparisons[0].Raw
	testkit.OK(t, claims.Judge(s))
	got := s.Summary().Claims[0].Parts[0].Comparisons[0].Raw
	for k := range 2 {
		testkit.Near(t, "the interval over images", got.Images[k]/want.Images[k], 1, 1e-5)
		testkit.Near(t, "the whole interval", got.Interval[k]/want.Interval[k], 1, 1e-5)
	}
	if !bytes.Equal(testkit.Must(s.EncodeInfluence()), folder[results.InfluenceFile].Data) {
		t.Error("the influences are not written as they were read")
	}
}

func TestInfluencesThatDoNotFitAreLeftOut(t *testing.T) {
	whole := savedFolder()[results.InfluenceFile].Data
	other := testkit.Must(results.Read(t.Context(), savedFolder()))
	other.Rows[0].Distance *= 1.01
	files := [][]byte{
		nil, whole[:5], whole[:len(whole)/2], whole[:len(whole)-1],
		bytes.Replace(whole, []byte(`"format":"1"`), []byte(`"format":"2"`), 1),
		testkit.Must(other.EncodeInfluence()),
	}
	for _, data := range files {
		folder := savedFolder()
		folder[results.InfluenceFile].Data = data
		testkit.Fails(t, claims.Judge(testkit.Must(results.Read(t.Context(), folder))), results.InfluenceFile)
	}
}
