package dataset

// SettingsFile holds the [Settings] of a folder of images.
const SettingsFile = "dataset.json"

// Settings is what a folder's images and labels leave open. All of it is optional.
type Settings struct {
	Format    int        `json:"format"`
	Size      [2]int     `json:"size"` // width and height
	Free      *int       `json:"free"`
	Variables []Variable `json:"variables"`
}
