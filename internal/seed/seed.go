// Package seed derives random streams from one seed and an item's identity,
// so that no result depends on order or thread count.
//
// A stream is a PCG generator whose state is the first 16 bytes of
//
//	SHA-256(seed NUL identity[0] NUL identity[1] ...)
//
// with each value printed by %v. Stored results depend on this formula. Start with [Source].
package seed

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// Source returns the generator of one item. Its identity is any values that name it, such as a purpose and an index.
func Source(seed int64, identity ...any) *rand.PCG {
	text := fmt.Append(nil, seed)
	for _, part := range identity {
		text = fmt.Appendf(text, "\x00%v", part)
	}
	sum := sha256.Sum256(text)
	high, low := binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])
	return rand.NewPCG(high, low)
}

// Rand is [Source] with the usual distributions.
func Rand(seed int64, identity ...any) *rand.Rand {
	return rand.New(Source(seed, identity...))
}
