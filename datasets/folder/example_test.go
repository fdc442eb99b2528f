package folder_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cfrlab/datasets/folder"
	"cfrlab/internal/testkit"
	"cfrlab/lib/dag"
	"cfrlab/lib/nb"
	"cfrlab/lib/picture"
)

func TestMain(m *testing.M) { testkit.ScratchStore(m) }

func ExampleOpen() {
	dir := nb.Must(os.MkdirTemp("", ""))
	defer func() { _ = os.RemoveAll(dir) }()
	for _, name := range strings.Fields("a b c d") {
		nb.Check(picture.White(8, 8).Write(filepath.Join(dir, name+".png")))
	}
	nb.Check(os.WriteFile(filepath.Join(dir, "labels.csv"), []byte("file;split;wet\na;train;yes\nb;train;no\nc;test;no\nd;test;yes"), 0o666))
	set := nb.Must(folder.Open(context.Background(), dir, folder.Options{Graphs: []*dag.Graph{nb.Must(dag.Parse("wet"))}}))
	fmt.Printf("%+v\n", set.Info().Variables)
	// Output:
	// [{Name:wet Centre:0.5 Scale:0.5 Binary:true Words:[ ]}]
}
