package features

import (
	"fmt"
	"strings"

	"cfrlab/internal/advice"

	"cfrlab/lib/inception"
	"cfrlab/lib/table"
)

// origin is what is known of the extractor that made some features. A file from another program
// records no weights and no identity, and seldom a name.
type origin struct {
	name    string
	weights string // as [WeightsOf] gives them
	// identity is the same for extractors that give the same features, on whatever machine and backend.
	identity string
	// foreign is set for a .npz file that another program wrote.
	foreign bool
}

// ownPrefix starts the identity of a user's extractor, which tells no more than its name and size.
const ownPrefix = "own "

func originOf(e Extractor) origin {
	found := origin{name: e.Name(), weights: WeightsOf(e), identity: e.Name() + " " + e.Key()}
	switch e := e.(type) {
	case *Inception:
		if e.name == inceptionName {
			found.identity = inceptionIdentity(e.source.SHA256)
		}
	case *backbone:
		found.identity = fmt.Sprintf("%s %d×%d sha256:%s", e.name, e.w, e.h, e.source.SHA256)
	}
	if UserDefined(e) {
		found.identity = ownPrefix + e.Key()
	}
	return found
}

func inceptionIdentity(checksum string) string { return inceptionName + " sha256:" + checksum }

// givesPublishedFID reports whether the features are those that papers report FID on.
func (o origin) givesPublishedFID() bool {
	return o.identity == inceptionIdentity(inception.PyTorchFIDChecksum)
}

// contradicts reports whether two origins are known to differ.
func (o origin) contradicts(other origin) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	return differ(o.name, other.name) || differ(o.identity, other.identity)
}

// String describes a known origin for a message.
func (o origin) String() string {
	text := o.name
	if o.identity != "" {
		text = o.identity
	}
	if name, _, hasChecksum := strings.Cut(o.weights, " sha256:"); hasChecksum {
		text += " (" + name + ")"
	}
	return table.Printable(text)
}

// checkAlike returns an error if the inputs' features are known to be of different kinds.
func checkAlike(inputs []*input) error {
	first := inputs[0]
	for _, other := range inputs[1:] {
		if first.origin.contradicts(other.origin) {
			return fmt.Errorf("the two sets need the same extractor: choose it with %s\n%s: %s\n%s: %s",
				advice.Setting("--features and --weights", "Evaluation.Extractor"),
				first.path, first.origin, other.path, other.origin)
		}
		if first.dimensions != 0 && other.dimensions != 0 && first.dimensions != other.dimensions {
			return fmt.Errorf("%s, and %s: both need the same extractor",
				describeDimensions(first), describeDimensions(other))
		}
	}
	return nil
}

func describeDimensions(in *input) string {
	if in.images != nil {
		return fmt.Sprintf("%s gives %d features for an image of %s", in.origin.name, in.dimensions, in.path)
	}
	return fmt.Sprintf("%s has %d features for an image", in.path, in.dimensions)
}
