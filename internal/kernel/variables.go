package kernel

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cfrlab/internal/kernel/inittrace"
	"cfrlab/internal/names"
)

// GoNB remembers a cell's declarations as soon as they compile, and every later cell's program runs the initialisers
// of all the top-level vars. So one that fails would break every cell, even after its own cell is deleted.

// traceInitialisers makes every cell's program leave a trace if it ends before its vars are initialised.
func (g *gonb) traceInitialisers() error {
	if err := g.runUnseen(`!printf %s "$GONB_TMP_DIR" > "$CFRLAB_WIDGETS/build-folder"`); err != nil {
		return err
	}
	buildDir, err := os.ReadFile(filepath.Join(g.dir, "build-folder"))
	if err != nil {
		return fmt.Errorf("GoNB cannot run /bin/bash: %w", err)
	}
	g.buildDir = string(buildDir)
	g.cleaner.add(g.buildDir)
	return inittrace.Install(g.buildDir)
}

// dropFailedVariable makes GoNB forget the var whose initialiser failed in the last cell, if one did, and says so.
// It forgets nothing after an interrupt, which is no fault of the var's.
func (g *gonb) dropFailedVariable(interrupted bool) ([]string, error) {
	line, failed := inittrace.Take(g.buildDir)
	if !failed || interrupted {
		return nil, nil
	}
	declarations := readDeclarations(g.buildDir)
	suspects := suspectsAt(declarations, line)
	if len(suspects) == 0 {
		return nil, nil
	}
	if len(suspects) > 1 || suspects[0].keys[0] == "_" {
		return []string{
			"The program ended in the initialiser of a top-level var: one of " + names.List(keysOf(suspects)) + ".",
			"Every cell runs those. Mend the var and run its cell, or forget it with %rm NAME. %ls lists the names.",
		}, nil
	}
	remove := "%rm " + strings.Join(keysOf(withUsers(suspects[0], declarations)), " ")
	if err := g.runUnseen(remove); err != nil {
		return nil, err
	}
	return []string{
		"The initialiser of the top-level var " + strings.Join(suspects[0].keys, ", ") + " failed.",
		"Every cell would run it again, so the kernel has forgotten it, with all that uses it: " + remove,
		"Mend it, and run the cells that declare these again.",
	}, nil
}

// declaration is a top-level declaration of a cell's program.
type declaration struct {
	keys                []string // the names under which GoNB remembers it
	firstLine, lastLine int
	runsCode            bool     // it is a var whose initialiser calls a function
	uses                []string // the other top-level names in it
}

func (d declaration) mentions(name string) bool { return slices.Contains(d.uses, name) }

// readDeclarations lists the declarations of the program that GoNB has last built in dir, but for main.
func readDeclarations(dir string) []declaration {
	paths, _ := filepath.Glob(filepath.Join(dir, "main*.go")) // main.go, or main_test.go after %test
	if len(paths) == 0 {
		return nil
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, paths[0], nil, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	// Without its imports the program has errors of type, but its own names are still resolved.
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	checker := types.Config{Error: func(error) {}}
	program, _ := checker.Check("main", files, []*ast.File{file}, info)

	var declarations []declaration
	for _, node := range topLevelNodes(file) {
		d := declaration{
			keys:      keysOfNode(node),
			firstLine: files.Position(node.Pos()).Line,
			lastLine:  files.Position(node.End()).Line,
			runsCode:  isVarWithCall(node),
		}
		for child := range ast.Preorder(node) {
			name, isName := child.(*ast.Ident)
			if isName && info.Uses[name] != nil && info.Uses[name].Parent() == program.Scope() {
				d.uses = append(d.uses, name.Name)
			}
		}
		if len(d.keys) > 0 && d.keys[0] != "main" {
			declarations = append(declarations, d)
		}
	}
	return declarations
}

// topLevelNodes lists a file's functions, and each entry of its other declarations.
func topLevelNodes(file *ast.File) []ast.Node {
	var nodes []ast.Node
	for _, declared := range file.Decls {
		group, isGroup := declared.(*ast.GenDecl)
		if !isGroup {
			nodes = append(nodes, declared)
			continue
		}
		for _, spec := range group.Specs {
			nodes = append(nodes, spec)
		}
	}
	return nodes
}

// keysOfNode returns the names that %rm takes for a var, a constant or a function. A method's is Type~Method.
func keysOfNode(node ast.Node) []string {
	var keys []string
	switch node := node.(type) {
	case *ast.ValueSpec:
		for _, name := range node.Names {
			keys = append(keys, name.Name)
		}
	case *ast.FuncDecl:
		key := node.Name.Name
		if node.Recv != nil {
			key = strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*") + "~" + key
		}
		keys = append(keys, key)
	}
	return keys
}

func isVarWithCall(node ast.Node) bool {
	if _, isValue := node.(*ast.ValueSpec); !isValue {
		return false
	}
	for child := range ast.Preorder(node) {
		if _, isCall := child.(*ast.CallExpr); isCall {
			return true
		}
	}
	return false
}

// suspectsAt returns the declaration that holds a line. If the line is not known, it returns all that could exit.
func suspectsAt(declarations []declaration, line int) []declaration {
	var suspects []declaration
	for _, d := range declarations {
		if d.firstLine <= line && line <= d.lastLine {
			return []declaration{d}
		}
		if d.runsCode {
			suspects = append(suspects, d)
		}
	}
	return suspects
}

// withUsers returns a declaration and all that would not compile without it.
func withUsers(first declaration, declarations []declaration) []declaration {
	found := []declaration{first}
	for next := 0; next < len(found); next++ {
		for _, d := range declarations {
			usesIt := slices.ContainsFunc(found[next].keys, d.mentions)
			isNew := !slices.ContainsFunc(found, func(other declaration) bool { return other.firstLine == d.firstLine })
			if usesIt && isNew {
				found = append(found, d)
			}
		}
	}
	return found
}

func keysOf(declarations []declaration) []string {
	var keys []string
	for _, d := range declarations {
		keys = append(keys, d.keys...)
	}
	return keys
}
