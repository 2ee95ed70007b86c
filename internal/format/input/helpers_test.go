package input

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/local"
)

type notes struct {
	bytes    int64
	skipped  int
	warnings []string
}

func (n *notes) Read(bytes int64)    { n.bytes += bytes }
func (n *notes) SkippedLine()        { n.skipped++ }
func (n *notes) Warn(message string) { n.warnings = append(n.warnings, message) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

// save writes a file, compressed as its name says. Each part becomes a stream of its own.
func save(t *testing.T, dir, name string, parts ...string) fsys.Path {
	t.Helper()
	var data bytes.Buffer
	for _, part := range parts {
		w := codec.ForName(name).NewWriter(&data)
		_, err := io.WriteString(w, part)
		must(t, cmp.Or(err, w.Close()))
	}
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, data.Bytes(), 0o600))
	return fsys.Local(path)
}

func disk(blockSize int) fsys.FS { return local.FS{BlockSize: int64(blockSize)} }

func inInputOrder(t *testing.T, fs fsys.FS, c Config) []Split {
	t.Helper()
	splits, err := Splits(t.Context(), fs, c)
	must(t, err)
	slices.SortFunc(splits, func(a, b Split) int { return a.Order - b.Order })
	return splits
}

// readSplits returns each record as key=value.
func readSplits(t *testing.T, c Config, o Observer, splits ...Split) (records []string, err error) {
	for _, split := range splits {
		r, err := Open(t.Context(), disk(0), c, split, o)
		if err != nil {
			return nil, err
		}
		key, value, err := r.Next()
		for ; err == nil; key, value, err = r.Next() {
			records = append(records, fmt.Sprintf("%s=%s", key.AppendText(nil), value.AppendText(nil)))
		}
		if err == io.EOF {
			err = nil
		}
		if err := cmp.Or(err, r.Close()); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func readAll(t *testing.T, c Config, blockSize int) ([]string, *notes) {
	t.Helper()
	splits, n := inInputOrder(t, disk(blockSize), c), &notes{}
	records, err := readSplits(t, c, n, splits...)
	must(t, err)
	var length int64
	for _, split := range splits {
		length += split.Length()
	}
	if n.bytes != length {
		t.Errorf("progress adds up to %d of %d bytes", n.bytes, length)
	}
	return records, n
}

// readText joins the splits' texts, and checks that LocalRange points to the same bytes.
func readText(t *testing.T, c Config, splits ...Split) (all string, inPlace int) {
	t.Helper()
	for _, split := range splits {
		for _, p := range split.Pieces {
			text, err := OpenText(t.Context(), disk(0), c, p, &notes{})
			must(t, err)
			f, offset, length, ok := text.LocalRange()
			read, err := io.ReadAll(text)
			must(t, err)
			if ok {
				inPlace++
				direct, err := io.ReadAll(io.NewSectionReader(f, offset, length))
				if err != nil || !bytes.Equal(direct, read) || length != int64(len(read)) {
					t.Fatalf("%+v: the local range holds %.80q (%v), the text %.80q", p, direct, err, read)
				}
			}
			must(t, text.Close())
			all += string(read)
		}
	}
	return all, inPlace
}
