package engine

import (
	"fmt"
	"testing"

	"github.com/gomlx/gomlx/core/tensors"

	"cfrlab/internal/testkit"
	"cfrlab/internal/testkit/toy"
	"cfrlab/lib/dataset"
)

// numbered has five images of each subject, and an image's first label is its number.
type numbered struct{ toy.Set }

func (n numbered) Item(i int) dataset.Item {
	item := n.Set.Item(i)
	item.Subject = fmt.Sprint(i / 5)
	item.Labels[0] = float64(i)
	return item
}

func TestAPartnerIsATrainingImageOfTheSameSubject(t *testing.T) {
	testkit.EmptyStore(t)
	const batch = 100
	f := testkit.Must(newFeed(Job{Set: numbered{}, Pairs: true, Schedule: Schedule{Batch: batch}}))
	inputs := testkit.Must(f.batch(t.Context(), 0))
	own := tensors.MustCopyFlatData[float32](inputs[2])
	partners := tensors.MustCopyFlatData[float32](inputs[4])
	others := 0
	for row := range batch {
		i, partner := int(own[3*row]), int(partners[3*row])
		if partner/5 != i/5 || (numbered{}).Item(partner).Test {
			t.Errorf("image %d has the partner %d", i, partner)
		}
		if partner != i {
			others++
		}
	}
	if others < batch/2 {
		t.Errorf("only %d partners are another image", others)
	}
}
