package input

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/gostream/gostream/internal/format/seqfile"
	"github.com/gostream/gostream/internal/format/writable"
)

// isSequenceFile asks for a version after the magic, so that text may start with "SEQUENCE".
func isSequenceFile(head []byte) bool {
	rest, found := bytes.CutPrefix(head, []byte(seqfile.Magic))
	return found && len(rest) > 0 && rest[0] < '\t'
}

func startsAsSequenceFile(f pieceFile) (bool, error) {
	if err := f.seek(0); err != nil {
		return false, err
	}
	head, err := io.ReadAll(io.LimitReader(&f, int64(len(seqfile.Magic))+1))
	return isSequenceFile(head), f.fail(cmp.Or(err, f.closeStream()))
}

// autoFormat reads a file as a SequenceFile or as text, by its first bytes.
type autoFormat struct{ textFormat }

func (autoFormat) traits() traits { return traits{takesDelimiter: true} }

func (a autoFormat) open(f pieceFile, c Config) (Reader, error) {
	isSequence, err := startsAsSequenceFile(f)
	switch {
	case err != nil:
		return nil, err
	case isSequence:
		return sequenceFormat{as: stored}.open(f, c)
	}
	return a.textFormat.open(f, c)
}

// sequenceFormat reads SequenceFiles.
type sequenceFormat struct{ as conversion }

// conversion is what becomes of a SequenceFile's keys and values.
type conversion uint8

const (
	stored conversion = iota
	asText
	asBinary
)

func (sequenceFormat) traits() traits { return traits{readsMapFiles: true} }

func (sequenceFormat) cut(_ context.Context, k *cutter, f file) error {
	const syncMarkDistance = 100 << 10
	return k.cutBySize(f, syncMarkDistance)
}

type sequenceReader struct {
	file               pieceFile
	records            *seqfile.Reader
	as                 conversion
	keyText, valueText []byte
}

func (s sequenceFormat) open(f pieceFile, c Config) (Reader, error) {
	r := &sequenceReader{file: f, as: s.as}
	var err error
	if r.records, err = seqfile.Open(r.file.openAt, f.piece.Start, f.piece.Start+f.piece.Length, c.maxRecord()); err != nil {
		r.file.closeStream()
		return nil, r.file.fail(err)
	}
	return r, nil
}

func (r *sequenceReader) Next() (key, value writable.Value, err error) {
	if r.as == asBinary {
		key.Type, value.Type = writable.Bytes, writable.Bytes
		key.Data, value.Data, err = r.records.NextRaw()
	} else {
		key, value, err = r.records.Next()
	}
	r.file.report(err == io.EOF)
	if err == nil && r.as == asText {
		key, value = writable.TextOf(key.TextIn(&r.keyText)), writable.TextOf(value.TextIn(&r.valueText))
	}
	return key, value, r.file.fail(err)
}

func (r *sequenceReader) Close() error { return cmp.Or(r.records.Close(), r.file.Close()) }
