package hdfs

import (
	"cmp"
	"context"
	"crypto/cipher"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/remote"
	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

const (
	// readTries spans a quarter of a minute, in which a DataNode may restart or the NameNode learn of another replica.
	readTries = 9
	// blocksPerLookup is how many blocks of the usual size the NameNode is asked to locate at once.
	blocksPerLookup = 10
)

// reader reads a file, as long as it was when it was opened, one block after another.
// When a block cannot be read it asks the NameNode again, which also brings new block tokens.
type reader struct {
	fs     *FS
	ctx    context.Context
	path   fsys.Path
	offset int64
	wanted int64 // where the caller means to stop; DataNodes are asked for no more
	begun  bool  // some of the file has been handed out, so no other may take its place

	length  int64
	blocks  []block       // some of the file's, in order
	coding  *coding       // nil unless the file is erasure-coded
	decrypt cipher.Stream // nil unless it is encrypted

	current io.ReadCloser // of the block at offset, or nil
	stale   bool          // blocks must be looked up again
	err     error         // ends all reading
}

// Open takes one call to the NameNode. The first Read connects to a DataNode.
func (h *FS) Open(ctx context.Context, p fsys.Path, offset int64) (io.ReadCloser, error) {
	r := &reader{fs: h, ctx: ctx, path: p, offset: offset, wanted: offset + fsys.ReadLength(ctx)}
	if err := r.lookUp(); err != nil {
		return nil, err
	}
	return r, nil
}

// lookUp has the NameNode locate the blocks from offset on. Once the reader has begun, it also asks for the block
// that was read last: if that is another now, so is the file.
func (r *reader) lookUp() error {
	from, span := r.offset, blocksPerLookup*cmp.Or(r.fs.settings.BlockSize, defaultBlockSize)
	if r.begun {
		from--
	}
	if r.wanted > r.offset {
		span = min(span, r.wanted-from)
	}
	file, err := r.fs.locate(r.ctx, r.path, from, span)
	if err != nil {
		return err
	}
	before, _ := r.blockAt(from)
	r.blocks, r.stale = nil, false
	for _, located := range file.Messages(fileBlocks) {
		r.blocks = append(r.blocks, r.fs.readBlock(located))
	}
	length := file.Int(fileLength)
	// The length leaves out a last block that is being written. As in Hadoop, an erasure-coded one is not read.
	if file.Int(fileLastComplete) == 0 && file.Has(fileLastBlock) && !file.Has(fileECPolicy) {
		last := r.fs.readBlock(file.Message(fileLastBlock))
		if last.length, err = r.fs.visibleLength(r.ctx, last); err != nil {
			return pathError("open", r.path, fmt.Errorf("the file is still being written, and its length is not to be had: %w", err))
		}
		r.blocks = append(slices.DeleteFunc(r.blocks, func(b block) bool { return b.number == last.number }), last)
		length = last.offset + last.length
	}
	if r.begun {
		if now, found := r.blockAt(from); !found || now.number != before.number || length < r.length {
			return pathError("read", r.path, fsys.ErrReplaced)
		}
		return pathError("read", r.path, file.Err())
	}
	r.length, r.coding, r.decrypt = length, nil, nil
	if file.Has(fileECPolicy) {
		r.coding, err = readCoding(file.Message(fileECPolicy))
	}
	if file.Has(fileEncryption) && err == nil {
		r.decrypt, err = r.fs.fileCipher(r.ctx, file.Message(fileEncryption), r.offset)
	}
	return pathError("open", r.path, cmp.Or(err, file.Err()))
}

func (r *reader) blockAt(offset int64) (block, bool) {
	for _, b := range r.blocks {
		if b.offset <= offset && offset < b.offset+b.length {
			return b, true
		}
	}
	return block{}, false
}

func (r *reader) Read(data []byte) (n int, _ error) {
	if err := cmp.Or(r.err, r.ctx.Err()); err != nil || len(data) == 0 {
		return 0, err
	}
	r.err = remote.Retry(r.ctx, readTries, func() (again bool, err error) {
		for n == 0 && r.offset < r.length {
			if r.current == nil {
				if err := r.openBlock(); err != nil {
					return false, err
				}
				continue
			}
			if n, err = r.current.Read(data); err != nil {
				r.closeBlock()
			}
			if err != nil && err != io.EOF {
				r.stale = true
				return !errors.Is(err, sasl.ErrMismatch), pathError("read", r.path, err)
			}
		}
		return false, nil
	})
	if n == 0 {
		return 0, cmp.Or(r.err, io.EOF)
	}
	if r.decrypt != nil {
		r.decrypt.XORKeyStream(data[:n], data[:n])
	}
	r.offset, r.begun = r.offset+int64(n), true
	return n, nil
}

// openBlock sets current, unless the file turns out to end at offset.
func (r *reader) openBlock() error {
	b, found := r.blockAt(r.offset)
	if !found || r.stale {
		if err := r.lookUp(); err != nil {
			return err
		}
		if b, found = r.blockAt(r.offset); r.offset >= r.length {
			return nil
		}
	}
	if !found {
		return pathError("read", r.path, fmt.Errorf("the NameNode knows no block at byte %d", r.offset))
	}
	end := min(b.offset+b.length, r.length)
	if r.wanted > r.offset {
		end = min(end, r.wanted)
	}
	if r.coding != nil {
		r.current = r.fs.readStriped(r.ctx, r.coding, b, r.offset-b.offset, end-b.offset)
	} else {
		r.current = r.fs.readReplicas(r.ctx, b, r.offset-b.offset, end-b.offset)
	}
	return nil
}

func (r *reader) closeBlock() {
	if r.current != nil {
		r.current.Close()
		r.current = nil
	}
}

func (r *reader) Close() error {
	r.closeBlock()
	r.err = pathError("read", r.path, os.ErrClosed)
	return nil
}
