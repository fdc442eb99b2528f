package editor_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"cfrlab/lib/dag"
	"cfrlab/lib/editor"
	"cfrlab/lib/nb"
)

func ExampleEdit() {
	dir := nb.Must(os.MkdirTemp("", ""))
	defer func() { _ = os.RemoveAll(dir) }()
	// This returns at once. In a notebook the editor stays open, and saves each change to the file.
	g := nb.Must(editor.Edit(context.Background(), filepath.Join(dir, "mine.dag"), nb.Must(dag.Parse("a -> b"))))
	fmt.Println(g.Edges())
	// Output:
	// [{a b 1}]
}
