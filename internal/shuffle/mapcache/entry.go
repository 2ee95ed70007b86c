package mapcache

// An entry is written from start to end, and read from its end:
//
//	entry   = sections, summary, footer
//	section = an S2 stream: what one run of a command printed, or a side file
//	summary = a gob of Summary
//	footer  = uint32 CRC-32 of the sections, uint32 length of the summary, uint32 CRC-32 of the summary, footerMark
//
// Numbers are big-endian. What a command printed is kept as it came, and not sorted. So an entry does not depend
// on the reducer, the memory budget or the form that records take in the sort.
//
// Nothing is synced, since an entry that a power cut has damaged is found out and made again.

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/klauspost/compress/s2"

	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
)

const (
	footerMark  = "gostream cache 1\n"
	footerBytes = int64(12 + len(footerMark))
	blockBytes  = 128 << 10 // of S2
)

// ErrDamaged marks an entry that is not as it was written.
var ErrDamaged = errors.New("the entry is damaged")

// Summary is all of a map's result but its bulk. It holds no command and no setting, as those may hold secrets.
// gob goes by the names of fields, so none may be renamed.
type Summary struct {
	Key  Digest
	Task int // the map's number in the job that ran it

	// These two only tell a person what the entry is.
	Program string // the name of the mapper's script or program
	Input   string // the split's first file

	Outputs   []Output   // in the order in which they were printed
	SideFiles []SideFile // a folder comes before its content
	// LacksSideFiles means that the map may have written some, and that its job dropped them, as it had no output folder.
	LacksSideFiles bool

	Counted  job.Counters // by gostream
	Reported job.Counters // by the commands
	Warnings []string
}

// Section is a range of an entry's bytes.
type Section struct{ Offset, Length int64 }

// Output is what one run of the mapper or the combiner printed.
type Output struct {
	Part    int // the partition that the combiner was given
	Printed Section
}

// SideFile is a file or folder that the mapper made in mapreduce.task.output.dir.
type SideFile struct {
	Name    string
	Mode    fs.FileMode
	Content Section
}

// Entry is a checked copy of an entry.
type Entry struct {
	Summary
	copied io.ReaderAt
}

// Spool is an empty local file.
type Spool interface {
	io.Writer
	io.ReaderAt
}

// Fetch copies an entry to the spool that newSpool returns, and checks it. The result is valid while the spool is.
// The error matches fs.ErrNotExist if there is no such entry, and ErrDamaged if there was one, which is then removed.
func (f Folder) Fetch(ctx context.Context, name Name, newSpool func() (Spool, error)) (*Entry, error) {
	path := f.pathOf(name)
	file, err := f.FS.Open(ctx, path, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	spool, err := newSpool()
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(spool, file)
	if err != nil {
		return nil, err
	}
	entry, err := check(spool, size, name.Key)
	if errors.Is(err, ErrDamaged) {
		_ = f.remove(ctx, path) // Only an object store needs that, as it does not let a new entry replace it.
	}
	return entry, err
}

func check(copied io.ReaderAt, size int64, key Digest) (*Entry, error) {
	summary, sectionsEnd, want, err := readSummary(copied, size)
	if err != nil {
		return nil, err
	}
	checksum := crc32.NewIEEE()
	if _, err := io.Copy(checksum, io.NewSectionReader(copied, 0, sectionsEnd)); err != nil {
		return nil, err
	}
	if checksum.Sum32() != want || summary.Key != key {
		return nil, fmt.Errorf("%w: it has a wrong checksum, or is another map's", ErrDamaged)
	}
	return &Entry{summary, copied}, nil
}

// readSummary also returns where the sections end, and the checksum that they should have.
func readSummary(entry io.ReaderAt, size int64) (summary Summary, sectionsEnd int64, checksum uint32, _ error) {
	footer := make([]byte, footerBytes)
	if size >= footerBytes {
		if _, err := entry.ReadAt(footer, size-footerBytes); err != nil {
			return summary, 0, 0, err
		}
	}
	length := int64(binary.BigEndian.Uint32(footer[4:]))
	if sectionsEnd = size - footerBytes - length; sectionsEnd < 0 || !bytes.HasSuffix(footer, []byte(footerMark)) {
		return summary, 0, 0, fmt.Errorf("%w: its end is missing", ErrDamaged)
	}
	// The length is not yet known to be right, so the summary is checked before any memory is spent on it.
	actual := crc32.NewIEEE()
	if _, err := io.Copy(actual, io.NewSectionReader(entry, sectionsEnd, length)); err != nil {
		return summary, 0, 0, err
	}
	if actual.Sum32() != binary.BigEndian.Uint32(footer[8:]) || gob.NewDecoder(io.NewSectionReader(entry, sectionsEnd, length)).Decode(&summary) != nil {
		return summary, 0, 0, fmt.Errorf("%w: its summary has a wrong checksum", ErrDamaged)
	}
	return summary, sectionsEnd, binary.BigEndian.Uint32(footer), nil
}

// Open returns the bytes that were written to a section.
func (e *Entry) Open(s Section) io.Reader {
	return s2.NewReader(io.NewSectionReader(e.copied, s.Offset, s.Length), s2.ReaderMaxBlockSize(blockBytes))
}

// Describe reads only the summary of a file that Files has listed.
func (f Folder) Describe(ctx context.Context, file File) (Summary, error) {
	summary, _, _, err := readSummary(remoteFile{ctx, f.FS, file.Path}, file.Size)
	return summary, err
}

// remoteFile opens its file anew for each read.
type remoteFile struct {
	ctx   context.Context
	files fsys.FS
	path  fsys.Path
}

func (r remoteFile) ReadAt(p []byte, offset int64) (int, error) {
	file, err := r.files.Open(fsys.WithReadLength(r.ctx, int64(len(p))), r.path, offset)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.ReadFull(file, p)
}
