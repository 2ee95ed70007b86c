package protocol

import (
	"bytes"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/typedbytes"
	"github.com/gostream/gostream/internal/format/writable"
)

// NewReader decodes a command's standard output. It refuses a record of more
// than maxRecord bytes.
func NewReader(r io.Reader, c Config, maxRecord int) writable.Reader {
	switch c.Kind {
	case TypedBytes:
		return typedReader{typedbytes.NewReader(r, maxRecord)}
	case RawBytes:
		return &rawReader{in: dataio.NewReader(r, 0), limit: maxRecord}
	default:
		return &textReader{lines: lines.NewReader(r, maxRecord), config: c, separator: []byte(c.Separator)}
	}
}

type textReader struct {
	lines     *lines.Reader
	config    Config
	separator []byte
	block     []byte // whole lines that Next has not yet returned
	err       error
}

func (r *textReader) Next() (key, value writable.Value, err error) {
	if len(r.block) == 0 {
		if r.err != nil {
			return key, value, r.err
		}
		var block lines.Block
		if block, r.err = r.lines.Next(); r.err != nil {
			r.lines.Release()
			return key, value, r.err
		}
		r.block = block.Text
	}
	end := bytes.IndexByte(r.block, '\n')
	key.Data, r.block = r.block[:end], r.block[end+1:]
	if r.config.Kind == KeyOnlyText {
		value.Type = writable.Null
	} else {
		key.Data, value.Data = lines.Cut(key.Data, r.separator, r.config.KeyFields)
	}
	return key, value, nil
}

type typedReader struct{ records *typedbytes.Reader }

func (r typedReader) Next() (key, value writable.Value, err error) {
	key.Type, value.Type = TypedBytes.Types()
	key.Data, value.Data, err = r.records.Next()
	return key, value, err
}

type rawReader struct {
	in    *dataio.Reader
	limit int
}

func (r *rawReader) Next() (key, value writable.Value, err error) {
	if err := r.in.More(); err != nil {
		return key, value, err
	}
	key.Type, value.Type = RawBytes.Types()
	if key.Data, value.Data, err = r.record(); err != nil {
		err = fmt.Errorf("raw bytes record at byte %d, %s: %w", r.in.Offset(), r.in.Glimpse(), err)
	}
	return key, value, err
}

func (r *rawReader) record() (key, value []byte, err error) {
	keySize, err := r.length(0, r.limit)
	if err != nil {
		return nil, nil, err
	}
	valueSize, err := r.length(4+keySize, r.limit-keySize)
	if err != nil {
		return nil, nil, err
	}
	record, err := r.in.Bytes(4 + keySize + 4 + valueSize)
	if err != nil {
		return nil, nil, err
	}
	return record[4 : 4+keySize], record[4+keySize+4:], nil
}

// length reads the int32 length that starts at bytes into the next record, and refuses one above limit.
func (r *rawReader) length(at, limit int) (int, error) {
	data, err := r.in.Peek(at + 4)
	if err != nil {
		return 0, err
	}
	switch n := dataio.Int32(data[at:]); {
	case n < 0:
		return 0, fmt.Errorf("negative length %d", n)
	case n > limit:
		return 0, lines.TooLong(r.limit)
	default:
		return n, nil
	}
}
