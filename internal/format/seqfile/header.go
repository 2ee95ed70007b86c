// Package seqfile reads and writes SequenceFiles of version 6, Hadoop's binary files of keys and values.
//
// A large file is read by several tasks, each from an arbitrary offset. So that they can find a record's
// start, the file repeats 16 random bytes, its sync mark, every 100 KB or so.
//
//	header = "SEQ" 6, string key class, string value class, byte compressed, byte in blocks,
//	         string codec class (if compressed), int32 n, n pairs of strings, 16 sync bytes
//	sync   = int32 -1, the sync bytes
//	record = int32 length of key and value, int32 length of key, key, value
//	block  = sync, vlong count, four buffers: key lengths, keys, value lengths, values
//	buffer = vlong length, one compressed stream
//	string = vlong length, bytes
//
// The header is followed by blocks, or by records with a sync now and then. In
// a compressed file of records, each value is one compressed stream.
package seqfile

import (
	"errors"
	"fmt"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/dataio"
)

// Magic starts every SequenceFile.
const Magic = "SEQ"

const (
	version      = 6
	syncEscape   = -1
	syncSize     = 4 + 16
	maxClassName = 4 << 10
	maxHeader    = 16 << 20
)

// Header says what a file holds, and how.
type Header struct {
	KeyClass, ValueClass string
	Codec                codec.Codec
	Blocks               bool // with a Codec: compress blocks of records, not each value
}

// syncMark is a sync as it stands in the file: -1 where a record has its length, and then the 16 bytes.
type syncMark [syncSize]byte

func newSyncMark() syncMark { return syncMark{0xff, 0xff, 0xff, 0xff} }

func appendHeader(dst []byte, h Header, sync *syncMark) []byte {
	dst = append(append(dst, Magic...), version)
	dst = dataio.AppendString(dst, []byte(h.KeyClass))
	dst = dataio.AppendString(dst, []byte(h.ValueClass))
	switch {
	case h.Codec == codec.None:
		dst = append(dst, 0, 0)
	case h.Blocks:
		dst = dataio.AppendString(append(dst, 1, 1), []byte(h.Codec.Class()))
	default:
		dst = dataio.AppendString(append(dst, 1, 0), []byte(h.Codec.Class()))
	}
	return append(dataio.AppendInt32(dst, 0), sync[4:]...)
}

func readHeader(in *dataio.Reader, sync *syncMark) (h Header, err error) {
	start, err := in.Peek(len(Magic) + 1)
	switch {
	case err != nil && err != dataio.ErrTruncated:
		return h, err
	case err != nil || string(start[:len(Magic)]) != Magic:
		return h, errors.New("not a SequenceFile")
	case start[len(Magic)] != version:
		return h, fmt.Errorf("a SequenceFile of version %d; only version %d can be read", start[len(Magic)], version)
	}
	in.Discard(len(Magic) + 1)
	if err = h.readFields(in); err == nil {
		err = skipMetadata(in)
	}
	var marker []byte
	if err == nil {
		marker, err = in.Bytes(syncSize - 4)
	}
	if err != nil {
		return h, fmt.Errorf("SequenceFile header: %w", err)
	}
	copy(sync[4:], marker)
	return h, nil
}

func (h *Header) readFields(in *dataio.Reader) (err error) {
	if h.KeyClass, err = readString(in, maxClassName); err != nil {
		return err
	}
	if h.ValueClass, err = readString(in, maxClassName); err != nil {
		return err
	}
	flags, err := in.Bytes(2)
	if err != nil {
		return err
	}
	if h.Blocks = flags[1] != 0; flags[0] == 0 {
		return nil
	}
	class, err := readString(in, maxClassName)
	if err != nil {
		return err
	}
	var known bool
	if h.Codec, known = codec.ForClassToRead(class); !known {
		return fmt.Errorf("the codec %q is not built in", class)
	}
	return nil
}

func skipMetadata(in *dataio.Reader) error {
	pairs, err := in.Int32()
	if pairs < 0 || pairs > maxHeader {
		return fmt.Errorf("impossible metadata count %d", pairs)
	}
	for i := 0; i < 2*pairs && err == nil; i++ {
		_, err = readString(in, maxHeader-in.Offset())
	}
	return err
}

func readString(in *dataio.Reader, limit int64) (string, error) {
	size, err := in.VLong()
	if err != nil {
		return "", err
	}
	if size < 0 || size > limit {
		return "", fmt.Errorf("a string of %d bytes, where at most %d are allowed", size, limit)
	}
	text, err := in.Bytes(int(size))
	return string(text), err
}
