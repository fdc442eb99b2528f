package main

import (
	"fmt"
	"strings"

	"cfrlab/datasets"
	"cfrlab/lib/corrupt"
	"cfrlab/lib/dataset"
	"cfrlab/lib/features"
	"cfrlab/lib/frechet"
	"cfrlab/lib/picture"
	"cfrlab/lib/table"
)

// int16Effect returns a table of how far Inception's 16 bits move FID on the named data sets.
func int16Effect(sets []string) string {
	const images, severity = 200, 2
	kinds := []string{"gaussian_noise", "defocus_blur", "jpeg_compression"}
	exact := must(features.Pretrained(ctx, "inception"))
	rounded := must(features.Pretrained(ctx, "inception-int16"))
	text := "| training images of | against test images | " + strings.Join(kinds, " | ") + " |\n|---|---|---|---|---|\n"
	for _, name := range sets {
		set := must(datasets.Open(name, datasets.Options{}))
		test := must(dataset.Sample(ctx, set, images))
		groups := [][]*picture.Image{must(dataset.Images(ctx, set, dataset.Select(set, dataset.Train, images))), test}
		for _, kind := range kinds {
			groups = append(groups, must(corrupt.Images(ctx, test, kind, severity)))
		}
		want, got := distancesFromFirst(exact, groups), distancesFromFirst(rounded, groups)
		cells := []string{set.Info().Name}
		for i := range want {
			cells = append(cells, fmt.Sprintf("%s, %+.2f%%", table.Number(want[i]), 100*(got[i]/want[i]-1)))
		}
		text += "| " + strings.Join(cells, " | ") + " |\n"
	}
	return text
}

func distancesFromFirst(e features.Extractor, groups [][]*picture.Image) (distances []float64) {
	first := must(features.Of(ctx, e, groups[0]))
	for _, group := range groups[1:] {
		distances = append(distances, must(frechet.Distance(first, must(features.Of(ctx, e, group)))))
	}
	return distances
}
