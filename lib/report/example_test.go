package report_test

import (
	"context"
	"fmt"
	"os"

	"cfrlab/findings"
	"cfrlab/lib/nb"
	"cfrlab/lib/report"
)

func ExampleWrite() {
	ctx, dir := context.Background(), nb.Must(os.MkdirTemp("", ""))
	defer func() { _ = os.RemoveAll(dir) }()
	nb.Check(report.Write(ctx, nb.Must(findings.Open(ctx, "morpho-mnist")), dir))
	for _, file := range nb.Must(os.ReadDir(dir)) {
		fmt.Println(file.Name())
	}
	// Output:
	// .cfrlab-written
	// figures
	// report.html
	// results.csv
	// summary.json
	// tables
}
