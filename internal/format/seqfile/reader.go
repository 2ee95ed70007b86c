package seqfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/writable"
)

// blockAllowance is how much more than the longest record a block's buffer may hold.
const blockAllowance = 16 << 20

var (
	errNoSync   = errors.New("the sync mark is wrong")
	errBadBlock = errors.New("the block's lengths do not match its data")
)

// Reader reads the records of one split, which is a range of the file's bytes. It reads from the first sync
// at or after the range's start to the first sync at or after its end, so ranges that meet share out the
// records with none missed or repeated. The end of the header counts as a sync. Errors do not name the file.
type Reader struct {
	file      io.ReadCloser
	in        *dataio.Reader
	end       int64
	maxRecord int
	done      bool

	header             Header
	sync               syncMark
	keyType, valueType writable.Type
	typeErr            error // set if a class is not built in, which only NextRaw can do without

	packed  bytes.Reader
	decoder *codec.Reader
	limited io.LimitedReader
	buffers [4]bytes.Buffer  // a block's four, decompressed; in a file without blocks, the first holds a value
	columns [4]dataio.Reader // the unread parts of buffers
	left    int64            // unread records in the block
}

// Open starts on the split [start, end) of the file that open reads from an
// offset. A record of more than maxRecord bytes is refused.
func Open(open func(offset int64) (io.ReadCloser, error), start, end int64, maxRecord int) (*Reader, error) {
	file, err := open(0)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file, in: dataio.NewReader(file, 0), end: end, maxRecord: maxRecord, sync: newSyncMark()}
	if r.header, err = readHeader(r.in, &r.sync); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if start > r.in.Offset() {
		if err = file.Close(); err != nil {
			return nil, err
		}
		if r.file, err = open(start); err != nil {
			return nil, err
		}
		r.in.Reset(r.file, start)
		if err = r.findSync(); err != nil {
			return nil, errors.Join(err, r.file.Close())
		}
	}
	r.done = r.done || r.in.Offset() >= end
	r.keyType, r.valueType = r.typeOf(r.header.KeyClass), r.typeOf(r.header.ValueClass)
	r.decoder = r.header.Codec.NewReader(nil)
	return r, nil
}

func (r *Reader) typeOf(class string) writable.Type {
	t, known := writable.ParseClass(class)
	if !known {
		r.typeErr = fmt.Errorf("the SequenceFile holds the class %q, which is not built in; "+
			"SequenceFileAsBinaryInputFormat gives its serialized bytes", class)
	}
	return t
}

// Header describes the file.
func (r *Reader) Header() Header { return r.header }

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

func (r *Reader) findSync() error {
	for r.in.Offset() < r.end {
		data, err := r.in.Peek(syncSize)
		if err == dataio.ErrTruncated {
			r.done = true
			return nil
		}
		if err != nil {
			return err
		}
		if at := bytes.Index(data, r.sync[:]); at >= 0 {
			r.in.Discard(at)
			return nil
		}
		r.in.Discard(len(data) - syncSize + 1)
	}
	return nil
}

// Next returns the next record, or io.EOF after the split's last.
func (r *Reader) Next() (key, value writable.Value, err error) {
	rawKey, rawValue, err := r.NextRaw()
	if err != nil {
		return key, value, err
	}
	if r.typeErr != nil {
		return key, value, r.typeErr
	}
	if key, err = writable.Parse(r.keyType, rawKey); err == nil {
		value, err = writable.Parse(r.valueType, rawValue)
	}
	return key, value, r.locate(err)
}

// NextRaw is Next for records of any class. It returns the serialized forms,
// which are valid until the next call.
func (r *Reader) NextRaw() (key, value []byte, err error) {
	switch {
	case r.done:
		return nil, nil, io.EOF
	case r.header.Blocks:
		key, value, err = r.nextInBlock()
	default:
		key, value, err = r.nextRecord()
	}
	r.done = err == io.EOF
	return key, value, r.locate(err)
}

