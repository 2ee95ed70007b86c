package extsort

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// checking turns on checks of the memory that neither the compiler nor the race detector watches:
// arenas and runs lie outside the Go heap, and the hot loops reach into them through unsafe pointers.
// It is true in the tests of every package. A check that fails panics.
var checking = testing.Testing()

// withGuardPage returns the size of the mapping for n bytes. When checking, one page follows that cannot be touched.
func withGuardPage(n int) int {
	if !checking {
		return n
	}
	page := os.Getpagesize()
	return (n+page-1)/page*page + page
}

func protectGuardPage(mapping []byte) {
	if err := unix.Mprotect(mapping[len(mapping)-os.Getpagesize():], unix.PROT_NONE); err != nil {
		panic(err)
	}
}

// poison overwrites memory that is given up, so that whoever still uses it gets a wrong result at once.
func poison(memory []byte) {
	for done := copy(memory, "\xdb"); done < len(memory); {
		done += copy(memory[done:], memory[:done])
	}
}

// checkLayout checks that the parts of the arena do not overlap, and that all that points to a record finds a whole one.
func (b *Buffer) checkLayout() {
	if b.free() < 0 {
		panic(fmt.Sprintf("extsort: %d bytes of records and %d entries overlap in an arena of %d", b.used, b.entries, len(b.arena)))
	}
	var tableStart, tableEnd int
	if table := b.repeats.slots; table != nil {
		tableStart = int(uintptr(unsafe.Pointer(&table[0])) - uintptr(unsafe.Pointer(&b.arena[0])))
		tableEnd = tableStart + len(table)*repeatSlotBytes
	}
	// recordAt returns the sizes of the header and of the whole, and the count.
	recordAt := func(at uint32) (uint32, int, uint32) {
		header, keyLen, size, count := parseRecord(b.arena[at:])
		end := int(at) + int(header+size)
		if keyLen > size || count == 0 || end > b.used || tableEnd > b.used || int(at) < tableEnd && end > tableStart {
			panic(fmt.Sprintf("extsort: no whole record lies at %d of the arena", at))
		}
		return header, int(header + size), count
	}
	recordBytes, records := 0, int64(0)
	for _, e := range b.slots[len(b.slots)-b.entries:] {
		_, size, count := recordAt(e.at)
		recordBytes, records = recordBytes+size, records+int64(count)
	}
	if recordBytes != b.recordBytes || records != b.records {
		panic(fmt.Sprintf("extsort: the arena holds %d records in %d bytes, not %d in %d", records, recordBytes, b.records, b.recordBytes))
	}
	for _, slot := range b.repeats.slots {
		if slot.hash == 0 {
			continue
		}
		if header, _, _ := recordAt(slot.at); header != longHeader || slot.at == 0 {
			panic(fmt.Sprintf("extsort: the repeat table points to the record at %d, which cannot be counted", slot.at))
		}
	}
}

// checkOrder checks that the entries are in order of their keys, and for equal keys in order of arrival.
func (s Sorted) checkOrder() {
	for i := 1; i < len(s.entries); i++ {
		a, b := s.entries[i-1], s.entries[i]
		order := bytes.Compare(keyAt(s.arena[a.at:]), keyAt(s.arena[b.at:]))
		if a.part != b.part || order > 0 || order == 0 && a.at >= b.at {
			panic(fmt.Sprintf("extsort: the records at %d and %d of the arena are out of order", a.at, b.at))
		}
	}
}
