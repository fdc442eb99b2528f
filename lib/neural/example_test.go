package neural_test

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/lib/backend"
	"cfrlab/lib/nb"
	"cfrlab/lib/neural"
)

// An encoder reads each image into four latents, through two hidden layers.
// A models.Network's Encode method has this form, and models.Train would fit its weights.
func ExampleHidden() {
	encode := func(s *model.Scope, images *graph.Node) *graph.Node {
		pixels := graph.Reshape(images, images.Shape().Dim(0), -1)
		hidden := neural.Hidden(s.At("hidden"), pixels, 32, 16)
		return neural.Output(s.At("latents"), hidden, 4)
	}

	// Two images of one pixel each, a red and a blue.
	images := [][][][]float32{{{{1, 0, 0}}}, {{{0, 0, 1}}}}
	encoder := nb.Must(model.NewExec(nb.Must(backend.Go.Open(context.Background())), model.NewStore(), encode))
	latents := nb.Must(encoder.Call(images))[0]
	fmt.Println(latents.Shape().Dimensions)
	// Output:
	// [2 4]
}
