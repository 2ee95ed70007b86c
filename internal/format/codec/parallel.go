package codec

// A bgzip file is gzip members that each state their size, and a Zstandard file may be many frames,
// whose ends show in the headers of their blocks. Such parts can be found without decoding, and each
// decodes alone.
//
// The caller's goroutine reads ahead, and cuts what it reads into batches of whole parts. A goroutine
// decodes each batch into a buffer, and the buffers are given out in order. What does not fit a
// batch's buffer is decoded when its turn comes. From the first bytes that are not such a part, be
// they plain gzip, a huge frame or damage, an ordinary Reader takes over and reports what it finds.

import (
	"bytes"
	"encoding/binary"
	"io"
	"runtime"
	"slices"

	"github.com/klauspost/compress/zstd"
)

const (
	batchSize     = 128 << 10 // of stored bytes; a batch ends with the part that reaches it
	firstRatio    = 8         // how many times its size a batch is expected to decode to, before any has
	decoderMemory = 512 << 10 // apart from its window
)

// ParallelReader is a Reader that decodes bgzip and multi-frame Zstandard on several cores. It reads
// ahead, so its source should be a file, which never keeps it waiting for long. It touches the source
// only during Read, and needs no closing: its goroutines end by themselves, each after one batch.
type ParallelReader struct {
	codec     Codec
	maxWindow int64
	memory    int64

	source    io.Reader
	sourceErr error
	ahead     []byte // read from source, and in no batch
	ratio     float64

	batches []*batch // being decoded or given out, in order
	held    int64    // the sum of their costs
	spare   *batch   // for its buffers

	serial   *Reader
	isSerial bool // no more batches will be cut
}

type batch struct {
	stored  []byte
	cost    int64
	reader  *Reader
	done    chan struct{} // closed when its goroutine has set the fields below
	decoded []byte
	unread  []byte
	total   int   // decoded so far
	err     error // nil if reader has more
}

// NewParallelReader is NewReaderWindow for a file. Its batches hold about memory bytes at most;
// with 0 it reads nothing ahead.
func (c Codec) NewParallelReader(source io.Reader, maxWindow, memory int64) *ParallelReader {
	r := &ParallelReader{codec: c, maxWindow: maxWindow, memory: memory}
	r.Reset(source)
	return r
}

// Reset starts on another source and keeps some buffers.
func (r *ParallelReader) Reset(source io.Reader) {
	r.source, r.sourceErr, r.ahead, r.ratio = source, nil, r.ahead[:0], firstRatio
	r.batches, r.held, r.isSerial = nil, 0, false
}

func (r *ParallelReader) Read(p []byte) (int, error) {
	if len(r.batches) == 0 {
		r.startBatches()
	}
	for len(r.batches) > 0 {
		b := r.batches[0]
		if n, err := b.read(p); n > 0 || err != io.EOF {
			return n, err
		}
		r.ratio = float64(b.total) / float64(len(b.stored))
		r.batches, r.held, r.spare = r.batches[1:], r.held-b.cost, b
		r.startBatches()
	}
	return r.serial.Read(p)
}

func (b *batch) read(p []byte) (n int, err error) {
	<-b.done
	switch {
	case len(b.unread) > 0:
		n = copy(p, b.unread)
		b.unread = b.unread[n:]
	case b.err != nil:
		err = b.err
	default:
		n, b.err = b.reader.Read(p)
		if b.total += n; n == 0 {
			err = b.err
		}
	}
	return n, err
}

// startBatches cuts and starts batches until the cores or the memory are taken.
func (r *ParallelReader) startBatches() {
	for !r.isSerial && len(r.batches) <= runtime.GOMAXPROCS(0) {
		size, window := r.measureBatch()
		room := min(int64(float64(size)*r.ratio*1.25)+1, r.memory/3) // for what it decodes to
		cost := int64(size) + room + window + decoderMemory
		switch {
		case size == 0 || cost > r.memory:
			r.goSerial()
		case len(r.batches) == 0 && !r.has(size+1): // A goroutine would gain nothing.
			r.goSerial()
		case r.held+cost > r.memory:
			return
		default:
			r.start(size, int(room), cost)
		}
	}
}

