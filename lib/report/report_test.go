package report_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/findings"
	"cfrlab/internal/testkit"
	"cfrlab/lib/guard"
	"cfrlab/lib/report"
)

func read(elem ...string) string { return string(testkit.Must(os.ReadFile(filepath.Join(elem...)))) }

func TestAFailedStudyLeavesTheOldFiles(t *testing.T) {
	dir := t.TempDir()
	testkit.Fetched(t, report.Write(t.Context(), testkit.Must(findings.Open(t.Context(), "morpho-mnist")), dir))
	before := read(dir, "results.csv") + read(dir, "summary.json")

	t.Setenv("CFRLAB_HOME", testkit.File(t, "no folder", "")) // so the page's script cannot be installed
	other := testkit.Must(findings.Open(t.Context(), "pendulum-inception"))
	testkit.Fails(t, report.Write(guard.Force(t.Context()), other, dir), "ECharts")
	if read(dir, "results.csv")+read(dir, "summary.json") != before {
		t.Error("new numbers lie beside the old report")
	}
}

func TestAStudyFromFilesOpensWithItsAnswerAndSaysWhyItHasNoPicture(t *testing.T) {
	dir := t.TempDir()
	testkit.Fetched(t, report.Write(t.Context(), testkit.Must(findings.Open(t.Context(), "morpho-mnist")), dir))
	_, page, _ := strings.Cut(read(dir, "report.html"), "</h1>")
	opening, _, _ := strings.Cut(page, "<h2>")
	testkit.Holds(t, opening, "<b>Models.</b> On counterfactuals, scmvae has the lowest", "read from files")
}

func TestAFolderWithNoRecordIsCopiedBeforeTheSameStudyReplacesIt(t *testing.T) {
	dir := t.TempDir()
	testkit.OK(t, os.CopyFS(dir, testkit.Must(findings.Files("morpho-mnist"))))
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "report.html"), []byte("an old page"), 0o666))

	other := testkit.Must(findings.Open(t.Context(), "pendulum-inception"))
	_, err := report.Prepare(t.Context(), other.Setting, dir)
	testkit.Fails(t, err, "results.csv", "no record")

	testkit.Fetched(t, report.Write(t.Context(), testkit.Must(findings.Open(t.Context(), "morpho-mnist")), dir))
	testkit.Holds(t, read(dir, "report.html"), "Verdicts")
	testkit.Holds(t, read(dir, "previous", "report.html"), "an old page")
}
