package progress_test

import (
	"context"
	"fmt"

	"cfrlab/lib/progress"
)

func ExampleWith() {
	ctx := progress.With(context.Background(), func(e progress.Event) { fmt.Println(e) })
	progress.Note(ctx, "loaded %s", "scmvae")
	// Output:
	// loaded scmvae
}
