package folder

import (
	"io"

	"cfrlab/datasets/internal/source"
	"cfrlab/internal/sheet"
)

// Find returns the first of the paths below dir that is there, in any letter case, or "".
func Find(dir string, paths ...string) string { return source.Find(dir, paths...) }

// ReadText returns all of a text file, with plain newlines. It refuses one past 256 MiB.
func ReadText(path string) (text string, err error) {
	err = source.ReadText(path, func(file io.Reader) error {
		content, err := io.ReadAll(file)
		if err != nil {
			return err
		}
		text, err = sheet.Decode(string(content))
		return err
	})
	return text, err
}
