package avro

import (
	"encoding/binary"
	"errors"
	"math"
)

// maxDepth bounds the nesting of a type that contains itself.
const maxDepth = 10000

var (
	errShortRecord = errors.New("a record does not fit its schema or its block")
	errTooDeep     = errors.New("a record is nested too deeply")
	errTooLong     = errors.New("a record is too long") // Rows puts it in words for the user.
)

// decoder reads the values of one block. It keeps its first error, and from then on gives zeros.
type decoder struct {
	data []byte
	err  error

	// Nulls and empty records take no stored bytes, so the block's size does not bound a record's.
	// budget does: each step into a record, an array or a map uses some.
	budget    int
	maxRecord int // the most bytes in a line
	depth     int
}

func (d *decoder) fail(err error) {
	if d.data = nil; d.err == nil {
		d.err = err
	}
}

func (d *decoder) long() int64 {
	n, used := binary.Varint(d.data)
	if used <= 0 {
		d.fail(errShortRecord)
		return 0
	}
	d.data = d.data[used:]
	return n
}

// fixed returns size bytes, or nil if it fails.
func (d *decoder) fixed(size int64) []byte {
	if size < 0 || size > int64(len(d.data)) {
		d.fail(errShortRecord)
		return nil
	}
	value := d.data[:size]
	d.data = d.data[size:]
	return value
}

func (d *decoder) bytes() []byte { return d.fixed(d.long()) }

func (d *decoder) boolean() bool {
	value := d.fixed(1)
	return len(value) == 1 && value[0] != 0
}

// float reads a value of floatKind or doubleKind, and gives its size in bits too.
func (d *decoder) float(k kind) (f float64, bitSize int) {
	if k == floatKind {
		if value := d.fixed(4); value != nil {
			f = float64(math.Float32frombits(binary.LittleEndian.Uint32(value)))
		}
		return f, 32
	}
	if value := d.fixed(8); value != nil {
		f = math.Float64frombits(binary.LittleEndian.Uint64(value))
	}
	return f, 64
}

// choice reads which of an enum's symbols or a union's branches is meant.
func (d *decoder) choice(count int) (i int, ok bool) {
	n := d.long()
	if n < 0 || n >= int64(count) {
		d.fail(errShortRecord)
	}
	return int(n), d.err == nil
}

// enter goes into a record, an array or a map, and reports whether the walk may go on. If so, leave
// must follow.
func (d *decoder) enter() bool {
	if d.depth == maxDepth {
		d.fail(errTooDeep)
	}
	d.depth++
	return d.spend(1)
}

func (d *decoder) leave() { d.depth-- }

func (d *decoder) spend(steps int64) bool {
	if steps < 0 || steps > int64(d.budget) {
		d.fail(errTooLong)
	}
	d.budget -= int(steps)
	return d.err == nil
}

// itemCount reads the size of the next batch of an array's or a map's items. 0 ends them.
func (d *decoder) itemCount() int {
	count := d.long()
	if count < 0 { // A size in bytes follows.
		count = -count
		d.long()
	}
	if !d.spend(count) {
		return 0
	}
	return int(count)
}

// items yields the number of each item of an array or a map. The loop's body reads the item.
func (d *decoder) items(yield func(int) bool) {
	for i, count := 0, d.itemCount(); count > 0; count = d.itemCount() {
		for end := i + count; i < end; i++ {
			if d.err != nil || !yield(i) {
				return
			}
		}
	}
}

// skip passes over a value.
func (d *decoder) skip(s *schema) {
	switch s.kind {
	case nullKind:
	case booleanKind:
		d.boolean()
	case intKind, longKind, enumKind:
		d.long()
	case floatKind, doubleKind:
		d.float(s.kind)
	case bytesKind, stringKind:
		d.bytes()
	case fixedKind:
		d.fixed(int64(s.size))
	case unionKind:
		if i, ok := d.choice(len(s.children)); ok {
			d.skip(s.children[i])
		}
	default:
		d.skipNested(s)
	}
}

func (d *decoder) skipNested(s *schema) {
	if !d.enter() {
		return
	}
	defer d.leave()
	if s.kind == recordKind {
		for _, field := range s.children {
			d.skip(field)
		}
		return
	}
	for range d.items {
		if s.kind == mapKind {
			d.bytes()
		}
		d.skip(s.children[0])
	}
}
