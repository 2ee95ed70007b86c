package input

import (
	"math"
	"slices"

	"github.com/gostream/gostream/internal/format/codec"
)

const (
	largestLocalPiece   = 64 << 20
	largestClusterPiece = 128 << 20
	// smallestLatePiece is the size below which the last pieces of a large input are not halved again.
	smallestLatePiece = 2 << 20
	// A cluster of unknown size gets at least clusterPieces, unless they would be below smallestClusterPiece.
	clusterPieces        = 16
	smallestClusterPiece = 1 << 20
	// mostPieces keeps the numbers of a huge input's parts to five digits, by making the pieces larger.
	mostPieces = 90_000

	// packedWeight is how many bytes of text a compressed byte is taken to hold.
	packedWeight = 4
)

// cutsIn returns the offsets, above 0 and below total, at which to cut so many bytes.
//
// Nothing is known of the mapper's speed. Few pieces start few processes, but leave slots idle while the last
// one ends. So the pieces shrink: each round gives every slot a piece, and covers half of what is left.
// 40 MB on 2 slots become pieces of 10 10, 5 5, 2.5 2.5 and 2.5 2.5 MB.
func (c *Cat) cutsIn(total int64) []int64 {
	largest := max(largestLocalPiece, total/mostPieces)
	switch {
	case c.Maps > 0:
		return evenCuts(0, total, c.Maps)
	case c.Slots == 0:
		size := max(min(total/clusterPieces, largestClusterPiece), smallestClusterPiece, total/mostPieces)
		return evenCuts(0, total, int((total+size-1)/size))
	case c.Slots == 1:
		return evenCuts(0, total, int((total+largest-1)/largest))
	}
	slots := int64(c.Slots)
	lastRound := min(total/4+1, slots*smallestLatePiece*2)
	var cuts []int64
	start := int64(0)
	for total-start > lastRound {
		end := start + min((total-start+1)/2, slots*largest)
		cuts = append(cuts, evenCuts(start, end, c.Slots)...)
		cuts, start = append(cuts, end), end
	}
	return append(cuts, evenCuts(start, total, c.Slots)...)
}

// evenCuts returns the offsets between start and end that divide the bytes into count parts, or into single bytes.
func evenCuts(start, end int64, count int) []int64 {
	parts := min(int64(count), end-start)
	var cuts []int64
	for i := int64(1); i < parts; i++ {
		cuts = append(cuts, start+int64(math.Round(float64(end-start)*float64(i)/float64(parts))))
	}
	return cuts
}

// looksPacked goes by the name alone, because small files are not opened before a mapper needs them.
func (f *catFile) looksPacked() bool {
	return f.form != storedText && codec.TrimSuffix(f.Path.Base()) != f.Path.Base()
}

// weight estimates the bytes of a file's text.
func (f *catFile) weight() int64 {
	switch {
	case f.form == decodedText:
		return f.textLength
	case f.looksPacked():
		return f.Size * packedWeight
	}
	return f.Size
}

// placeCuts lays the files end to end, and notes in each the cuts that fall to it.
// A cut that is near the edge of a file moves there, so that most small files stay whole and unopened.
func (p *catPlanner) placeCuts(files []*catFile) {
	for _, f := range files {
		p.total += f.weight()
	}
	cuts := append(p.cutsIn(p.total), p.total)
	var start, previous int64
	for _, f := range files {
		f.before = start
		for end := start + f.weight(); cuts[0] < end; previous, cuts = cuts[0], cuts[1:] {
			reach := min(cuts[0]-previous, cuts[1]-cuts[0]) / 16
			if f.looksPacked() { // it is dear to cut
				reach *= 4
			}
			switch inside := cuts[0] - start; {
			case inside <= reach:
				f.startsSplit = true
			case end-cuts[0] <= reach:
				f.endsSplit = true
			default:
				f.wanted = append(f.wanted, float64(inside)/float64(f.weight()))
			}
		}
		start += f.weight()
	}
}

// wantedCuts returns the offsets at which to cut a file that has length bytes to be cut.
func (f *catFile) wantedCuts(length int64) []int64 {
	var cuts []int64
	for _, share := range f.wanted {
		cuts = append(cuts, max(int64(math.Round(share*float64(length))), 1))
	}
	return slices.Compact(cuts)
}

// moveCutsToEdges serves a file that stays whole.
func (f *catFile) moveCutsToEdges() {
	for _, share := range f.wanted {
		f.startsSplit, f.endsSplit = f.startsSplit || share < 0.5, f.endsSplit || share >= 0.5
	}
}

// isWorthStreaming reports whether a compressed file should be decompressed once and mapped on all slots.
// The other way is a mapper with a decoder of its own, which is faster wherever there are enough files.
func (p *catPlanner) isWorthStreaming(f *catFile) bool {
	if p.Stable {
		return p.streamsPacked
	}
	// slotsPerDecoder is how many script mappers one decoder is taken to keep busy.
	const slotsPerDecoder = 16
	weight, slots := float64(f.weight()), float64(p.Slots)
	total, left := float64(p.total), float64(p.total-f.before)
	mostSlotsWouldIdle := weight >= 2*total/slots && weight >= total/slotsPerDecoder
	wouldEndAlone := weight > 1.25*left/slots && weight >= total/4
	return mostSlotsWouldIdle || wouldEndAlone
}
