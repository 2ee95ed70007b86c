package codec

import "github.com/gostream/gostream/internal/format/dataio"

// maxBlockBytes holds 900,000 symbols of 20 bits, and their tables.
const maxBlockBytes = 3 << 20

// bitReader reads bits, highest first, and consumes no input until commit. Where
// the input stops it gives zeros, so callers ask for failure afterwards.
type bitReader struct {
	in     dataio.Reader
	data   []byte // in's unread bytes
	next   int    // in data, or beyond it
	window uint64 // the next count bits, at the top
	count  int
	stop   error // why data has no more
}

// rewind goes back to a bit of the first byte that is not committed.
func (r *bitReader) rewind(bit int) {
	r.data, r.next, r.window, r.count, r.stop = nil, 0, 0, 0, nil
	r.read(bit)
}

func (r *bitReader) position() int { return 8*r.next - r.count }

func (r *bitReader) commit() {
	position := r.position()
	r.in.Discard(position / 8)
	r.rewind(position % 8)
}

// failure tells why the bits read so far were not all in the input.
func (r *bitReader) failure() error {
	if r.position() > 8*len(r.data) {
		return r.stop
	}
	return nil
}

// fill makes count more than 56.
func (r *bitReader) fill() {
	for ; r.count <= 56; r.next, r.count = r.next+1, r.count+8 {
		if r.next >= len(r.data) && r.stop == nil {
			if r.data, r.stop = r.in.Peek(r.next + 1); r.next > maxBlockBytes {
				r.stop = errBadBlock
			}
		}
		if r.next < len(r.data) {
			r.window |= uint64(r.data[r.next]) << (56 - r.count)
		}
	}
}

// read returns up to 56 bits.
func (r *bitReader) read(size int) uint64 {
	if r.count < size {
		r.fill()
	}
	value := r.window >> (64 - size)
	r.window, r.count = r.window<<size, r.count-size
	return value
}

const (
	maxCodeBits   = 20
	quickCodeBits = 10
	maxSymbols    = 258
)

// huffman decodes a canonical Huffman code.
type huffman struct {
	quick   [1 << quickCodeBits]uint16 // symbol<<5 | length, or 0 for a longer code
	limit   [maxCodeBits + 1]int       // by length: the first code that is longer
	offset  [maxCodeBits + 1]int       // by length: from a code to its place in symbols
	symbols [maxSymbols]uint16         // in the order of their codes
}

// readLengths builds the code from its lengths, which come as differences.
func (h *huffman) readLengths(r *bitReader, symbols int) (valid bool) {
	var lengths [maxSymbols]int
	length := int(r.read(5))
	for symbol := range symbols {
		for length >= 1 && length <= maxCodeBits && r.read(1) == 1 {
			length += 1 - 2*int(r.read(1))
		}
		if length < 1 || length > maxCodeBits {
			return false
		}
		lengths[symbol] = length
	}
	clear(h.quick[:])
	code, place := 0, 0
	for length := 1; length <= maxCodeBits; length, code = length+1, code*2 {
		h.offset[length] = place - code
		for symbol := range symbols {
			if lengths[symbol] != length {
				continue
			}
			if code >= 1<<length {
				return false
			}
			if spare := quickCodeBits - length; spare >= 0 {
				for i := range 1 << spare {
					h.quick[code<<spare+i] = uint16(symbol<<5 | length)
				}
			}
			h.symbols[place] = uint16(symbol)
			code, place = code+1, place+1
		}
		h.limit[length] = code
	}
	return true
}

// decode returns the next symbol, or -1.
func (h *huffman) decode(r *bitReader) int {
	if r.count < maxCodeBits {
		r.fill()
	}
	if entry := int(h.quick[r.window>>(64-quickCodeBits)]); entry != 0 {
		r.window, r.count = r.window<<(entry&31), r.count-entry&31
		return entry >> 5
	}
	for length := quickCodeBits + 1; length <= maxCodeBits; length++ {
		if int(r.window>>(64-length)) < h.limit[length] {
			return int(h.symbols[int(r.read(length))+h.offset[length]])
		}
	}
	return -1
}
