package advice

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// flagInSentence matches a flag after a word, and so not one that is an argument for another program.
var flagInSentence = regexp.MustCompile(`[ (]--[a-z]`)

// wholeCommand matches a command line, which a cell can run after a !.
var wholeCommand = regexp.MustCompile(`cfrlab [a-z]+ --`)

// commandOnly lists the files and folders whose messages only the command shows.
var commandOnly = []string{"internal/doctor", "internal/lab", "internal/slurm", "lib/models/near.go"}

func TestNoMessageOfTheLibraryNamesAFlagInACell(t *testing.T) {
	t.Chdir("../..")
	for _, root := range []string{"lib", "datasets", "internal"} {
		testkit.OK(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			holdsPath := func(start string) bool { return strings.HasPrefix(path, start) }
			isExempt := slices.ContainsFunc(commandOnly, holdsPath)
			if strings.HasSuffix(path, ".go") && !strings.Contains(path, "test") && !isExempt {
				checkMessages(t, path)
			}
			return err
		}))
	}
}

func checkMessages(t *testing.T, path string) {
	files := token.NewFileSet()
	file := testkit.Must(parser.ParseFile(files, path, nil, parser.SkipObjectResolution))
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			return types.ExprString(node.Fun) != "advice.Setting"
		case *ast.BinaryExpr:
			return !wholeCommand.MatchString(types.ExprString(node))
		case *ast.BasicLit:
			if flagInSentence.MatchString(node.Value) && !wholeCommand.MatchString(node.Value) {
				t.Errorf("%v: use advice.Setting for the flag in %s", files.Position(node.Pos()), node.Value)
			}
		}
		return true
	})
}
