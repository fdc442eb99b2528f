// Package spool holds temporary data that may be too large for memory. It has one file, spool.go.
package spool

import (
	"bytes"
	"fmt"
	"io"

	"cfrlab/internal/store"
)

// memoryLimit is the most bytes that a spool keeps in memory.
const memoryLimit = 64 << 20

// Spool is written once from start to end, and then read at any offset. Close discards the data.
type Spool interface {
	io.WriteCloser
	io.ReaderAt
}

// New returns a spool for size bytes. A large one is a nameless file on the store's disk.
func New(size int64) (Spool, error) {
	if size <= memoryLimit {
		return &memory{data: make([]byte, 0, size)}, nil
	}
	file, room, err := store.Scratch()
	if err != nil {
		return nil, err
	}
	if size > room {
		_ = file.Close()
		return nil, fmt.Errorf("it needs %d MiB of temporary space, and the store's disk can spare %d MiB: "+
			"free some, or set CFRLAB_STORE to a larger disk", size>>20, room>>20)
	}
	return file, nil
}

type memory struct{ data []byte }

func (m *memory) Write(data []byte) (int, error) {
	m.data = append(m.data, data...)
	return len(data), nil
}

func (m *memory) ReadAt(into []byte, offset int64) (int, error) {
	return bytes.NewReader(m.data).ReadAt(into, offset)
}

func (m *memory) Close() error { return nil }
