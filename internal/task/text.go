package task

import (
	"io"

	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/protocol"
)

// lineFormat is how a key and its value are joined into a line.
type lineFormat struct {
	separator string
	bareKeys  bool
}

// keeps reports whether a printed line that has its separator is already in this format.
func (f lineFormat) keeps(printed protocol.Config) bool {
	return f.separator == printed.Separator && !f.bareKeys
}

func (f lineFormat) appendLine(dst, key, value []byte) []byte {
	dst = append(dst, key...)
	if len(value) > 0 || !f.bareKeys {
		if len(f.separator) == 1 {
			dst = append(dst, f.separator[0])
		} else {
			dst = append(dst, f.separator...)
		}
		if len(value) > 0 {
			dst = append(dst, value...)
		}
	}
	return append(dst, '\n')
}

// cutLine returns the key and the value of a printed line.
func cutLine(block []byte, s lines.Span, printed protocol.Config) (key, value []byte) {
	return block[s.Start:s.KeyEnd], block[min(s.KeyEnd+uint32(len(printed.Separator)), s.End-1) : s.End-1]
}

// makeRoomToRewrite empties a buffer. If the block holds a long line, it gives the buffer room for that
// line with a sort key, so that appending makes no copies on the Go heap. Unused room costs nothing.
func makeRoomToRewrite(buffer *lines.Buffer, block lines.Block) error {
	if buffer.B = buffer.B[:0]; len(block.Text) <= usualRecordBytes || cap(buffer.B) >= 2*len(block.Text)+lines.BlockSize {
		return nil
	}
	return asOwnError(buffer.Grow(3 * len(block.Text)))
}

// eachBlock shows visit a command's output in blocks of whole lines. With inPieces, a long line comes as lines.Reader.InPieces says.
func (a *attempt) eachBlock(stdout io.Reader, inPieces bool, visit func(lines.Block) error) error {
	meter := &recordMeter{source: stdout, need: a.needRecord}
	reader := lines.NewReader(meter, a.job.MaxRecord)
	reader.InPieces, reader.OnlyLF = inPieces, a.job.Run != nil
	defer reader.Release()
	for {
		block, err := reader.Next()
		if err == io.EOF {
			if reader.StrayCR() {
				a.monitor.warn(printedLoneCR)
			}
			return nil
		} else if err != nil {
			return err
		}
		meter.unused = 0
		if err := visit(block); err != nil {
			return err
		}
	}
}