func (r *ParallelReader) start(size, room int, cost int64) {
	b := r.spare
	if r.spare = nil; b == nil {
		b = &batch{reader: r.codec.NewReaderWindow(nil, r.maxWindow)}
	}
	b.stored, r.ahead = r.ahead[:size], append(b.stored[:0], r.ahead[size:]...)
	if cap(b.decoded) < room || cap(b.decoded) > 2*room {
		b.decoded = make([]byte, room, room+room/8)
	}
	b.cost, b.done, b.total, b.err = cost, make(chan struct{}), 0, nil
	r.batches, r.held = append(r.batches, b), r.held+cost
	go func() {
		defer close(b.done)
		b.reader.Reset(bytes.NewReader(b.stored))
		for b.total < room && b.err == nil {
			var n int
			n, b.err = b.reader.Read(b.decoded[b.total:room])
			b.total += n
		}
		b.unread = b.decoded[:b.total]
	}()
}

func (r *ParallelReader) goSerial() {
	rest := r.source
	if r.sourceErr != nil {
		rest = failingReader{r.sourceErr}
	}
	if r.isSerial = true; r.serial == nil {
		r.serial = r.codec.NewReaderWindow(nil, r.maxWindow)
	}
	r.serial.Reset(io.MultiReader(bytes.NewReader(r.ahead), rest))
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// has reads on until size bytes are ahead. It gives up at a share of the memory.
func (r *ParallelReader) has(size int) bool {
	const readSize = 64 << 10
	for len(r.ahead) < size && r.sourceErr == nil && int64(size) <= r.memory/6 {
		if cap(r.ahead)-len(r.ahead) < readSize {
			r.ahead = slices.Grow(r.ahead, max(readSize, len(r.ahead)))
		}
		var n int
		n, r.sourceErr = r.source.Read(r.ahead[len(r.ahead) : len(r.ahead)+readSize])
		r.ahead = r.ahead[:len(r.ahead)+n]
	}
	return len(r.ahead) >= size
}

// measureBatch returns the size of the whole parts that make the next batch, and their largest window.
func (r *ParallelReader) measureBatch() (size int, window int64) {
	for size < batchSize {
		end, partWindow := 0, int64(0)
		switch r.codec {
		case Gzip:
			end = r.bgzipMemberEnd(size)
		case Zstd:
			end, partWindow = r.zstdFrameEnd(size)
		}
		if end == 0 || !r.has(end) {
			break
		}
		size, window = end, max(window, partWindow)
	}
	return size, window
}

// MayHaveParts reports whether a ParallelReader may make batches of the file that starts with head.
func MayHaveParts(head []byte) bool { return isBgzip(head) || forMark(head) == Zstd }

// The header of a bgzip member has one extra field, BC, which holds the member's size less one.
const bgzipHeaderSize = 18

func isBgzip(member []byte) bool {
	const hasExtra, extraOffset, extra = "\x04", 10, "\x06\x00BC\x02\x00"
	return len(member) >= bgzipHeaderSize && bytes.HasPrefix(member, []byte(gzipMagic+hasExtra)) && bytes.HasPrefix(member[extraOffset:], []byte(extra))
}

// bgzipMemberEnd returns the end of the member at start, or 0 if that is not bgzip's.
func (r *ParallelReader) bgzipMemberEnd(start int) int {
	if !r.has(start+bgzipHeaderSize) || !isBgzip(r.ahead[start:]) {
		return 0
	}
	return start + int(binary.LittleEndian.Uint16(r.ahead[start+bgzipHeaderSize-2:])) + 1
}

// zstdFrameEnd returns the end of the frame at start and its window, or 0 if it cannot be a batch's.
// A block starts with 24 bits: whether it is the last, two of type, and its size.
func (r *ParallelReader) zstdFrameEnd(start int) (end int, window int64) {
	const blockHeaderSize, repeatedByteType, checksumSize = 3, 1, 4
	r.has(start + zstd.HeaderMaxSize)
	var header zstd.Header
	if header.Decode(r.ahead[start:]) != nil || header.FrameContentSize > uint64(r.memory) {
		return 0, 0
	}
	end = start + header.HeaderSize
	if header.Skippable {
		return end + int(header.SkippableSize), 0
	}
	if window = zstdWindow(r.ahead[start:]); window > r.memory {
		return 0, 0
	}
	for isLast := false; !isLast; {
		if !r.has(end + blockHeaderSize) {
			return 0, 0
		}
		block := int(r.ahead[end]) | int(r.ahead[end+1])<<8 | int(r.ahead[end+2])<<16
		size := block >> 3
		if block>>1&3 == repeatedByteType {
			size = 1
		}
		end, isLast = end+blockHeaderSize+size, block&1 == 1
	}
	if header.HasCheckSum {
		end += checksumSize
	}
	return end, window
}
