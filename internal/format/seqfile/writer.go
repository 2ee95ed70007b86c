package seqfile

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"math"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/dataio"
)

const (
	// DefaultBlockSize is Hadoop's io.seqfile.compress.blocksize.
	DefaultBlockSize = 1000000

	syncInterval = 100 << 10
	flushSize    = 64 << 10
)

// Writer writes a SequenceFile.
type Writer struct {
	destination io.Writer
	header      Header
	blockSize   int
	sync        syncMark
	pending     []byte // not yet written to destination
	written     int64
	lastSync    int64 // the offset after the last sync

	encoder codec.Writer
	packed  bytes.Buffer
	columns [4][]byte // of the block being filled: key lengths, keys, value lengths, values
	count   int64     // records in that block
}

// NewWriter starts a file. With h.Blocks, a block is closed once its keys and
// values reach blockSize bytes.
func NewWriter(destination io.Writer, h Header, blockSize int) *Writer {
	h.Blocks = h.Blocks && h.Codec != codec.None
	w := &Writer{destination: destination, header: h, blockSize: blockSize, sync: newSyncMark()}
	rand.Read(w.sync[4:])
	w.pending = appendHeader(nil, h, &w.sync)
	w.encoder = h.Codec.NewWriter(&w.packed)
	return w
}

// Append writes a serialized key and value.
func (w *Writer) Append(key, value []byte) (err error) {
	if w.header.Blocks {
		err = w.appendToBlock(key, value)
	} else {
		err = w.appendRecord(key, value)
	}
	if err != nil || len(w.pending) < flushSize {
		return err
	}
	return w.flush()
}

// Close writes what is left, and leaves the destination open.
func (w *Writer) Close() error {
	if w.count > 0 {
		if err := w.closeBlock(); err != nil {
			return err
		}
	}
	return w.flush()
}

func (w *Writer) flush() error {
	_, err := w.destination.Write(w.pending)
	w.written += int64(len(w.pending))
	w.pending = w.pending[:0]
	return err
}

func (w *Writer) appendRecord(key, value []byte) (err error) {
	if w.header.Codec != codec.None {
		if value, err = w.pack(value); err != nil {
			return err
		}
	}
	size := len(key) + len(value)
	if size > math.MaxInt32 {
		return fmt.Errorf("a record of %d bytes does not fit a SequenceFile", size)
	}
	if offset := w.written + int64(len(w.pending)); offset >= w.lastSync+syncInterval {
		w.pending, w.lastSync = append(w.pending, w.sync[:]...), offset+syncSize
	}
	w.pending = append(dataio.AppendCounted(dataio.AppendInt32(w.pending, size), key), value...)
	return nil
}

func (w *Writer) appendToBlock(key, value []byte) error {
	c := &w.columns
	c[0], c[1] = dataio.AppendVLong(c[0], int64(len(key))), append(c[1], key...)
	c[2], c[3] = dataio.AppendVLong(c[2], int64(len(value))), append(c[3], value...)
	// Empty records add no bytes, so their number ends a block too.
	if w.count++; len(c[1])+len(c[3]) < w.blockSize && w.count < int64(w.blockSize) {
		return nil
	}
	return w.closeBlock()
}

func (w *Writer) closeBlock() error {
	w.pending = dataio.AppendVLong(append(w.pending, w.sync[:]...), w.count)
	w.count = 0
	for i, column := range w.columns {
		packed, err := w.pack(column)
		if err != nil {
			return err
		}
		w.pending, w.columns[i] = dataio.AppendString(w.pending, packed), column[:0]
	}
	return nil
}

func (w *Writer) pack(data []byte) ([]byte, error) {
	w.packed.Reset()
	w.encoder.Reset(&w.packed)
	if _, err := w.encoder.Write(data); err != nil {
		return nil, err
	}
	err := w.encoder.Close()
	return w.packed.Bytes(), err
}
