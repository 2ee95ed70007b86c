// Package output writes a task's records in one of Hadoop's output formats.
package output

import (
	"cmp"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/writable"
)

// Format is an output format.
type Format uint8

// The output formats.
const (
	Text                 Format = iota
	SequenceFile                // the records as they are
	SequenceFileAsBinary        // bytes records, taken to be serialized already
	Null                        // no files
	ByKey                       // each value in KEY/part-N
	BySuffix                    // a line that ends in #A in part-N-A, without the mark
)

// Config describes a job's output files.
type Config struct {
	Format    Format
	Name      string // if set, replaces part-NNNNN
	Separator string // between key and value in text
	BareKeys  bool   // no separator before an empty value
	Lazy      bool   // no file without a record
	Codec     codec.Codec

	// A SequenceFile takes its classes from its first record; one without records
	// has these.
	KeyType, ValueType writable.Type
	// KeyClass and ValueClass, if set, name the classes of SequenceFileAsBinary.
	KeyClass, ValueClass string
	Blocks               bool // a compressed SequenceFile has blocks, not packed values
	BlockSize            int  // 0: Hadoop's default

	// SpoolDir is where ByKey and BySuffix keep records until Close. The task
	// runner sets it.
	SpoolDir string
	// Reserve, if set, is asked for the memory to compress one more block at a time. The task runner sets it.
	Reserve func(bytes int64) bool `json:"-"`
}

// Writer writes one task's records. It ends with Close or with Abort.
type Writer interface {
	writable.Writer
	// Close completes the files.
	Close() error
	// Abort lets go of the files, which are incomplete. It may follow Close.
	Abort()
}

// LineWriter is also met by the Writer of the Text format.
type LineWriter interface {
	// WriteLines passes on finished lines. A long one may come in several calls.
	WriteLines(block []byte) error
}

type createFunc = func(name string) (io.WriteCloser, error)

// New returns the Writer of task number part. It makes its files with create,
// and has at most one of them open.
func New(c Config, part int, create func(name string) (io.WriteCloser, error)) (Writer, error) {
	name := cmp.Or(c.Name, fmt.Sprintf("part-%05d", part))
	switch c.Format {
	case Null:
		return nullWriter{}, nil
	case ByKey:
		return &keyWriter{fanOut: newFanOut(c, create), name: name}, nil
	case BySuffix:
		return &suffixWriter{fanOut: newFanOut(c, create), name: name}, nil
	case Text:
		w := &textWriter{config: c, file: partFile{name: name + c.Codec.Suffix(), create: create}}
		if c.Lazy {
			return w, nil
		}
		return w, w.open()
	default:
		return &sequenceWriter{config: c, file: partFile{name: name, create: create}}, nil
	}
}

// partFile is a file that may not have been made yet.
type partFile struct {
	name   string
	create createFunc
	out    io.WriteCloser
}

func (f *partFile) open() error {
	out, err := f.create(f.name)
	if err == nil {
		f.out = out
	}
	return err
}

// close closes the file, and returns the earlier error, if any, before its own.
func (f *partFile) close(earlier error) error {
	if f.out == nil {
		return earlier
	}
	err := f.out.Close()
	if f.out = nil; earlier != nil {
		return earlier
	}
	return err
}

func (f *partFile) abort() {
	_ = f.close(nil) // the attempt has failed already
}

type nullWriter struct{}

func (nullWriter) Write(_, _ writable.Value) error { return nil }
func (nullWriter) Close() error                    { return nil }
func (nullWriter) Abort()                          {}
