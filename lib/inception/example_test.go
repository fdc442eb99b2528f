package inception_test

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/lib/backend"
	"cfrlab/lib/inception"
	"cfrlab/lib/nb"
	"cfrlab/lib/picture"
)

func ExampleVariant_Build() {
	// With no weights given they are random. inception.Find and Source.Load give real ones.
	network := engine.NewFunction(backend.Go, nil, func(s *model.Scope, in []*graph.Node) *graph.Node {
		return inception.Torchvision.Build(s, engine.Unit(in[0]))
	})
	batch := engine.Pack([]*picture.Image{picture.White(32, 32)}, 1, 32, 32)
	features := nb.Must(network.Rows(context.Background(), 1, batch))
	fmt.Println(len(features[0]))
	// Output:
	// 2048
}
