package npy

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"cfrlab/internal/spool"
)

// memberSuffix ends the name of each array's file inside a .npz, which is a zip archive.
const memberSuffix = ".npy"

// Archive is an open .npz file, as numpy.savez and numpy.savez_compressed write it.
type Archive struct {
	// Names lists the arrays in the order of the file.
	Names []string

	file    *os.File
	members map[string]*zip.File
}

// OpenArchive opens a .npz file, and reads only its list of arrays.
func OpenArchive(path string) (*Archive, error) {
	file, size, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	directory, err := zip.NewReader(file, size)
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s is not a readable .npz file: it is cut short, or not from numpy.savez", path)
	}
	archive := &Archive{file: file, members: map[string]*zip.File{}}
	for _, member := range directory.File {
		if name, isArray := strings.CutSuffix(member.Name, memberSuffix); isArray {
			archive.Names = append(archive.Names, name)
			archive.members[name] = member
		}
	}
	return archive, nil
}

// Close releases the file. Its arrays cannot be read after that.
func (z *Archive) Close() { _ = z.file.Close() }

// Has reports whether the archive holds an array of that name.
func (z *Archive) Has(name string) bool { return z.members[name] != nil }

// Open verifies an array's checksum and opens it. A compressed one is first unpacked to temporary space.
func (z *Archive) Open(ctx context.Context, name string) (*Array, error) {
	member := z.members[name]
	if member == nil {
		return nil, fmt.Errorf("%s holds no array named %s", z.file.Name(), name)
	}
	where := name + " in " + z.file.Name()
	size := int64(min(member.UncompressedSize64, math.MaxInt64))
	if member.Method == zip.Store {
		if err := unpack(ctx, io.Discard, member); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", where, err)
		}
		offset, err := member.DataOffset()
		if err != nil {
			return nil, err
		}
		return newArray(ctx, where, io.NewSectionReader(z.file, offset, size), nil)
	}
	unpacked, err := spool.New(size)
	if err != nil {
		return nil, fmt.Errorf("%s is compressed: %w", where, err)
	}
	if err := unpack(ctx, unpacked, member); err != nil {
		_ = unpacked.Close()
		return nil, fmt.Errorf("cannot read %s: %w", where, err)
	}
	return newArray(ctx, where, io.NewSectionReader(unpacked, 0, size), unpacked)
}

// unpack copies a member's content, and fails if its size or checksum is not the stated one.
func unpack(ctx context.Context, to io.Writer, member *zip.File) error {
	const step = 16 << 20 // the bytes between two checks for an interrupt
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	for ctx.Err() == nil {
		copied, err := io.Copy(to, io.LimitReader(content, step))
		if errors.Is(err, zip.ErrChecksum) {
			return errors.New("it is damaged: its checksum is wrong")
		}
		if err != nil || copied < step {
			return err
		}
	}
	return ctx.Err()
}

// ArchiveWriter writes a .npz file without compression, one array after another.
type ArchiveWriter struct{ zip *zip.Writer }

// NewArchiveWriter starts a .npz file.
func NewArchiveWriter(to io.Writer) *ArchiveWriter { return &ArchiveWriter{zip: zip.NewWriter(to)} }

// Create starts the next array. Pass the result to [Write], [WriteStrings] or [NewWriter].
func (w *ArchiveWriter) Create(name string) (io.Writer, error) {
	return w.zip.CreateHeader(&zip.FileHeader{Name: name + memberSuffix, Method: zip.Store})
}

// Close writes the list of arrays. It does not close the underlying writer.
func (w *ArchiveWriter) Close() error { return w.zip.Close() }
