package hub

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"cfrlab/internal/safefile"
	"cfrlab/internal/setup"
)

// Verified is a file on this machine whose checksum has just been checked.
type Verified struct{ Path, SHA256 string }

func (v Verified) intact() bool {
	sum, err := safefile.Checksum(v.Path)
	return err == nil && sum == v.SHA256
}

// checksumFile lies beside a download, and holds its SHA-256.
const checksumFile = "sha256"

// downloader saves a file at path, and returns the checksum that it has verified.
type downloader func(ctx context.Context, path string) (sum string, err error)

// weightsPart describes a download as something that is installed once under CFRLAB_HOME.
func weightsPart(title, pin, fileName string, download downloader) setup.Part {
	return setup.Part{
		Name:  "weights",
		Title: "the weights " + title,
		Pin:   pin,
		Files: []string{fileName, checksumFile},
		Install: func(ctx context.Context, dir string) error {
			sum, err := download(ctx, filepath.Join(dir, fileName))
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, checksumFile), []byte(sum), 0o666)
		},
	}
}

// install returns the file of a [weightsPart]. One that was altered after its download is fetched once more.
func install(ctx context.Context, part setup.Part) (Verified, error) {
	const attempts = 2
	var file Verified
	for range attempts {
		path, err := part.File(ctx)
		if err != nil {
			return Verified{}, err
		}
		sum, _ := os.ReadFile(filepath.Join(filepath.Dir(path), checksumFile)) // if unreadable, it matches nothing
		file = Verified{Path: path, SHA256: string(sum)}
		if file.intact() {
			return file, nil
		}
		if err := os.Remove(path); err != nil {
			return Verified{}, err
		}
	}
	return Verified{}, fmt.Errorf("%s does not keep its checksum: check the disk", file.Path)
}

// IsWebPage reports whether a file holds HTML, as it does when a login page or an error page was saved in its place.
func IsWebPage(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	const sniffed = 512 // all that DetectContentType looks at
	start, _ := io.ReadAll(io.LimitReader(file, sniffed))
	return strings.HasPrefix(http.DetectContentType(start), "text/html")
}
