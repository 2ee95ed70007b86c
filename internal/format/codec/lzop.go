package codec

// The lzop tool puts LZO blocks in a frame of its own. Numbers are big-endian.
//
//	file   = magic, header, block*, int32 0
//	header = int16 version, int16 library version, int16 version needed, byte method, byte level,
//	         int32 flags, int32 mode, int64 time, byte length and a name, int32 checksum
//	block  = int32 decoded length, int32 stored length, the checksums that the flags name, data
//
// A block whose two lengths are equal is not compressed, and has no checksum of compressed data.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"io"

	lzo "github.com/anchore/go-lzo"

	"github.com/gostream/gostream/internal/format/dataio"
)

// The flags of an lzop header.
const (
	lzopDecodedAdler = 0x1
	lzopStoredAdler  = 0x2
	lzopExtraField   = 0x40
	lzopDecodedCRC   = 0x100
	lzopStoredCRC    = 0x200
	lzopMultipart    = 0x400
	lzopFilter       = 0x800
	lzopHeaderCRC    = 0x1000
)

var errChecksum = errors.New("a checksum does not match")

// lzopDecoder reads any number of lzop files that follow each other.
type lzopDecoder struct {
	in      dataio.Reader
	inFile  bool // a header has been read, and its end mark has not
	flags   uint32
	decoded []byte
	unread  []byte
}

func (d *lzopDecoder) Reset(source io.Reader) error {
	d.in.Reset(source, 0)
	d.inFile, d.unread = false, nil
	return nil
}

func (d *lzopDecoder) Read(p []byte) (int, error) {
	for len(d.unread) == 0 {
		if err := d.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

// LzopSplit reads an lzop file block by block, perhaps from the middle.
type LzopSplit struct {
	decoder lzopDecoder
	source  watchedSource
}

// NewLzopSplit reads source, which is at the start of the file.
func NewLzopSplit(source io.Reader) *LzopSplit {
	s := &LzopSplit{source: watchedSource{Reader: source}}
	s.decoder.in.Reset(&s.source, 0)
	return s
}

// SkipTo reads the header, and goes on with the block at offset. seek must move the source there.
func (s *LzopSplit) SkipTo(offset int64, seek func(int64) error) error {
	if err := s.decoder.readHeader(); err != nil {
		return s.explain(err)
	}
	s.decoder.in.Reset(&s.source, offset)
	return seek(offset)
}

// NextBlock returns the next block's data, which is valid until the next call, or io.EOF.
func (s *LzopSplit) NextBlock() ([]byte, error) {
	for s.decoder.unread = nil; len(s.decoder.unread) == 0; {
		if err := s.decoder.advance(); err != nil {
			return nil, s.explain(err)
		}
	}
	return s.decoder.unread, nil
}

// Offset is where the last block that was read ends in the file.
func (s *LzopSplit) Offset() int64 { return s.decoder.in.Offset() }

func (s *LzopSplit) explain(err error) error {
	if err == io.EOF || err == s.source.err {
		return err
	}
	return Lzop.badData(err)
}

func (d *lzopDecoder) advance() error {
	if d.inFile {
		return d.readBlock()
	}
	if err := d.in.More(); err != nil {
		return err
	}
	return d.readHeader()
}

func (d *lzopDecoder) readHeader() error {
	const flagsOffset, fixedSize = 8, 25 // up to and including the name's length
	mark, err := d.in.Bytes(len(lzopMagic))
	if err != nil {
		return err
	}
	if string(mark) != lzopMagic {
		return errors.New("it does not start with lzop's mark")
	}
	header, err := d.in.Peek(fixedSize)
	if err != nil {
		return err
	}
	size := fixedSize + int(header[fixedSize-1])
	if header, err = d.in.Bytes(size + 4); err != nil {
		return err
	}
	d.flags, d.inFile = binary.BigEndian.Uint32(header[flagsOffset:]), true
	if d.flags&(lzopMultipart|lzopFilter|lzopExtraField) != 0 {
		return errors.New("it has a filter, an extra field or several parts, which only lzop -d reads")
	}
	checksum := adler32.Checksum
	if d.flags&lzopHeaderCRC != 0 {
		checksum = crc32.ChecksumIEEE
	}
	if checksum(header[:size]) != binary.BigEndian.Uint32(header[size:]) {
		return errChecksum
	}
	return nil
}

func (d *lzopDecoder) readBlock() error {
	size, err := d.in.Int32()
	if err != nil || size == 0 {
		d.inFile = false
		return err
	}
	storedSize, err := d.in.Int32()
	if err != nil {
		return err
	}
	if size > maxChunk || storedSize <= 0 || storedSize > size || size > maxExpansion*storedSize {
		return fmt.Errorf("impossible length before byte %d", d.in.Offset())
	}
	decodedSums, storedSums := d.checksums(lzopDecodedAdler, lzopDecodedCRC), d.checksums(lzopStoredAdler, lzopStoredCRC)
	if storedSize == size {
		storedSums = nil
	}
	sumsSize := 4 * (len(decodedSums) + len(storedSums))
	block, err := d.in.Bytes(sumsSize + storedSize)
	if err != nil {
		return err
	}
	data := block[sumsSize:]
	if storedSize < size {
		d.decoded = resize(d.decoded, size)
		if n, err := lzo.Decompress(data, d.decoded); err != nil || n != size {
			return fmt.Errorf("before byte %d: %w", d.in.Offset(), errBadBlock)
		}
		data = d.decoded
	}
	// The decoded data is what matters, so the checksums of the stored data are passed over.
	for i, checksum := range decodedSums {
		if checksum(data) != binary.BigEndian.Uint32(block[4*i:]) {
			return fmt.Errorf("before byte %d: %w", d.in.Offset(), errChecksum)
		}
	}
	d.unread = data
	return nil
}

// checksums lists the functions that the header names with these two flags, in the blocks' order.
func (d *lzopDecoder) checksums(adlerFlag, crcFlag uint32) (functions []func([]byte) uint32) {
	if d.flags&adlerFlag != 0 {
		functions = append(functions, adler32.Checksum)
	}
	if d.flags&crcFlag != 0 {
		functions = append(functions, crc32.ChecksumIEEE)
	}
	return functions
}
