package extsort

import (
	"encoding/binary"
	"math/bits"
)

// A record is a header, the key and the value, in buffers and blocks alike. Numbers are little-endian.
//
//	short header = uint32 size<<16 | keyLen<<1
//	long header  = uint32 count<<1 | 1, uint32 keyLen, uint32 size
//
// size is the length of key and value together. A long header stands for count equal records.
const (
	shortHeader  = 4
	longHeader   = 12
	maxShortSize = 1<<15 - 1
	maxCount     = 1<<31 - 1

	// MaxRecord is the greatest size of a key and its value.
	MaxRecord = 1<<31 - 1<<20

	// slack is the readable room after the last record of an arena or a block,
	// which lets a key be loaded in whole words.
	slack = 16
)

var le = binary.LittleEndian

// parseRecord decodes the header at the start of b. The key starts at b[header].
func parseRecord(b []byte) (header, keyLen, size, count uint32) {
	word := le.Uint32(b)
	if word&1 == 0 {
		return shortHeader, word & 0xffff >> 1, word >> 16, 1
	}
	return longHeader, le.Uint32(b[4:]), le.Uint32(b[8:]), word >> 1
}

func putLongHeader(b []byte, keyLen, size, count uint32) {
	le.PutUint32(b, count<<1|1)
	le.PutUint32(b[4:], keyLen)
	le.PutUint32(b[8:], size)
}

// addCount raises the count of the long header at the start of b.
func addCount(b []byte, n uint32) { le.PutUint32(b, le.Uint32(b)+n<<1) }

// keyAt returns the key of the record at the start of b.
func keyAt(b []byte) []byte {
	header, keyLen, _, _ := parseRecord(b)
	return b[header : header+keyLen]
}

// EachRecord shows visit the records of a Framed chunk, until it returns an error.
func EachRecord(chunk []byte, visit func(key, value []byte) error) error {
	for len(chunk) > 0 {
		key, value, count, rest := nextRecord(chunk)
		for range count {
			if err := visit(key, value); err != nil {
				return err
			}
		}
		chunk = rest
	}
	return nil
}

// nextRecord takes the first record off a chunk. It occurs count times in a row.
func nextRecord(chunk []byte) (key, value []byte, count int, rest []byte) {
	header, keyLen, size, n := parseRecord(chunk)
	body := chunk[header : header+size : header+size]
	return body[:keyLen:keyLen], body[keyLen:], int(n), chunk[header+size:]
}

// commonPrefix returns how many leading bytes a and b share, given that they share the first from.
// Both must be followed by slack.
func commonPrefix(a, b []byte, from int) int {
	n := min(len(a), len(b))
	for ; from < n; from += 8 {
		if diff := le.Uint64(a[from:from+8]) ^ le.Uint64(b[from:from+8]); diff != 0 {
			return min(n, from+bits.TrailingZeros64(diff)/8)
		}
	}
	return n
}

// leadingBytes returns the first n bytes of key[from:], n < 8, at the top of a word whose other bits are zero.
// The key must be followed by slack.
func leadingBytes(key []byte, from, n int) uint64 {
	return binary.BigEndian.Uint64(key[from:from+8]) &^ (^uint64(0) >> (uint(n) * 8 & 63))
}