func (r *Reader) locate(err error) error {
	if err == nil || err == io.EOF {
		return err
	}
	return fmt.Errorf("SequenceFile near byte %d: %w", r.in.Offset(), err)
}

// passSync reads and checks a sync, and returns io.EOF if the split ends there. Even that last sync is
// checked: if it were damaged, the next split would not find it, and would skip records in silence.
func (r *Reader) passSync() error {
	last := r.in.Offset() >= r.end
	mark, err := r.in.Bytes(syncSize)
	switch {
	case err != nil:
		return err
	case !bytes.Equal(mark, r.sync[:]):
		return errNoSync
	case last:
		return io.EOF
	}
	return nil
}

func (r *Reader) nextRecord() (key, value []byte, err error) {
	var lengths []byte
	for {
		if err = r.in.More(); err != nil {
			return nil, nil, err
		}
		if lengths, err = r.in.Peek(8); err != nil {
			return nil, nil, err
		}
		if dataio.Int32(lengths) != syncEscape {
			break
		}
		if err = r.passSync(); err != nil {
			return nil, nil, err
		}
	}
	size, keySize := dataio.Int32(lengths), dataio.Int32(lengths[4:])
	if keySize < 0 || keySize > size {
		return nil, nil, fmt.Errorf("a key of %d bytes in a record of %d", keySize, size)
	}
	if size > r.maxRecord {
		return nil, nil, lines.TooLong(r.maxRecord)
	}
	record, err := r.in.Bytes(8 + size)
	if err != nil {
		return nil, nil, err
	}
	key, value = record[8:8+keySize], record[8+keySize:]
	if r.header.Codec != codec.None {
		value, err = r.unpack(&r.buffers[0], value, r.maxRecord-keySize)
	}
	return key, value, err
}

func (r *Reader) nextInBlock() (key, value []byte, err error) {
	for r.left == 0 {
		if err = r.readBlock(); err != nil {
			return nil, nil, err
		}
	}
	r.left--
	key, keyOK := takeField(&r.columns[0], &r.columns[1])
	value, valueOK := takeField(&r.columns[2], &r.columns[3])
	if !keyOK || !valueOK {
		return nil, nil, errBadBlock
	}
	if len(key)+len(value) > r.maxRecord {
		return nil, nil, lines.TooLong(r.maxRecord)
	}
	return key, value, nil
}

func takeField(lengths, data *dataio.Reader) (field []byte, ok bool) {
	size, err := lengths.VLong()
	if err != nil || size < 0 {
		return nil, false
	}
	field, err = data.Bytes(int(size))
	return field, err == nil
}

func (r *Reader) readBlock() (err error) {
	// No checksum covers a block's count of records. If the last block's was too low, key lengths are left over.
	if rest, _ := r.columns[0].Peek(0); len(rest) > 0 {
		return errBadBlock
	}
	if err = r.in.More(); err != nil {
		return err
	}
	if err = r.passSync(); err != nil {
		return err
	}
	if r.left, err = r.in.VLong(); err != nil {
		return err
	}
	limit := r.maxRecord + blockAllowance
	for i := range r.buffers {
		size, err := r.in.VLong()
		switch {
		case err != nil:
			return err
		case size < 0 || r.left < 0:
			return errBadBlock
		case size > int64(limit):
			return lines.TooLong(r.maxRecord)
		}
		data, err := r.in.Bytes(int(size))
		if err != nil {
			return err
		}
		if data, err = r.unpack(&r.buffers[i], data, limit); err != nil {
			return err
		}
		r.columns[i] = dataio.Over(data)
	}
	return nil
}

func (r *Reader) unpack(into *bytes.Buffer, packed []byte, limit int) ([]byte, error) {
	r.packed.Reset(packed)
	r.decoder.Reset(&r.packed)
	r.limited = io.LimitedReader{R: r.decoder, N: int64(limit) + 1}
	into.Reset()
	if _, err := into.ReadFrom(&r.limited); err != nil {
		return nil, err
	}
	if into.Len() > limit {
		return nil, lines.TooLong(r.maxRecord)
	}
	return into.Bytes(), nil
}
