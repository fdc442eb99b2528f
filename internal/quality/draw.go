package quality

import (
	"context"
	"fmt"

	"cfrlab/internal/lists"
	"cfrlab/lib/dataset"
	"cfrlab/lib/models"
	"cfrlab/lib/picture"
)

// fewestInRequest is the fewest images that are worth a request of their own, which is padded to a whole batch.
const fewestInRequest = 4

// draw returns the counterfactual of each image under its own intervention. A model from elsewhere takes one
// intervention for all the images of a request, so it gets together the images that share one.
func draw(
	ctx context.Context, g models.Generator, images []*picture.Image, dos []dataset.Do,
) ([]*picture.Image, error) {
	if _, trainedHere := g.(*models.Model); trainedHere {
		return models.Counterfactual(ctx, g, images, dos...)
	}
	drawn := make([]*picture.Image, len(images))
	request := func(positions []int, dos ...dataset.Do) error {
		answers, err := models.Counterfactual(ctx, g, lists.Pick(images, positions), dos...)
		if err != nil {
			return err
		}
		for j, k := range positions {
			drawn[k] = answers[j]
		}
		return nil
	}
	var alone []int
	for _, group := range groupByDo(dos) {
		if len(group) < fewestInRequest {
			alone = append(alone, group...)
		} else if err := request(group, dos[group[0]]); err != nil {
			return nil, err
		}
	}
	return drawn, request(alone, lists.Pick(dos, alone)...)
}

// groupByDo returns the positions of the interventions, in groups of equal ones.
func groupByDo(dos []dataset.Do) [][]int {
	return lists.Group(dos, func(do dataset.Do) string { return fmt.Sprint(map[string]float64(do)) })
}
