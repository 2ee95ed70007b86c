package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/magic"
	"github.com/gostream/gostream/internal/format/records"
	"github.com/gostream/gostream/internal/fsys"
)

// largeCSV is the size from which a CSV file that goes whole to one mapper draws a hint.
const largeCSV = 8 << 20

// catPlanner turns the inputs of `gostream run` into splits. Given the same files and options it
// always makes the same ones, which lets --replay find a task again.
type catPlanner struct {
	*Cat
	fs        fsys.FS
	maxRecord int
	source    *Source // nil for a cluster, whose workers can read only files
	overlap   fsys.Overlap
	total     int64 // the weight of all files
	// streamsPacked takes the place of isWorthStreaming's rules under Stable.
	streamsPacked bool

	mu       sync.Mutex
	warnings []string
}

// catFile is a file or a pipe on its way to becoming pieces.
type catFile struct {
	file
	input *CatInput
	name  string // as typed or found

	// Where it should be cut.
	before                 int64     // the weight of the files before it
	wanted                 []float64 // the cuts inside it, as shares of its length
	startsSplit, endsSplit bool

	// What a look at it has shown.
	form         Form
	framing      records.Framing
	textLength   int64  // under decodedText
	header       []byte // with an LF at its end
	headerLength int64  // in the text

	pieces   []Piece
	streamed bool // it has no pieces yet, and is cut as it is read
}

func (f *catFile) isPipe() bool { return !f.Mode.IsRegular() }

func (f *catFile) piece(start, length int64) Piece {
	piece := f.file.piece(start, length)
	piece.PartitionPath = f.partitionPath()
	return piece
}

func (f *catFile) reader(ctx context.Context, fs fsys.FS) *pieceFile {
	return &pieceFile{ctx: ctx, fs: fs, piece: f.piece(0, f.Size), observer: unobserved{}}
}

func (f *catFile) afterHeader() records.Position {
	return records.Position{Offset: f.headerLength, Lines: int64(bytes.Count(f.header, []byte{'\n'}))}
}

// catStep is a split, or a file whose splits are made as it is read.
type catStep struct {
	split  Split
	stream *catFile
	// mustGive says that the stream yields a split even if it is empty, as its mapper may have no other.
	mustGive bool
}

