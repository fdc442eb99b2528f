package morphomnist

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"cfrlab/datasets/internal/source"
)

const (
	maxImages = 1_000_000
	// An IDX file of unsigned bytes starts with this number plus its number of dimensions, and then their sizes.
	idxBytes = 0x0800
)

// readIDX reads an IDX file, which may be gzipped, and returns the bytes of each entry.
// shape is the size of one entry: 28 by 28 for an image, and nothing for a label.
func readIDX(path string, shape ...uint32) (entries []string, err error) {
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
	var header struct{ Magic, Entries uint32 }
	if err := binary.Read(content, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	stated := make([]uint32, len(shape))
	if err := binary.Read(content, binary.BigEndian, stated); err != nil {
		return nil, err
	}
	dimensions := uint32(1 + len(shape))
	if header.Magic != idxBytes+dimensions || !slices.Equal(stated, shape) || header.Entries > maxImages {
		return nil, errors.New("its header is another format's, or is past the limit of a million images")
	}
	size := uint32(1)
	for _, length := range shape {
		size *= length
	}
	entry := make([]byte, size)
	for range header.Entries {
		if _, err := io.ReadFull(content, entry); err != nil {
			return nil, err
		}
		entries = append(entries, string(entry))
	}
	_, err = io.CopyN(io.Discard, content, 1) // gzip checks its sum at the end
	if errors.Is(err, io.EOF) {
		return entries, nil
	}
	return entries, err
}

// findIDX returns the file of a part, which is "train" or "t10k", or "". kind is "images" or "labels".
func findIDX(dir, part, kind string, dimensions int) string {
	name, ending := part+"-"+kind, fmt.Sprintf("idx%d-ubyte", dimensions)
	return source.Find(dir, name+"-"+ending+".gz", name+"-"+ending, name+"."+ending)
}

func findImages(dir, part string) string { return findIDX(dir, part, "images", 3) }

func findDigits(dir, part string) string { return findIDX(dir, part, "labels", 1) }
