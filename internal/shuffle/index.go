package shuffle

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"sort"

	"github.com/gostream/gostream/internal/extsort"
)

// index ends a file of map output, and divides the frames before it into stretches:
//
//	index = uint8 version, uint32 number of entries, the entries, their keys, uint32 CRC-32 of all that
//	entry = uint64 offset in the file after its stretch, uint32 offset in the keys after its key
//
// Numbers are big-endian. In a partitioned shuffle, stretch i is partition i and has no key.
// In a Sampled shuffle the file is one sorted sequence, and a stretch's key is its last one, cut to maxIndexKey bytes.
// Such a file serves any number of reducers. With the stretches
//
//	bytes   0-100   100-200   200-300   300-400
//	key     "f"     "m"       "r"       "z"
//
// the keys from "g" until "p" lie in bytes 100 to 300.
type index []byte

const (
	indexVersion    = 1
	indexHeader     = 5
	indexEntryBytes = 12
	maxIndexKey     = 1 << 10
)

// indexWriter builds an index.
type indexWriter struct{ entries, keys []byte }

// add ends a stretch.
func (w *indexWriter) add(end int64, lastKey []byte) {
	w.keys = append(w.keys, lastKey[:min(len(lastKey), maxIndexKey)]...)
	w.entries = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(w.entries, uint64(end)), uint32(len(w.keys)))
}

func (w *indexWriter) finish() index {
	x := binary.BigEndian.AppendUint32([]byte{indexVersion}, uint32(len(w.entries)/indexEntryBytes))
	x = append(append(x, w.entries...), w.keys...)
	return binary.BigEndian.AppendUint32(x, crc32.ChecksumIEEE(x))
}

// check must pass before the other methods are used on an index that was read from a file.
func (x index) check() error {
	end := len(x) - crc32.Size
	if end < indexHeader || crc32.ChecksumIEEE(x[:end]) != binary.BigEndian.Uint32(x[end:]) || x[0] != indexVersion {
		return fmt.Errorf("%w: the index has a wrong checksum or version", extsort.ErrDamaged)
	}
	return nil
}

func (x index) stretches() int { return int(binary.BigEndian.Uint32(x[1:])) }

// start returns where stretch i and its key start, which is where those before them end.
func (x index) start(i int) (inFile int64, inKeys uint32) {
	if i == 0 {
		return 0, 0
	}
	entry := x[indexHeader+(i-1)*indexEntryBytes:]
	return int64(binary.BigEndian.Uint64(entry)), binary.BigEndian.Uint32(entry[8:])
}

// firstAtOrAfter returns the first stretch whose key is not less than key, or else the last stretch.
func (x index) firstAtOrAfter(key []byte) int {
	keys := x[indexHeader+x.stretches()*indexEntryBytes:]
	return sort.Search(x.stretches()-1, func(i int) bool {
		_, from := x.start(i)
		_, to := x.start(i + 1)
		return string(keys[from:to]) >= string(key)
	})
}

// locate returns the bytes of the file that hold a share.
func (x index) locate(share Share, sampled bool) Extent {
	first, last := share.Part, share.Part
	if sampled {
		// Only From is cut as the index's keys are. That way a long key can widen the range, but never narrow it.
		first, last = x.firstAtOrAfter(share.Keys.From[:min(len(share.Keys.From), maxIndexKey)]), x.stretches()-1
		if share.Keys.Bounded {
			last = x.firstAtOrAfter(share.Keys.Until)
		}
	}
	offset, _ := x.start(first)
	end, _ := x.start(last + 1)
	return Extent{offset, end - offset}
}

// lengths returns the length of each stretch.
func (x index) lengths() []int64 {
	lengths := make([]int64, x.stretches())
	for i := range lengths {
		lengths[i] = x.locate(Share{Part: i}, false).Length
	}
	return lengths
}
