package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"

	"github.com/gostream/gostream/internal/format/lines"
)

// referee holds outputs to the first that it saw: the same lines, with their keys in the same
// order. The order of one key's values is free, as each peer has its own.
type referee struct {
	first string
	want  digest
}

type digest struct {
	lines    int64
	content  uint64 // a sum over the lines
	order    uint32 // of the keys in sequence
	unsorted bool   // in some file a key's bytes sort before those of the one above it
}

func (r *referee) check(dir string, j job, name string) error {
	parts, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	keyFields := 1
	if j.secondarySort {
		keyFields = 2
	}
	var got digest
	for _, part := range parts {
		if strings.HasPrefix(part.Name(), "part-") {
			if err := got.add(filepath.Join(dir, part.Name()), keyFields); err != nil {
				return err
			}
		}
	}
	if j.reducers > 1 { // there is no one order, but each part must still be sorted
		got.order = 0
	}
	if r.first == "" {
		r.first, r.want = name, got
	}
	switch {
	case got.lines == 0:
		return fmt.Errorf("%s: %s wrote nothing", j.name, name)
	case got != r.want:
		return fmt.Errorf("%s: the outputs differ: %s has %+v, %s has %+v", j.name, r.first, r.want, name, got)
	}
	return nil
}

// checkSorted holds an output to its own input, where there may be no peer to compare with.
func checkSorted(input, output string) error {
	var in, out digest
	if err := cmp.Or(in.add(input, 1), out.add(output, 1)); err != nil {
		return err
	}
	if out.unsorted || out.lines != in.lines || out.content != in.content {
		return fmt.Errorf("the output is not the sorted input: it has %+v, the input %+v", out, in)
	}
	return nil
}

func (d *digest) add(path string, keyFields int) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	scanner, hash, tab := bufio.NewScanner(f), fnv.New64a(), []byte{'\t'}
	scanner.Buffer(make([]byte, 64<<10), 4<<20)
	var previous []byte
	for scanner.Scan() {
		hash.Reset()
		hash.Write(scanner.Bytes())
		d.lines, d.content = d.lines+1, d.content+hash.Sum64()
		key, _ := lines.Cut(scanner.Bytes(), tab, keyFields)
		d.order = crc32.Update(d.order+1, crc32.IEEETable, key)
		d.unsorted = d.unsorted || bytes.Compare(previous, key) > 0
		previous = append(previous[:0], key...)
	}
	return scanner.Err()
}
