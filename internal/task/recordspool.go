package task

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sort"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/task/process"
)

// recordSpool holds a split's records as its mapper reads them, so that any of them can be given again
// without decoding the input, whatever its format. It is two temporary files:
//
//	data   the records, one after another
//	index  for each record, and once more for the end: its offset in data, and the lines of its piece before it
type recordSpool struct {
	data, index  *os.File
	records      int64
	firstOfPiece []int64 // the index of each piece's first record
	longLines    int64   // that the input format has left out
}

// indexEntryBytes is two numbers of 8 bytes.
const indexEntryBytes = 16

// spoolSplit reads the attempt's split. The caller closes the result.
func (a *attempt) spoolSplit(ctx context.Context) (_ *recordSpool, err error) {
	s := &recordSpool{}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	for _, file := range []**os.File{&s.data, &s.index} {
		if *file, err = scratch.CreateUnlinked(a.scratchDir(), "records-"); err != nil {
			return nil, scratch.Explain(err)
		}
	}
	w := &spoolWriter{splitSource: &splitSource{attempt: a}, spool: s, data: bufio.NewWriter(s.data), index: bufio.NewWriter(s.index)}
	for _, piece := range a.spec.Split.Pieces {
		if err := w.addPiece(ctx, piece); err != nil {
			return nil, err
		}
	}
	return s, scratch.Explain(cmp.Or(w.addEntry(), w.data.Flush(), w.index.Flush()))
}

func (s *recordSpool) close() {
	s.data.Close() // unlinked, and no longer wanted
	s.index.Close()
}

// spoolWriter fills a recordSpool. It is also the input.Observer of the reading.
type spoolWriter struct {
	*splitSource
	spool        *recordSpool
	data, index  *bufio.Writer
	offset, line int64 // of the next record
}

func (w *spoolWriter) Read(int64) {} // The job's progress has had these bytes.

func (w *spoolWriter) SkippedLine() {
	w.line++
	w.spool.longLines++
}

func (w *spoolWriter) Write(p []byte) (int, error) {
	n, err := w.data.Write(p)
	w.offset += int64(n)
	return n, scratch.Explain(err)
}

func (w *spoolWriter) addEntry() error {
	entry := binary.LittleEndian.AppendUint64(w.index.AvailableBuffer(), uint64(w.offset))
	_, err := w.index.Write(binary.LittleEndian.AppendUint64(entry, uint64(w.line)))
	return err
}

// beginRecord notes that the next bytes start a record of so many lines.
func (w *spoolWriter) beginRecord(lines int) error {
	err := w.addEntry()
	w.spool.records++
	w.line += int64(lines)
	return scratch.Explain(err)
}

func (w *spoolWriter) addPiece(ctx context.Context, piece input.Piece) error {
	w.spool.firstOfPiece, w.line = append(w.spool.firstOfPiece, w.spool.records), 0
	if w.job.Run != nil {
		return input.EachCatRecord(ctx, w.options.FS, w.job.Input, w.spec.Split.Header, piece, w, func(record []byte) error {
			err := w.beginRecord(bytes.Count(record, []byte{'\n'}))
			if err == nil {
				_, err = w.Write(record)
			}
			return err
		})
	}
	reader, err := input.Open(ctx, w.options.FS, w.job.Input, input.Split{Pieces: []input.Piece{piece}}, w)
	if err != nil {
		return err
	}
	_, err = copyRecords(ctx, pairSpooler{w, protocol.NewWriter(w, w.job.Mapper.In)}, reader, &recordMeter{need: w.needRecord})
	return cmp.Or(err, reader.Close())
}

// pairSpooler adds the keys and values of the streaming flags, encoded for the mapper.
type pairSpooler struct {
	to      *spoolWriter
	encoder protocol.Writer
}

func (p pairSpooler) Write(key, value writable.Value) error {
	return cmp.Or(p.to.beginRecord(1), p.encoder.Write(key, value), p.encoder.Flush())
}

// entry returns where a record starts in the data, and how many lines of its piece lie before it.
func (s *recordSpool) entry(record int64) (offset, line int64, err error) {
	var entry [indexEntryBytes]byte
	_, err = s.index.ReadAt(entry[:], record*indexEntryBytes)
	return int64(binary.LittleEndian.Uint64(entry[:])), int64(binary.LittleEndian.Uint64(entry[8:])), err
}

// open returns the bytes of some records.
func (s *recordSpool) open(records span) (*io.SectionReader, error) {
	start, _, startErr := s.entry(records.from)
	end, _, endErr := s.entry(records.to)
	return io.NewSectionReader(s.data, start, end-start), cmp.Or(startErr, endErr)
}

// firstBytes returns the records that hold the first n bytes of the given ones.
func (s *recordSpool) firstBytes(records span, n int64) (span, error) {
	start, _, err := s.entry(records.from)
	count := sort.Search(int(records.length()), func(i int) bool {
		offset, _, entryErr := s.entry(records.from + int64(i))
		err = cmp.Or(err, entryErr)
		return offset-start >= n
	})
	return span{records.from, records.from + int64(count)}, err
}

// lastBytes is as in trials.
func (s *recordSpool) lastBytes(records span, n int64) (span, error) {
	all, err := s.open(records)
	if err != nil {
		return span{}, err
	}
	before, err := s.firstBytes(records, all.Size()-n+1)
	return span{max(before.to-1, records.from), records.to}, err
}

// pieceOf returns the place, in its split, of the piece that holds a record.
func (s *recordSpool) pieceOf(record int64) int {
	return sort.Search(len(s.firstOfPiece), func(i int) bool { return s.firstOfPiece[i] > record }) - 1
}

// excerpt is a mapper's source that gives the split's header, and then some of its records.
type excerpt struct {
	header []byte
	spool  *recordSpool // may be nil if there are no spans
	spans  []span
	lines  int64 // that feed has given
}

func (e *excerpt) each(context.Context, builtin.Reducer) error { return errOnlyCommands }

func (e *excerpt) feed(ctx context.Context, stdin *process.Stdin, _ protocol.Config) error {
	parts := []io.Reader{bytes.NewReader(e.header)}
	for _, records := range e.spans {
		part, err := e.spool.open(records)
		if err != nil {
			return err
		}
		parts = append(parts, part)
	}
	block, release := borrowBlock()
	defer release()
	for all := io.MultiReader(parts...); ctx.Err() == nil; {
		n, readErr := all.Read(block)
		e.lines += int64(bytes.Count(block[:n], []byte{'\n'}))
		if _, err := stdin.Write(block[:n]); err != nil {
			return err
		} else if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
	return context.Cause(ctx)
}

func (e *excerpt) records() (n int64) {
	for _, records := range e.spans {
		n += records.length()
	}
	return n
}
