package dataset

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// SettingsFile holds the [Settings] of a folder of images.
const SettingsFile = "dataset.json"

// Settings is what [Export] writes beside the images and labels, so that the folder reads back as the same set.
// A user's file may give any part of it, and more: docs/data.md lists the rest.
type Settings struct {
	Format    int        `json:"format"`
	Size      [2]int     `json:"size"`              // width and height
	Free      *int       `json:"free"`              // the number of free latents
	Subject   string     `json:"subject,omitempty"` // the column that names the subjects
	Variables []Variable `json:"variables"`
	// Rendered is the [RenderedChecksum] of a [Simulator]'s image files, and is empty for any other set.
	// Each such image is a draw of its own, so two with the same bytes are not copies, and may be in two splits.
	Rendered string `json:"rendered,omitempty"`
}

// RenderedChecksum identifies a collection of image files, whatever their names and order.
// Each digest holds the bytes of one file's SHA-256.
func RenderedChecksum(digests []string) string {
	sorted := slices.Sorted(slices.Values(digests))
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(sorted, ""))))
}
