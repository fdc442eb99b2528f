package main

import (
	"testing"

	"cfrlab/internal/testkit"
)

func TestPackedStatementsAreFound(t *testing.T) {
	for statement, want := range map[string]int{
		"if x, err := f(); err != nil {}":       0,
		"if a.b, err = f(); a.b > 0 {}":         0,
		"switch n := f(); { case n > 0: }":      0,
		"for i, x := range xs {}":               0,
		"if free(x); err != nil {}":             1,
		"if a.b = 4; faces(a) {}":               1,
		"if a, b = f(), g(); a > 0 {}":          1,
		"switch n := f(); { case m > 0: g(n) }": 1,
		"for _, labels[v] = range xs {}":        1,
	} {
		findings := testkit.Must(check("a.go", "package a\nfunc _() {\n"+statement+"\n}"))
		if len(findings) != want {
			t.Errorf("%s: %q, want %d findings", statement, findings, want)
		}
	}
}
