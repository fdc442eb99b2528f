package cells

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

// obstacles lists what a reader with very little Go would trip on in a notebook.
func obstacles(n Notebook) (found []string) {
	files := token.NewFileSet()
	file := testkit.Must(parser.ParseFile(files, n.Name, n.Source, parser.SkipObjectResolution))
	for node := range ast.Preorder(file) {
		if what := obstacle(node); what != "" {
			found = append(found, fmt.Sprintf("%s: %s", files.Position(node.Pos()).Filename, what))
		}
	}
	return found
}

func obstacle(node ast.Node) string {
	switch node := node.(type) {
	case *ast.CallExpr:
		if isMust(node) && slices.ContainsFunc(slices.Collect(ast.Preorder(node.Args[0])), isMust) {
			return "a Must inside a Must"
		}
		for _, argument := range node.Args {
			if text := types.ExprString(argument); slices.Contains([]string{"true", "false", "nil", `""`}, text) {
				return "a bare " + text + " is passed to " + types.ExprString(node.Fun)
			}
		}
	case *ast.CompositeLit:
		if hasUnnamedFields(node, node.Type) {
			return "a struct's fields are not named"
		}
	case *ast.SliceExpr:
		if _, isCall := node.X.(*ast.CallExpr); isCall {
			return "a result is cut by position: " + types.ExprString(node)
		}
	}
	return ""
}

func isMust(node ast.Node) bool {
	call, isCall := node.(*ast.CallExpr)
	return isCall && types.ExprString(call.Fun) == "nb.Must"
}

// hasUnnamedFields takes every named type for a struct or a map. It looks into the elements of a list,
// which leave their type out.
func hasUnnamedFields(literal *ast.CompositeLit, kind ast.Expr) bool {
	return slices.ContainsFunc(literal.Elts, func(element ast.Expr) bool {
		if list, isList := kind.(*ast.ArrayType); isList {
			inner, isLiteral := element.(*ast.CompositeLit)
			return isLiteral && inner.Type == nil && hasUnnamedFields(inner, list.Elt)
		}
		_, named := element.(*ast.KeyValueExpr)
		return kind != nil && !named
	})
}

func TestTheCourseNeedsLittleGo(t *testing.T) {
	for _, n := range testkit.Must(Read(course)) {
		for _, found := range obstacles(n) {
			t.Error(found)
		}
	}
}

func TestObstaclesAreFound(t *testing.T) {
	for line, want := range map[string]string{
		`nb.Must(f(nb.Must(g())))`:  "a Must inside a Must",
		`nb.Must(nb.Must(g()).F())`: "a Must inside a Must",
		`f(s, false)`:               "a bare false is passed to f",
		`f("")`:                     `a bare ""`,
		`f(nil, 1)`:                 "a bare nil",
		`f(chart.Axes{"a", "b"})`:   "not named",
		`f([]chart.Row{{"a", b}})`:  "not named",
		`f(models.Names()[:7])`:     "cut by position",
	} {
		testkit.Holds(t, strings.Join(obstacles(oneCell("%%\n"+line)), "\n"), "sample cell 1: ", want)
	}
}
