package dataset

// SettingsFile holds the [Settings] of a folder of images.
const SettingsFile = "dataset.json"

// Settings is what [Export] writes beside the images and labels, so that the folder reads back as the same set.
// A user's file may give any part of it, and more: docs/data.md lists the rest.
type Settings struct {
	Format    int        `json:"format"`
	Size      [2]int     `json:"size"` // width and height
	Free      *int       `json:"free"` // the number of free latents
	Variables []Variable `json:"variables"`
}
