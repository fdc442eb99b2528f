package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
)

// An entry's file holds the magic bytes, a byte with the format's version, the value as a gob,
// and the SHA-256 of those three.
const (
	magic         = "cfrlab\x00"
	formatVersion = 1
)

var errDamaged = errors.New("damaged entry")

func encode(value any) ([]byte, error) {
	buffer := bytes.NewBuffer(append([]byte(magic), formatVersion))
	if err := gob.NewEncoder(buffer).Encode(value); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(buffer.Bytes())
	return append(buffer.Bytes(), sum[:]...), nil
}

func decode(data []byte, value any) error {
	if len(data) <= len(magic)+sha256.Size {
		return errDamaged
	}
	body := data[:len(data)-sha256.Size]
	if sha256.Sum256(body) != [sha256.Size]byte(data[len(body):]) {
		return errDamaged
	}
	if version := body[len(magic)]; version > formatVersion {
		return fmt.Errorf("saved in format %d by a newer cfrlab; this one reads format %d, so upgrade it",
			version, formatVersion)
	}
	return gob.NewDecoder(bytes.NewReader(body[len(magic)+1:])).Decode(value)
}
