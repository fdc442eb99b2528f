// Package cells turns the code cells of notebooks into Go packages, so that tests can inspect, compile and run
// them with no kernel. A kernel links a program for each cell; this links one for a whole course.
//
// As in GoNB, the lines after %% are a cell's main, and the lines before are declarations that later cells can use.
// Unlike GoNB, it leaves out shell commands, and does not let a later cell declare a name again.
//
// Read cells.go first. module.go writes and builds the packages. testdata/released has the code cells of the
// first released course, which must keep running as they are.
package cells

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cfrlab/internal/notebook"
)

// Notebook is the code of one notebook.
type Notebook struct {
	Name string
	// Source is a Go file. Its variable Mains lists the main of each cell that has one.
	Source string
	// Mains is the length of that list.
	Mains int
}

var (
	importDeclaration = regexp.MustCompile(`(?m)^import (\([^)]*\)|".*")`)
	importPath        = regexp.MustCompile(`"([^"]*)"`)
	mainMarker        = regexp.MustCompile(`(?m)^%%$`)
	commentLine       = regexp.MustCompile(`(?m)^\s*//.*`)
	shellCommand      = regexp.MustCompile(`(?m)^!.*`)
)

// standard lists the packages that cells may use without an import, which goimports adds in a kernel.
var standard = []string{"fmt", "math", "os", "slices", "strings"}

// Read assembles each notebook in a folder.
func Read(dir string) ([]Notebook, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var all []Notebook
	for _, entry := range entries {
		name, isNotebook := strings.CutSuffix(entry.Name(), ".ipynb")
		if !isNotebook {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		parsed, err := notebook.Parse(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		all = append(all, assemble(name, parsed))
	}
	return all, nil
}

func assemble(name string, n notebook.Notebook) Notebook {
	var code strings.Builder
	var mains []string
	imports := slices.Clone(standard)
	for i, cell := range n.Cells {
		if cell.Type != "code" {
			continue
		}
		parts := mainMarker.Split(shellCommand.ReplaceAllString(string(cell.Source), ""), 2)
		for _, declaration := range importDeclaration.FindAllString(parts[0], -1) {
			for _, match := range importPath.FindAllStringSubmatch(declaration, -1) {
				imports = append(imports, match[1])
			}
		}
		// A line directive makes messages name the cell.
		fmt.Fprintf(&code, "//line %s cell %d:1\n%s\n", name, i+1, importDeclaration.ReplaceAllString(parts[0], ""))
		if len(parts) == 2 {
			mains = append(mains, fmt.Sprint("cell", i+1))
			fmt.Fprintf(&code, "func cell%d() {%s\n}\n", i+1, parts[1])
		}
	}
	source := "package notebook\n" + usedImports(imports, code.String()) + code.String() +
		"var Mains = []func(){" + strings.Join(mains, ", ") + "}\n"
	return Notebook{Name: name, Source: source, Mains: len(mains)}
}

// usedImports declares those of the packages that the code mentions outside its comments.
func usedImports(packages []string, code string) string {
	code = commentLine.ReplaceAllString(code, "")
	used := map[string]bool{}
	for _, p := range packages {
		name := path.Base(strings.TrimSuffix(p, "/v2"))
		if regexp.MustCompile(`[^\w.]` + name + `\.[A-Z]`).MatchString(code) {
			used[fmt.Sprintf("import %q\n", p)] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(used)), "")
}
