//go:build browser

package browsertest

import (
	"path/filepath"
	"testing"

	"cfrlab/internal/testkit"
)

// This runs outside the clone, so cells import the source that the binary unpacks.
func TestCheckNamesTheCellThatFails(t *testing.T) {
	dir := t.TempDir()
	cells := map[string]string{
		"good":    "import \"cfrlab/lib/dag\"\n%%\n_, err := dag.Parse(`a -> a`)\nfmt.Fprintln(os.Stderr, err)",
		"panic":   "%%\npanic(\"boom\")",
		"exit":    "%%\nfmt.Fprint(os.Stderr, \"no newline\")\nos.Exit(3)",
		"compile": "%%\nmissing()",
		"shell":   "!false",
		"magic":   "%nonsense",
		"test":    "%test\nfunc TestIt(t *testing.T) { t.Fatal(\"no\") }",
	}
	args := []string{"check"}
	for name, source := range cells {
		writeNotebook(t, filepath.Join(dir, name+".ipynb"), source)
		args = append(args, name+".ipynb")
	}
	output, err := cfrlab(t, dir, args...)
	testkit.Fails(t, err, "exit status 1")
	testkit.Holds(t, output, "ok  good.ipynb", "boom", "undefined: missing")
	for name := range cells {
		if name != "good" {
			testkit.Holds(t, output, name+".ipynb: cell 1 failed")
		}
	}
}
