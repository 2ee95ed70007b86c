package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/records"
)

var errOnlyCRs = errors.New("its lines end with CR alone, so all of it would be taken for the header; convert it with tr '\\r' '\\n'")

// readHeader returns a text's first record, with an LF at its end, and the length that it has in the text.
// It may read past that.
func readHeader(text io.Reader, framing records.Framing, maxRecord int) (header []byte, length int64, err error) {
	var seen bytes.Buffer
	cursor := records.NewCursor(io.TeeReader(io.LimitReader(text, int64(maxRecord)+1), &seen), records.Position{}, nil)
	err = framing.Advance(cursor, 0)
	header, length = bytes.Clone(seen.Bytes()[:cursor.Offset()]), cursor.Offset()
	switch {
	case length > int64(maxRecord):
		return nil, 0, fmt.Errorf("its header: %w", lines.TooLong(maxRecord))
	case err == nil:
		return header, length, nil
	case err != io.EOF:
		return nil, 0, fmt.Errorf("its header: %w", err)
	case length == 0 || header[length-1] == '\n':
		return header, length, nil
	case bytes.IndexByte(header[:length-1], '\r') >= 0 && bytes.IndexByte(header, '\n') < 0:
		return nil, 0, errOnlyCRs
	}
	return append(header, '\n'), length, nil
}
