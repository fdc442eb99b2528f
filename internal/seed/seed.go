// Package seed derives random streams from one seed and an item's identity,
// so that no result depends on order or thread count.
package seed

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// Source returns the generator of the item that identity names.
func Source(seed int64, identity ...any) *rand.PCG {
	text := fmt.Append(nil, seed)
	for _, part := range identity {
		text = fmt.Appendf(text, "\x00%v", part)
	}
	sum := sha256.Sum256(text)
	return rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:]))
}

// Rand is [Source] with the usual distributions.
func Rand(seed int64, identity ...any) *rand.Rand {
	return rand.New(Source(seed, identity...))
}