func (p *catPlanner) warn(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// takeWarnings returns those that no split carries yet.
func (p *catPlanner) takeWarnings() []string {
	warnings := p.warnings
	p.warnings = nil
	slices.Sort(warnings)
	return warnings
}

func (p *catPlanner) canSpool() bool { return p.source != nil && p.source.streams.Dir != "" }

// plan returns the steps of the whole input, in order.
func (p *catPlanner) plan(ctx context.Context) ([]catStep, error) {
	files, err := p.list(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(files, (*catFile).isPipe); i >= 0 && p.source == nil {
		return nil, pipeOnCluster(files[i].Path)
	}
	if p.Stable {
		if err := awaitNextTick(ctx, files); err != nil {
			return nil, err
		}
	}
	if files, err = p.applyLimit(ctx, files); err != nil {
		return nil, err
	}
	for _, f := range files {
		// Only its end tells how to cut a pipe into a given number of pieces.
		if f.isPipe() && p.canSpool() && (p.Maps > 0 || p.goesWhole(f.Path)) {
			if err := p.spool(ctx, f, io.Copy); err != nil {
				return nil, err
			}
		}
	}
	if p.Stable && p.Maps == 0 {
		p.placeStableCuts(files)
	} else {
		p.placeCuts(files)
	}
	if err := p.overlap.Each(len(files), func(i int) error { return p.cut(ctx, files[i]) }); err != nil {
		return nil, err
	}
	return p.assemble(files), nil
}

// cut gives a file its pieces, or marks it as streamed.
func (p *catPlanner) cut(ctx context.Context, f *catFile) (err error) {
	if f.isPipe() {
		f.streamed = true
		return nil
	}
	if p.goesWhole(f.Path) {
		if !p.PerFile && len(f.wanted) > 0 && f.weight() >= largeCSV {
			p.warn("%s is CSV and goes whole to one mapper; to map it on all slots, say what its first row is with --header repeat, skip or none", f.name)
		}
		f.wanted, f.startsSplit, f.endsSplit = nil, true, true
	}
	f.framing = p.newFraming(f.Path)
	if len(f.wanted) > 0 || p.hasHeader() {
		if err := p.examine(ctx, f); err != nil || f.streamed {
			return err
		}
	}
	if p.hasHeader() && f.headerLength == 0 { // an empty file, which a mapper that expects a header must not get
		return nil
	}
	f.pieces, err = f.form.format().cut(ctx, p, f)
	return err
}

// examine reads a file's header, and decides by its first bytes how it is cut.
func (p *catPlanner) examine(ctx context.Context, f *catFile) error {
	var opened content
	err := p.readText(ctx, f, func(text content) (err error) {
		if opened = text; p.hasHeader() {
			f.header, f.headerLength, err = readHeader(text, f.framing, p.maxRecord)
		}
		return err
	})
	if err != nil || len(f.wanted) == 0 || f.form != wholeFile {
		return err
	}
	_, isLines := f.framing.(records.Lines)
	switch {
	case opened.isAsIs:
		f.form = storedText
	case opened.table == magic.Parquet && opened.packing == codec.None:
		f.form = parquetRows
	case opened.table == magic.Avro && opened.packing == codec.None:
		f.form = avroRows
	case opened.packing == codec.Bzip2 && opened.table == magic.None && isLines && !p.hasHeader() && f.Size >= 2*minBzip2Piece && p.Maps == 0:
		f.form = bzip2Lines
	case p.Maps > 0 && p.canSpool():
		return p.spool(ctx, f, io.Copy)
	case p.source != nil && (p.Maps > 0 || p.isWorthStreaming(f)):
		f.streamed = true
	}
	return nil
}

// readText shows read the text of a file or pipe from its start.
func (p *catPlanner) readText(ctx context.Context, f *catFile, read func(content) error) (err error) {
	stored, decoders := f.reader(ctx, p.fs), &decoders{cat: p.Cat, maxRecord: p.maxRecord}
	if !f.isPipe() && f.streamed {
		decoders.batchMemory = p.streamBatchMemory()
	}
	var text content
	switch {
	case f.isPipe():
		var pipe *pump
		if pipe, err = p.source.openPipe(ctx, f.Path, f.input.Stdin); err != nil {
			return err
		}
		defer pipe.stop()
		decoders.newSpool = func() *held { return p.source.newSpool(0) }
		var head []byte
		if head, err = pipe.head(); err == nil {
			text, err = decoders.decode(stored, head, pipe)
		}
	case f.form == storedText:
		text, err = storedFormat{}.open(decoders, stored)
	default:
		text, err = wholeFormat{}.open(decoders, stored)
	}
	defer stored.closeStream()
	if err == nil {
		err = read(text)
	}
	return stored.fail(err)
}

// findCuts returns the starts of the records at or after the wanted offsets, in a text that ends at end.
func (p *catPlanner) findCuts(f *catFile, cursor *records.Cursor, wanted []int64, end int64) ([]int64, error) {
	if _, isCSV := f.framing.(*records.CSV); isCSV && len(wanted) > 0 {
		wanted = append(slices.Clip(wanted), end) // to tell of a stray quote wherever it is
	}
	cuts, err := advanceOver(f.framing, cursor, wanted)
	if quote, unsafe := errors.AsType[*records.QuoteError](err); unsafe {
		p.warnOfQuote(f, quote)
		return cuts, nil
	}
	return cuts, err
}

// advanceOver returns where a cursor comes to stand for each wanted offset, until the text ends.
func advanceOver(framing records.Framing, cursor *records.Cursor, wanted []int64) (cuts []int64, err error) {
	for _, offset := range wanted {
		if err := framing.Advance(cursor, offset); err == io.EOF {
			break
		} else if err != nil {
			return cuts, err
		}
		cuts = append(cuts, cursor.Offset())
	}
	return cuts, nil
}

func (p *catPlanner) warnOfQuote(f *catFile, quote *records.QuoteError) {
	p.warn("%s:%d: %v, so the file cannot be cut safely from there on, and the rest goes to one mapper; "+
		"if no field holds a line end, --format lines cuts it at any line", f.name, quote.Line, quote)
}

// assemble joins the pieces of neighbouring files into splits.
func (p *catPlanner) assemble(files []*catFile) []catStep {
	var steps []catStep
	for mapper := range p.Inputs[len(p.Inputs)-1].Mapper + 1 {
		count := 0
		for count < len(files) && files[count].input.Mapper == mapper {
			count++
		}
		own := p.assembleForMapper(files[:count])
		if len(own) == 0 {
			own = []catStep{{split: p.emptySplit(mapper)}}
		}
		own[0].mustGive = !slices.ContainsFunc(own, func(step catStep) bool { return step.stream == nil })
		steps, files = append(steps, own...), files[count:]
	}
	return steps
}

func (p *catPlanner) assembleForMapper(files []*catFile) []catStep {
	var steps []catStep
	isOpen := false // the last step is a split that may take more
	for i, f := range files {
		files[i] = nil // There may be a million, and the splits take their place in memory.
		if f.streamed {
			steps, isOpen = append(steps, catStep{stream: f}), false
			continue
		}
		isOpen = isOpen && !f.startsSplit
		for i, piece := range f.pieces {
			split := p.splitOf(f)
			if !isOpen || i > 0 || !bytes.Equal(split.Header, steps[len(steps)-1].split.Header) {
				steps, isOpen = append(steps, catStep{split: split}), true
			}
			last := &steps[len(steps)-1].split
			last.Pieces = append(last.Pieces, piece)
		}
		isOpen = isOpen && !f.endsSplit
	}
	return steps
}

// splitOf returns a split, with no pieces yet, that starts in f.
func (p *catPlanner) splitOf(f *catFile) Split {
	split := Split{Mapper: f.input.Mapper}
	if p.Header == HeaderRepeat {
		split.Header = f.header
	}
	if p.PerFile {
		split.Name = f.name
	}
	return split
}

// emptySplit lets a mapper that has no input run once, as it would in a pipeline.
func (p *catPlanner) emptySplit(mapper int) Split {
	in := p.Inputs[slices.IndexFunc(p.Inputs, func(in CatInput) bool { return in.Mapper == mapper })]
	if in.Stdin {
		in.Path = stdinPath()
	}
	return Split{Mapper: mapper, Pieces: []Piece{{Path: in.Path, Form: storedText, Streamed: true}}}
}

// leadingSplits takes the splits off the start of steps, up to the first stream.
func (p *catPlanner) leadingSplits(steps []catStep) (splits []Split, rest []catStep) {
	for ; len(steps) > 0 && steps[0].stream == nil; steps = steps[1:] {
		split := steps[0].split
		split.Order, split.Warnings = len(splits), p.takeWarnings()
		splits = append(splits, split)
	}
	return splits, steps
}

// catSplits is Splits for `gostream run`.
func catSplits(ctx context.Context, fs fsys.FS, c Config) ([]Split, error) {
	p := &catPlanner{Cat: c.Cat, fs: fs, maxRecord: c.maxRecord(), overlap: fsys.NewOverlap()}
	steps, err := p.plan(ctx)
	if err != nil {
		return nil, err
	}
	splits, _ := p.leadingSplits(steps)
	return splits, locate(ctx, fs, splits, p.overlap)
}
