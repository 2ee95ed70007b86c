package codec

// An encoder makes a bzip2 block in steps, which decode undoes from the last:
// it shortens runs (four equal bytes, then a count of more), perhaps randomizes,
// applies the Burrows-Wheeler transform, replaces each byte by its place in a
// move-to-front list, counts the runs of place 0, and codes the result with one
// of several Huffman codes for each 50 symbols.

import (
	"hash/crc32"
	"math/bits"
)

const (
	maxBlockSize = 900000
	groupSize    = 50
	maxCodes     = 6
)

type bzip2Block struct {
	codes     [maxCodes]huffman
	selectors []byte   // the code of each group
	links     []uint32 // a transformed byte, and above it the place of the next

	shortened []byte // the block, with its runs still short
	expansion
	scratch [16 << 10]byte
}

// expansion is how far a block has been read.
type expansion struct {
	rest    []byte // of shortened
	last    byte
	equal   int // how many bytes in a row were last
	repeats int // of last, still to come
}

func (b *bzip2Block) empty() bool { return len(b.rest) == 0 && b.repeats == 0 }
func (b *bzip2Block) drop()       { b.expansion = expansion{} }

// decode reads what follows a block's CRC, and checks it against that.
func (b *bzip2Block) decode(r *bitReader, crc uint32) (valid bool) {
	randomized, origin := r.read(1) == 1, int(r.read(24))
	var alphabet [256]byte
	used := readAlphabet(r, alphabet[:0])
	if len(used) == 0 || !b.readCodes(r, len(used)+2) || !b.readSymbols(r, used) || origin >= len(b.links) {
		return false
	}
	b.invertTransform(origin)
	if randomized {
		derandomize(b.shortened)
	}
	// The CRC is the usual one with its bits in the other order.
	var sum uint32
	for b.expansion = (expansion{rest: b.shortened}); !b.empty(); {
		piece := b.scratch[:b.expand(b.scratch[:])]
		for i, c := range piece {
			piece[i] = bits.Reverse8(c)
		}
		sum = crc32.Update(sum, crc32.IEEETable, piece)
	}
	b.expansion = expansion{rest: b.shortened}
	return bits.Reverse32(sum) == crc
}

// readAlphabet appends the byte values that the block uses.
func readAlphabet(r *bitReader, used []byte) []byte {
	rows := r.read(16)
	for row := range 16 {
		if rows&(0x8000>>row) == 0 {
			continue
		}
		for column := range 16 {
			if r.read(1) == 1 {
				used = append(used, byte(16*row+column))
			}
		}
	}
	return used
}

func (b *bzip2Block) readCodes(r *bitReader, symbols int) (valid bool) {
	codes, groups := int(r.read(3)), int(r.read(15))
	if codes < 2 || codes > maxCodes {
		return false
	}
	recent := [maxCodes]byte{0, 1, 2, 3, 4, 5}
	b.selectors = b.selectors[:0]
	for range groups {
		place := 0
		for r.read(1) == 1 {
			if place++; place == codes {
				return false
			}
		}
		b.selectors = append(b.selectors, moveToFront(recent[:], place))
	}
	for i := range codes {
		if !b.codes[i].readLengths(r, symbols) {
			return false
		}
	}
	return true
}

func moveToFront(list []byte, place int) byte {
	value := list[place]
	copy(list[1:], list[:place])
	list[0] = value
	return value
}

// readSymbols fills links with the transformed bytes. Symbols 0 and 1 are the
// digits 1 and 2 of a run's length in base two, and the last symbol ends the block.
func (b *bzip2Block) readSymbols(r *bitReader, recent []byte) (valid bool) {
	links, run, weight := b.links[:0], 0, 1
	for _, selector := range b.selectors {
		for range groupSize {
			symbol := b.codes[selector].decode(r)
			if symbol < 0 || len(links)+run > maxBlockSize {
				return false
			}
			if symbol < 2 {
				run, weight = run+weight<<symbol, 2*weight
				continue
			}
			for weight = 1; run > 0; run-- {
				links = append(links, uint32(recent[0]))
			}
			if symbol > len(recent) {
				b.links = links
				return true
			}
			links = append(links, uint32(moveToFront(recent, symbol-1)))
		}
	}
	return false
}

func (b *bzip2Block) invertTransform(origin int) {
	var starts [256]uint32
	links, total := b.links, uint32(0)
	for _, link := range links {
		starts[byte(link)]++
	}
	for value, count := range starts {
		starts[value], total = total, total+count
	}
	for i, link := range links {
		links[starts[byte(link)]] |= uint32(i) << 8
		starts[byte(link)]++
	}
	b.shortened = resize(b.shortened, len(links))
	link := links[origin]
	for i := range b.shortened {
		link = links[link>>8]
		b.shortened[i] = byte(link)
	}
}

// expand writes the block's next bytes to p.
func (b *bzip2Block) expand(p []byte) (n int) {
	rest, last, equal, repeats := b.rest, b.last, b.equal, b.repeats
	for n < len(p) && (repeats > 0 || len(rest) > 0) {
		switch {
		case repeats > 0:
			repeats--
		case equal == 4:
			repeats, equal, rest = int(rest[0]), 0, rest[1:]
			continue
		case rest[0] == last:
			equal, rest = equal+1, rest[1:]
		default:
			last, equal, rest = rest[0], 1, rest[1:]
		}
		p[n] = last
		n++
	}
	b.expansion = expansion{rest, last, equal, repeats}
	return n
}
