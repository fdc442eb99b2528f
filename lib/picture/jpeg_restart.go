package picture

// A restart marker follows every so many minimum coded units of a scan. In a scan of one component, such a unit is
// one block (ITU-T T.81, A.2.2). Go's decoder counts all the component's blocks of an interleaved unit instead, and
// so fails on a progressive file that has both restart markers and subsampled chroma.
//
// This file rewrites the affected scans without their markers. The coded bits stay the same. They are parsed only
// to find where each interval ends and its padding begins.

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"math/bits"
	"slices"
)

// decodeWithoutRestarts decodes a file on which the standard decoder failed. It returns that failure if
// restart markers were not the cause.
func decodeWithoutRestarts(content []byte, failure error) (image.Image, error) {
	var r restartRemover
	rewritten := []byte{markerPrefix, markerStartOfImage}
	segments := slices.Collect(jpegSegments(content))
	changed := false
	for i, s := range segments {
		if s.marker != markerScan {
			r.note(s)
			rewritten = append(rewritten, content[s.start:s.end]...)
			continue
		}
		if i+1 == len(segments) {
			return nil, failure // the file is cut short
		}
		coded := content[s.end:segments[i+1].start]
		interval := r.interval
		scan, affected := r.affectedScan(s.payload)
		if affected && scan.first == 0 && interval > 0 {
			return nil, unsupportedError("a JPEG with restart markers and a separate scan for the DC of luma")
		}
		if affected && scan.first > 0 {
			var complete bool
			coded, complete = r.joinIntervals(scan, coded)
			if !complete {
				return nil, failure
			}
			changed = changed || interval > 0
			interval = 0
		}
		rewritten = append(rewritten, markerPrefix, markerRestartInterval, 0, 4)
		rewritten = binary.BigEndian.AppendUint16(rewritten, uint16(interval))
		rewritten = append(rewritten, content[s.start:s.end]...)
		rewritten = append(rewritten, coded...)
	}
	if !changed {
		return nil, failure
	}
	return jpeg.Decode(bytes.NewReader(rewritten))
}

// restartRemover holds what the segments so far have said.
type restartRemover struct {
	frame    jpegFrame
	interval int // units between restart markers; 0 if there are none
	acTables [16]huffmanTable
	// nonzero has, for each block of luma, a bit for each coefficient that an earlier scan made nonzero.
	nonzero []uint64
}

func (r *restartRemover) note(s jpegSegment) {
	switch {
	case s.isFrame() && r.frame.components == nil:
		r.frame = parseFrame(s.payload)
	case s.marker == markerRestartInterval && len(s.payload) == 2:
		r.interval = int(binary.BigEndian.Uint16(s.payload))
	case s.marker == markerHuffmanTables:
		r.noteTables(s.payload)
	}
}

// huffmanTable is a canonical Huffman code.
type huffmanTable struct {
	counts  []byte // of the codes of each length from 1 to 16
	symbols []byte // in the order of their codes
}

func (r *restartRemover) noteTables(payload []byte) {
	const headerBytes, classAC = 1 + 16, 1
	for len(payload) >= headerBytes {
		counts := payload[1:headerBytes]
		end := headerBytes
		for _, count := range counts {
			end += int(count)
		}
		if end > len(payload) {
			return
		}
		if payload[0]>>4 == classAC {
			r.acTables[payload[0]&15] = huffmanTable{counts: counts, symbols: payload[headerBytes:end]}
		}
		payload = payload[end:]
	}
}

// lumaScan is a scan of the coefficients first to last, in zigzag order, of each block of luma.
type lumaScan struct {
	table       huffmanTable
	first, last int
	refines     bool // whether it adds one more bit to coefficients that were sent before
}

// affectedScan parses a scan's header, if the scan holds only luma, and luma has several blocks to a unit.
func (r *restartRemover) affectedScan(header []byte) (scan lumaScan, affected bool) {
	const oneComponentBytes, lastCoefficient = 6, 63
	if len(header) != oneComponentBytes || len(r.frame.components) < 2 {
		return lumaScan{}, false
	}
	luma := r.frame.components[0]
	scan = lumaScan{
		table:   r.acTables[header[2]&15],
		first:   int(header[3]),
		last:    min(int(header[4]), lastCoefficient),
		refines: header[5]>>4 != 0,
	}
	return scan, header[1] == luma.id && luma.across*luma.down > 1
}

