// Command plaincheck is the linter for one step to a line. It reports an if or a switch that opens with a
// statement whose result it does not test, and a range loop that assigns to anything but its own variables.
//
//	go run ./internal/plaincheck FOLDER...
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

func main() {
	failed := false
	for _, root := range os.Args[1:] {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" {
				return err
			}
			findings, err := check(path, nil)
			for _, finding := range findings {
				fmt.Println(finding)
				failed = true
			}
			return err
		})
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			failed = true
		}
	}
	if failed {
		os.Exit(1)
	}
}

// check returns the findings in a Go file. If source is nil, the file is read from path.
func check(path string, source any) (findings []string, err error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if fault := faultOf(node); fault != "" {
			findings = append(findings, fmt.Sprintf("%v: %s", positions.Position(node.Pos()), fault))
		}
		return true
	})
	return findings, nil
}

func faultOf(node ast.Node) string {
	switch n := node.(type) {
	case *ast.IfStmt:
		if n.Init != nil && !tests(n.Init, n.Cond) {
			return "the condition does not test the statement before it: give that a line of its own"
		}
	case *ast.SwitchStmt:
		if n.Init != nil && !tests(n.Init, conditionsOf(n)...) {
			return "no case tests the statement before it: give that a line of its own"
		}
	case *ast.RangeStmt:
		if n.Tok == token.ASSIGN {
			return "declare the loop's variables, and assign in its body"
		}
	}
	return ""
}

func conditionsOf(s *ast.SwitchStmt) []ast.Expr {
	if s.Tag != nil {
		return []ast.Expr{s.Tag}
	}
	var conditions []ast.Expr
	for _, clause := range s.Body.List {
		conditions = append(conditions, clause.(*ast.CaseClause).List...)
	}
	return conditions
}

// tests reports whether the conditions use the result of each expression that the statement assigns.
// Of a call with several results, one is enough.
func tests(statement ast.Stmt, conditions ...ast.Expr) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	if !ok {
		return false
	}
	mentioned := map[string]bool{}
	for _, condition := range conditions {
		for node := range ast.Preorder(condition) {
			if expression, ok := node.(ast.Expr); ok {
				mentioned[types.ExprString(expression)] = true
			}
		}
	}
	tested := func(target ast.Expr) bool { return mentioned[types.ExprString(target)] }
	if len(assignment.Rhs) == 1 {
		return slices.ContainsFunc(assignment.Lhs, tested)
	}
	return !slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return !tested(target) })
}
