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
	"cfrlab/lib/nb"
	"cfrlab/lib/picture"
)

func TestMain(m *testing.M) { testkit.ScratchStore(m) }

func ExampleOpen() {
	dir := nb.Must(os.MkdirTemp("", ""))
	defer func() { _ = os.RemoveAll(dir) }()
	for i, name := range strings.Fields("a b c d") {
		nb.Check(picture.White(8+i, 8).Write(filepath.Join(dir, name+".png")))
	}
	table := "file;split;road\na;train;wet\nb;train;dry\nc;test;dry\nd;test;wet"
	nb.Check(os.WriteFile(filepath.Join(dir, "labels.csv"), []byte(table), 0o666))
	nb.Check(os.WriteFile(filepath.Join(dir, "graph.dag"), []byte("road"), 0o666))

	set := nb.Must(folder.Open(context.Background(), dir, folder.Options{}))
	fmt.Printf("%+v\n", set.Info().Variables)
	// Output:
	// [{Name:road Centre:0.5 Scale:0.5 Binary:true Words:[dry wet]}]
}
