package lines

import (
	"bytes"
	"math"
	"math/bits"
)

// Span locates a line in its block: the key is block[Start:KeyEnd] and block[End-1] is the LF.
// A line with too few separators is all key, so its KeyEnd is End-1.
type Span = struct{ Start, KeyEnd, End uint32 }

// Cut splits a line, given without its end, at the fields-th separator.
// A line with fewer separators is all key.
func Cut(line, sep []byte, fields int) (key, value []byte) {
	for from := 0; ; fields-- {
		at := bytes.Index(line[from:], sep)
		if at < 0 {
			return line, nil
		}
		from += at + len(sep)
		if fields <= 1 {
			return line[:from-len(sep)], line[from:]
		}
	}
}

// stride is the number of bytes that an Indexer looks at in one step.
const stride = 4096

// Indexer finds the lines of a block and cuts each as Cut does.
//
// It does not look at the text byte by byte. Vector instructions turn each 64 bytes into two bit masks,
// one for the LFs and one for the separators, and then only the bits that are set are visited:
//
//	text        a b → 1 ↵ c ↵     (→ is a tab, ↵ an LF)
//	LFs         0 0 0 0 1 0 1
//	separators  0 0 1 0 0 0 0
//	spans       {0, 2, 5} and {5, 6, 7}
type Indexer struct {
	sep    []byte
	fields int // how many of them make the key
	block  []byte
	at     int    // the first byte not yet looked at
	start  uint32 // of the line that holds block[at]
	keyEnd uint32 // of that line, or MaxUint32 while it is unknown
	left   int    // separators still to pass in that line
	masks  [stride / 32]uint64
	spans  []Span
}

// NewIndexer returns an Indexer for keys that end at the fields-th separator.
func NewIndexer(sep []byte, fields int) *Indexer {
	return &Indexer{sep: sep, fields: max(fields, 1)}
}

// enoughSpans is how many lines Next gathers before it returns. So few stay in the cache while the caller uses them.
const enoughSpans = 256

// Reset starts on a block.
func (x *Indexer) Reset(block Block) {
	x.block, x.at, x.start, x.keyEnd, x.left = block.Text, 0, 0, math.MaxUint32, x.fields
	if block.first > stride {
		key, _ := Cut(block.Text[:block.first-1], x.sep, x.fields)
		x.at, x.keyEnd = block.first-1, uint32(len(key))
	}
}

// Next returns the following lines, or none at the end of the block, and whether each of them
// has a separator after its key. The spans are valid until the next call.
func (x *Indexer) Next() (spans []Span, separated bool) {
	sep := byte('\n')
	if len(x.sep) == 1 {
		sep = x.sep[0]
	}
	n := 0
	for n < enoughSpans && x.at < len(x.block) {
		text := x.block[x.at:min(x.at+stride, len(x.block))]
		masks := findBoth(text, '\n', sep, x.masks[:])
		if len(x.spans) < n+len(text) { // It grows only with the text, because many maps print very little.
			x.spans = append(x.spans[:n], make([]Span, len(text)+min(len(text), enoughSpans))...)
		}
		n += x.collect(x.spans[n:], masks)
		x.at += len(text)
	}
	spans = x.spans[:n]
	if len(x.sep) != 1 {
		for i, s := range spans {
			key, _ := Cut(x.block[s.Start:s.End-1], x.sep, x.fields)
			spans[i].KeyEnd = s.Start + uint32(len(key))
		}
	}
	shortest := uint32(math.MaxUint32)
	for _, s := range spans {
		shortest = min(shortest, s.End-s.KeyEnd)
	}
	return spans, shortest > 1
}

// CountSeparated returns the number of lines in a block if each has a separator after its key, so that
// the block can be passed on unchanged. It returns zero if one has none, or if it cannot tell cheaply.
func (x *Indexer) CountSeparated(b Block) (count int) {
	if len(x.sep) != 1 || x.sep[0] == '\n' || x.fields != 1 {
		return 0
	}
	block := b.Text
	if b.first > stride {
		if bytes.IndexByte(block[:b.first], x.sep[0]) < 0 {
			return 0
		}
		block, count = block[b.first:], 1
	}
	// A line lacks a separator if its first mark, of LFs and separators, is its LF. One addition finds the
	// first marks of all lines: take a mask with ones for the unmarked bytes, and add a one at each line's
	// start. The carry runs through the ones and stops at the first zero, which is the mark.
	var carry, start uint64 = 0, 1
	for ; len(block) > 0; block = block[min(stride, len(block)):] {
		var bare uint64 // has a bit for each LF that is its line's first mark
		for masks := findBoth(block[:min(stride, len(block))], '\n', x.sep[0], x.masks[:]); len(masks) >= 2; masks = masks[2:] {
			ends := masks[0]
			var firsts uint64
			firsts, carry = bits.Add64(^(ends | masks[1]), ends<<1|start, carry)
			bare, start = bare|firsts&ends, ends>>63
			count += bits.OnesCount64(ends)
		}
		if bare != 0 {
			return 0
		}
	}
	return count
}

// collect turns the masks of the text at x.at into spans and returns their number.
func (x *Indexer) collect(spans []Span, masks []uint64) int {
	n, base, start, keyEnd, left := 0, uint32(x.at), x.start, x.keyEnd, x.left
	for ; len(masks) >= 2; masks, base = masks[2:], base+64 {
		ends := masks[0]
		for marks := ends | masks[1]; marks != 0; marks &= marks - 1 {
			at := base + uint32(bits.TrailingZeros64(marks))
			if ends&marks&-marks != 0 {
				spans[n] = Span{start, min(keyEnd, at), at + 1}
				n++
				start, keyEnd, left = at+1, math.MaxUint32, x.fields
			} else if left--; left == 0 {
				keyEnd = at
			}
		}
	}
	x.start, x.keyEnd, x.left = start, keyEnd, left
	return n
}
