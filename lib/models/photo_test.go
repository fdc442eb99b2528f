package models

import (
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"cfrlab/internal/engine"
	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/pattern"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/backend"
	"cfrlab/lib/dataset"
	"cfrlab/lib/picture"
)

func TestTheDefaultProfileFollowsTheData(t *testing.T) {
	for _, test := range []struct {
		config Config
		want   Profile
	}{
		{config: Config{Data: signals{}}, want: Photo},
		{config: Config{Data: signals{}, Free: new(0)}, want: Quick},
		{config: Config{Data: signals{}, Model: "vae", Lipschitz: &Lipschitz{}}, want: Quick},
		{config: Config{Data: toy.Set{}, Free: new(4)}, want: Quick},
	} {
		if got := testkit.Must(test.config.Resolve()).Profile; got != test.want {
			t.Errorf("%+v gets %s", test.config, got)
		}
	}
}

func TestLevelsGiveTheImageBack(t *testing.T) {
	image := pattern.Rings(10, 9)
	layout := newPhotoLayout(dataset.Info{W: image.W, H: image.H})
	roundTrip := engine.NewFunction(backend.Go, nil, func(_ *model.Scope, in nodes) *graph.Node {
		return layout.images(layout.levels(engine.Unit(in[0])))
	})
	drawn := testkit.Must(roundTrip.Call(t.Context(), engine.Pack([]*picture.Image{image}, 1, image.W, image.H)))
	testkit.Near(t, "the error", picture.MeanDifference(testkit.Must(engine.Unpack(drawn, 1))[0], image), 0, 0)
}

func TestLargePhotographsAreShrunk(t *testing.T) {
	layout := newPhotoLayout(dataset.Info{W: 384, H: 512})
	if layout.patches.W != 96 || layout.patches.H != 128 || layout.side() != 128 {
		t.Errorf("%+v", layout)
	}
}
