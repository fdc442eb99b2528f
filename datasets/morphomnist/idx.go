package morphomnist

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"

	"cfrlab/datasets/internal/source"
)

const (
	maxImages = 1_000_000
	// idxMagic starts an IDX file of unsigned bytes (8) in three dimensions (3).
	idxMagic = 0x0803
)

// readImages reads an IDX file, which may be gzipped, and returns the levels of each digit.
func readImages(path string) (greys []string, err error) {
	if _, err := source.Stat(path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var content io.Reader = bufio.NewReader(file)
	if strings.HasSuffix(strings.ToLower(path), ".gz") {
		if content, err = gzip.NewReader(content); err != nil {
			return nil, err
		}
	}
	var header struct{ Magic, Images, Rows, Columns uint32 }
	if err := binary.Read(content, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	if header.Magic != idxMagic || header.Rows != side || header.Columns != side || header.Images > maxImages {
		return nil, errors.New("its header is another format's, or is past the limit of a million images")
	}
	grey := make([]byte, side*side)
	for range header.Images {
		if _, err := io.ReadFull(content, grey); err != nil {
			return nil, err
		}
		greys = append(greys, string(grey))
	}
	_, err = io.CopyN(io.Discard, content, 1) // gzip checks its sum at the end
	if errors.Is(err, io.EOF) {
		return greys, nil
	}
	return greys, err
}
