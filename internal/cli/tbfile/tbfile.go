// Package tbfile converts between files and a stream of typed bytes, for the
// dumptb and loadtb commands.
package tbfile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/fsys"
)

// Dump writes the records of the text files and SequenceFiles that pattern
// reaches, in the order of their paths.
func Dump(ctx context.Context, fs fsys.FS, pattern fsys.Path, w io.Writer, maxRecord int) error {
	c := input.Config{Format: input.Auto, Paths: []fsys.Path{pattern}, MinSplit: math.MaxInt64 / 2, MaxRecord: maxRecord}
	splits, err := input.Splits(ctx, fs, c)
	if err != nil {
		return err
	}
	slices.SortFunc(splits, func(a, b input.Split) int { return cmp.Compare(a.Order, b.Order) })
	out := protocol.NewWriter(w, protocol.Config{Kind: protocol.TypedBytes})
	for _, split := range splits {
		in, err := input.Open(ctx, fs, c, split, unobserved{})
		if err != nil {
			return err
		}
		if err := cmp.Or(copyRecords(out, in), in.Close()); err != nil {
			return err
		}
	}
	return out.Flush()
}

// Load stores the records in r as a new SequenceFile, which appears whole or not at all.
func Load(ctx context.Context, fs fsys.FS, path fsys.Path, r io.Reader, maxRecord int) error {
	if exists, err := fsys.Exists(ctx, fs, path); exists || err != nil {
		return cmp.Or(err, fmt.Errorf("%s already exists", path))
	}
	if err := fs.MkdirAll(ctx, path.Dir()); err != nil {
		return err
	}
	c := output.Config{Format: output.SequenceFile, Codec: codec.Deflate}
	c.KeyType, c.ValueType = protocol.TypedBytes.Types()
	return fsys.Replace(ctx, fs, path, func(file io.Writer) error {
		out, err := output.New(c, 0, func(string) (io.WriteCloser, error) { return leftOpen{file}, nil })
		if err != nil {
			return err
		}
		if err := copyRecords(out, protocol.NewReader(r, protocol.Config{Kind: protocol.TypedBytes}, maxRecord)); err != nil {
			return err
		}
		return out.Close()
	})
}

func copyRecords(out writable.Writer, in writable.Reader) error {
	for {
		key, value, err := in.Next()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = out.Write(key, value)
		}
		if err != nil {
			return err
		}
	}
}

type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }

type unobserved struct{}

func (unobserved) Read(int64)   {}
func (unobserved) SkippedLine() {}
func (unobserved) Warn(string)  {}
