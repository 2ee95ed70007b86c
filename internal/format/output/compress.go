package output

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"
	"runtime"
	"runtime/pprof"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/gostream/gostream/internal/format/codec"
)

// A compressed text file is made of blocks that several cores compress at once. The blocks have a fixed size,
// so the file's bytes do not depend on the number of cores.
//
// For gzip and deflate the blocks form one stream, as in pigz: each is raw deflate data that ends at a byte
// boundary, and they share one header and one checksum. For the other codecs each block is a whole stream,
// and their readers go on from one stream to the next.
const (
	compressedBlockBytes = 880_000 // just under a block of bzip2

	gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff" // RFC 1952: deflate, and no name, time or system
	zlibHeader = "\x78\x9c"                                 // RFC 1950: deflate with a window of 32 KB
)

// EncoderMemory returns about how much memory a Writer needs to compress one block at a time.
func EncoderMemory(c codec.Codec) int64 {
	switch c {
	case codec.None:
		return 0
	case codec.Bzip2:
		return 24 << 20
	case codec.Zstd:
		return 8 << 20
	}
	return 4 << 20
}

// compressor writes files in a codec, one after another, with one set of buffers.
type compressor struct {
	codec   codec.Codec
	reserve func(bytes int64) bool
	file    io.Writer
	size    int64       // of the text so far
	sum     hash.Hash32 // of that text, for the codecs whose blocks form one stream
	header  string      // what is still to be written before the first block

	filling *encoder
	busy    []*encoder // in the order of their blocks
	idle    []*encoder
}

// encoder compresses one block at a time.
type encoder struct {
	text    []byte
	packed  bytes.Buffer
	stream  codec.Writer
	deflate *flate.Writer
	done    chan error
}

func (z *compressor) start(c *Config, file io.Writer) {
	z.codec, z.reserve, z.file, z.size = c.Codec, c.Reserve, file, 0
	switch c.Codec {
	case codec.Gzip:
		z.header, z.sum = gzipHeader, crc32.NewIEEE()
	case codec.Deflate:
		z.header, z.sum = zlibHeader, adler32.New()
	}
	if z.filling == nil {
		z.filling = new(encoder)
	}
}

func (z *compressor) Write(text []byte) (int, error) {
	if z.codec == codec.None {
		return z.file.Write(text)
	}
	for rest := text; len(rest) > 0; {
		if len(z.filling.text) == compressedBlockBytes {
			z.startBlock(false)
			if err := z.findEncoder(); err != nil {
				return 0, err
			}
		}
		n := min(len(rest), compressedBlockBytes-len(z.filling.text))
		z.filling.text, rest = append(z.filling.text, rest[:n]...), rest[n:]
	}
	return len(text), nil
}

// startBlock starts to compress the text that has been gathered.
func (z *compressor) startBlock(last bool) {
	e := z.filling
	e.done = make(chan error, 1)
	go pprof.Do(context.Background(), pprof.Labels("stage", "compress"), func(context.Context) { e.done <- e.compress(z.codec, last) })
	if z.size += int64(len(e.text)); z.sum != nil {
		z.sum.Write(e.text)
	}
	z.filling, z.busy = nil, append(z.busy, e)
}

// findEncoder gets an encoder for the next block. It adds one only while all are at work,
// and cores and memory are left for it; otherwise it waits for the oldest.
func (z *compressor) findEncoder() error {
	for len(z.busy) > 0 && len(z.busy[0].done) > 0 {
		if err := z.writeOldest(); err != nil {
			return err
		}
	}
	if len(z.idle) == 0 {
		if len(z.busy) <= runtime.GOMAXPROCS(0) && z.reserve != nil && z.reserve(EncoderMemory(z.codec)) {
			z.idle = append(z.idle, new(encoder))
		} else if err := z.writeOldest(); err != nil {
			return err
		}
	}
	z.filling, z.idle = z.idle[len(z.idle)-1], z.idle[:len(z.idle)-1]
	return nil
}

func (z *compressor) writeOldest() error {
	e := z.busy[0]
	z.busy, z.idle = slices.Delete(z.busy, 0, 1), append(z.idle, e)
	err := <-e.done
	if err == nil && z.header != "" {
		_, err = io.WriteString(z.file, z.header)
		z.header = ""
	}
	if err == nil {
		_, err = z.file.Write(e.packed.Bytes())
	}
	e.text = e.text[:0]
	return err
}

// finish completes the file, and leaves it open.
func (z *compressor) finish() (err error) {
	if z.codec == codec.None {
		return nil
	}
	for z.startBlock(true); len(z.busy) > 0 && err == nil; {
		err = z.writeOldest()
	}
	z.abort()
	if err != nil {
		return err
	}
	switch z.codec {
	case codec.Gzip:
		_, err = z.file.Write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, z.sum.Sum32()), uint32(z.size)))
	case codec.Deflate:
		_, err = z.file.Write(z.sum.Sum(nil))
	}
	return cmp.Or(err, z.findEncoder())
}

// abort waits for the blocks that are being compressed, and drops them.
func (z *compressor) abort() {
	for _, e := range z.busy {
		<-e.done
	}
	z.busy = nil
}

func (e *encoder) compress(c codec.Codec, last bool) error {
	e.packed.Reset()
	if c != codec.Gzip && c != codec.Deflate {
		if e.stream == nil {
			e.stream = c.NewWriter(&e.packed)
		}
		e.stream.Reset(&e.packed)
		_, err := e.stream.Write(e.text)
		return cmp.Or(err, e.stream.Close())
	}
	if e.deflate == nil {
		e.deflate, _ = flate.NewWriter(nil, flate.DefaultCompression) // fails only for a bad level
	}
	e.deflate.Reset(&e.packed)
	if _, err := e.deflate.Write(e.text); err != nil {
		return err
	}
	if last {
		return e.deflate.Close()
	}
	return e.deflate.Flush()
}
