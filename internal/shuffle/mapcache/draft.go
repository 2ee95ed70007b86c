package mapcache

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io/fs"

	"github.com/klauspost/compress/s2"

	"github.com/gostream/gostream/internal/fsys"
)

// Draft is an entry that is being written. A job does not fail for the sake of its cache, so a Draft only notes
// its first error, ignores whatever follows, and tells at Publish. End it with Publish or Discard.
// It is not safe for concurrent use.
type Draft struct {
	folder Folder
	name   Name
	path   fsys.Path
	mode   fs.FileMode
	file   draftFile
	packer *s2.Writer // of the current section
	start  int64      // of the current section
}

// draftFile counts and sums the bytes that go into a file, and drops the file at the first error.
type draftFile struct {
	writer   fsys.Writer // nil once it has ended
	size     int64
	checksum uint32
	err      error
}

func (f *draftFile) Write(p []byte) (int, error) {
	if f.writer != nil {
		f.size, f.checksum = f.size+int64(len(p)), crc32.Update(f.checksum, crc32.IEEETable, p)
		if _, f.err = f.writer.Write(p); f.err != nil {
			f.abort() // at once, as the job may need the space
		}
	}
	return len(p), nil
}

// abort leaves what it cannot remove to Prune.
func (f *draftFile) abort() {
	if f.writer != nil {
		_ = f.writer.Abort()
		f.writer = nil
	}
}

// NewDraft starts an entry, whose writes end with ctx.
func (f Folder) NewDraft(ctx context.Context, name Name) *Draft {
	d := &Draft{folder: f, name: name, path: f.pathOf(name)}
	if !d.path.IsObjectStore() { // An object appears only when it is whole, and needs no other name until then.
		d.path = d.path.Dir().Join(string(name.Key) + "." + rand.Text()[:12] + draftSuffix)
	}
	options := []s2.WriterOption{s2.WriterConcurrency(1), s2.WriterBlockSize(blockBytes)}
	if d.path.IsLocal() {
		options = append(options, s2.WriterCustomEncoder(packWhereItPays()))
	}
	d.packer = s2.NewWriter(&d.file, options...)
	if d.mode, d.file.err = f.prepare(ctx, name.Recipe); d.file.err != nil {
		return d
	}
	if writer, err := f.FS.Create(ctx, d.path); err != nil {
		d.file.err = err
	} else {
		d.file.writer = writer
	}
	return d
}

// packWhereItPays returns an encoder of S2 blocks for a local disk, where compression that does not halve a block
// costs more time than it saves. Such a block is followed by so many times its size in plain ones, and then the encoder tries again.
func packWhereItPays() func(dst, block []byte) int {
	const plainStretch, leftPlain = 63, 0 // To package s2, a length of 0 means that the block stays as it is.
	plainLeft, packed := 0, []byte(nil)
	return func(dst, block []byte) int {
		if plainLeft > 0 {
			plainLeft -= len(block)
			return leftPlain
		}
		// Encode starts with the block's length, which the stream's writer has written already.
		//lint:ignore SA1019 S2 is frozen, not faulty, and its successor would be one more module.
		packed = s2.Encode(packed[:cap(packed)], block)
		_, lengthBytes := binary.Uvarint(packed)
		if len(packed) > len(block)/2 {
			plainLeft = plainStretch * len(block)
			return leftPlain
		}
		return copy(dst, packed[lengthBytes:])
	}
}

// Write adds to the current section, and never fails.
func (d *Draft) Write(p []byte) (int, error) {
	if d.file.writer == nil {
		return len(p), nil
	}
	return d.packer.Write(p)
}

// EndSection returns the section that holds what was written since the last call.
func (d *Draft) EndSection() Section {
	_ = d.packer.Close() // It fails only if its file does, which never says so.
	d.packer.Reset(&d.file)
	ended := Section{d.start, d.file.size - d.start}
	d.start = d.file.size
	return ended
}

// Publish adds the summary, and makes the entry appear. All sections must have ended.
func (d *Draft) Publish(ctx context.Context, summary Summary) error {
	defer d.Discard()
	summary.Key = d.name.Key
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(summary); err != nil {
		return err
	}
	end := encoded.Bytes()
	for _, n := range []uint32{d.file.checksum, uint32(len(end)), crc32.ChecksumIEEE(end)} {
		end = binary.BigEndian.AppendUint32(end, n)
	}
	if d.file.Write(append(end, footerMark...)); d.file.writer == nil {
		return d.file.err
	}
	if err := d.file.writer.Close(); errors.Is(err, fs.ErrExist) { // Another job has made the same object.
		return nil
	} else if err != nil {
		return err
	}
	if final := d.folder.pathOf(d.name); d.path != final {
		if err := d.folder.chmod(ctx, d.path, d.mode&0o666); err != nil {
			return err
		}
		if err := d.folder.FS.Rename(ctx, d.path, final); err != nil {
			return err
		}
	}
	d.file.writer = nil
	return nil
}

// Discard drops the draft. After Publish it does nothing.
func (d *Draft) Discard() { d.file.abort() }
