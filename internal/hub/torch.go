package hub

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"

	"cfrlab/internal/setup"
)

// Checkpoint is a file that a PyTorch program fetches with torch.hub.load_state_dict_from_url.
type Checkpoint struct {
	URL    string
	SHA256 string
	// OtherNames are the names that other programs give the same file in PyTorch's cache.
	OtherNames []string
}

// AtHand reports whether [Checkpoint.Fetch] needs no network.
func (c Checkpoint) AtHand() bool {
	if c.part().Check() == nil {
		return true
	}
	_, found := c.inTorchCache()
	return found
}

// Fetch returns the file from PyTorch's cache if it is there and intact, and otherwise downloads it once.
// It never writes to that cache.
func (c Checkpoint) Fetch(ctx context.Context) (Verified, error) {
	if cached, found := c.inTorchCache(); found {
		return cached, nil
	}
	return install(ctx, c.part())
}

func (c Checkpoint) part() setup.Part {
	name := path.Base(c.URL)
	source := remote{
		url:           c.URL,
		sha256:        c.SHA256,
		networkAdvice: "check it, or put an intact copy of the file in " + torchCache(),
		refusalAdvice: "try again later, or put an intact copy of the file in " + torchCache(),
	}
	return weightsPart(name, c.SHA256, name, source.download)
}

func (c Checkpoint) inTorchCache() (cached Verified, found bool) {
	for _, name := range append([]string{path.Base(c.URL)}, c.OtherNames...) {
		cached = Verified{Path: filepath.Join(torchCache(), name), SHA256: c.SHA256}
		if cached.intact() {
			return cached, true
		}
	}
	return Verified{}, false
}

func torchCache() string {
	return filepath.Join(cmp.Or(os.Getenv("TORCH_HOME"), cacheOf("torch")), "hub", "checkpoints")
}
