package guard_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"cfrlab/lib/guard"
	"cfrlab/lib/nb"
)

func Example() {
	ctx := context.Background()
	dir := nb.Must(os.MkdirTemp("", ""))
	defer func() { _ = os.RemoveAll(dir) }()
	table := guard.File{Path: filepath.Join(dir, "table.csv"), Data: []byte("a,b\n")}
	nb.Check(guard.New(ctx, "table").Write(table))

	nb.Check(os.WriteFile(table.Path, []byte("a,b,my note\n"), 0o666))
	if refusal, refused := errors.AsType[*guard.Refusal](guard.New(ctx, "table").Write(table)); refused {
		fmt.Println("table.csv", refusal.Reason)
	}
	fmt.Println(guard.New(guard.Force(ctx), "table").Write(table))
	// Output:
	// table.csv has been changed since cfrlab wrote it
	// <nil>
}