// joinIntervals returns the coded data of a scan as one interval. It fails if any interval is cut short or damaged.
func (r *restartRemover) joinIntervals(scan lumaScan, coded []byte) (joined []byte, complete bool) {
	if r.nonzero == nil {
		r.nonzero = make([]uint64, ((r.frame.width+7)/8)*((r.frame.height+7)/8))
	}
	blocksEach := r.interval
	if blocksEach == 0 {
		blocksEach = len(r.nonzero)
	}
	var out bitWriter
	for blocks := range slices.Chunk(r.nonzero, max(blocksEach, 1)) {
		parser := scanParser{lumaScan: scan}
		parser.data, coded = nextInterval(coded)
		for i := range blocks {
			if scan.refines {
				parser.skipRefinement(&blocks[i])
			} else {
				parser.skipFirstPass(&blocks[i])
			}
		}
		if parser.damaged || parser.position > 8*len(parser.data) {
			return nil, false
		}
		out.write(parser.data, parser.position)
	}
	return out.finish(), true
}

// nextInterval returns the bytes up to the next restart marker, without the 0 that follows each 0xff.
func nextInterval(coded []byte) (interval, rest []byte) {
	for i := 0; i < len(coded); i++ {
		switch {
		case coded[i] != markerPrefix || i+1 == len(coded):
			interval = append(interval, coded[i])
		case isRestart(coded[i+1]):
			return interval, coded[i+2:]
		case coded[i+1] == 0:
			interval = append(interval, markerPrefix)
			i++
		}
	}
	return interval, nil
}

// scanParser moves through the bits of one interval of AC coefficients (T.81, G.1.2.2 and G.1.2.3).
type scanParser struct {
	lumaScan
	data        []byte
	position    int // in bits
	emptyBlocks int // that remain of a run of blocks with no new coefficient
	damaged     bool
}

// zeroRun is the run that, with a size of 0, stands for 16 zeros. Any other starts a run of empty blocks.
const zeroRun = 15

func (p *scanParser) read(count int) int {
	value := 0
	for range count {
		if p.position >= 8*len(p.data) {
			p.damaged = true
			return 0
		}
		value = value<<1 | int(p.data[p.position/8]>>(7-p.position%8)&1)
		p.position++
	}
	return value
}

// symbol reads the number of zeros before the next coefficient, and the number of bits that it takes.
func (p *scanParser) symbol() (run, size int) {
	code, firstCode, firstSymbol := 0, 0, 0 // the last two are of the codes of the current length
	for _, count := range p.table.counts {
		code = code<<1 | p.read(1)
		if index := code - firstCode; index >= 0 && index < int(count) {
			symbol := p.table.symbols[firstSymbol+index]
			return int(symbol >> 4), int(symbol & 15)
		}
		firstSymbol += int(count)
		firstCode = (firstCode + int(count)) << 1
	}
	p.damaged = true
	return 0, 0
}

func (p *scanParser) skipFirstPass(nonzero *uint64) {
	for k := p.first; k <= p.last && p.emptyBlocks == 0; k++ {
		run, size := p.symbol()
		if size == 0 && run != zeroRun {
			p.emptyBlocks = 1<<run + p.read(run)
			break
		}
		k += run
		if size > 0 {
			p.position += size
			*nonzero |= 1 << k
		}
	}
	p.emptyBlocks = max(p.emptyBlocks-1, 0)
}

// skipRefinement passes over a block in which each coefficient that is already nonzero has one bit of correction.
func (p *scanParser) skipRefinement(nonzero *uint64) {
	k := p.first
	for ; k <= p.last && p.emptyBlocks == 0; k++ {
		run, size := p.symbol()
		if size == 0 && run != zeroRun {
			p.emptyBlocks = 1<<run + p.read(run)
			break
		}
		p.position += size // the sign of a new coefficient
		for ; k <= p.last; k++ {
			if *nonzero&(1<<k) != 0 {
				p.position++
				continue
			}
			if run == 0 {
				break
			}
			run--
		}
		if size > 0 {
			*nonzero |= 1 << k
		}
	}
	if p.emptyBlocks > 0 {
		upToLast := ^uint64(0) >> (63 - p.last)
		p.position += bits.OnesCount64((*nonzero & upToLast) >> k)
		p.emptyBlocks--
	}
}

// bitWriter builds the coded data of a scan.
type bitWriter struct {
	out     []byte
	pending uint // its low `held` bits do not fill a byte yet
	held    int
}

// write appends the first count bits of data.
func (w *bitWriter) write(data []byte, count int) {
	for i := 0; count > 0; i++ {
		taken := min(count, 8)
		count -= taken
		w.pending = w.pending<<taken | uint(data[i])>>(8-taken)
		w.held += taken
		if w.held < 8 {
			continue
		}
		w.held -= 8
		full := byte(w.pending >> w.held)
		w.out = append(w.out, full)
		if full == markerPrefix {
			w.out = append(w.out, 0)
		}
	}
}

// finish pads the last byte with ones, and returns the data.
func (w *bitWriter) finish() []byte {
	w.write([]byte{0xff}, (8-w.held)%8)
	return w.out
}
