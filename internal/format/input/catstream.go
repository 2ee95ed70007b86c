package input

// A pipe or a compressed file can be read only from its start, and its length is known only at its end.
// It is therefore cut in rounds. A round is copied to a spool and cut into a piece for each slot, and the next is
// read while those are mapped. What follows a round's last whole record starts the next.
//
// Rounds begin small, so that mappers start soon, and grow, so that few are started. The last is cut as a file
// of its size would be. A pipe's round also ends when its lines have waited too long.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gostream/gostream/internal/format/lines"
	"github.com/gostream/gostream/internal/format/records"
)

const (
	firstStreamPiece = 1 << 20
	roundGrowth      = 4
	// A round is at most largestRound, unless that makes its pieces smaller than smallestGrownPiece.
	largestStreamPiece = 32 << 20
	largestRound       = 256 << 20
	smallestGrownPiece = 4 << 20

	// How long a pipe's lines wait for their round to fill.
	unsortedPatience = 400 * time.Millisecond
	sortedPatience   = 2 * time.Second
)

// roundEnd is why a round ended.
type roundEnd uint8

const (
	roundFull   roundEnd = iota
	pipeSilent           // nothing has come lately, so all slots may share what there is
	pipeSlow             // more is coming, and will go to the other slots
	streamEnded          // there is no next round
)

// streamCutter cuts one pipe or compressed file.
type streamCutter struct {
	*catPlanner
	file *catFile
	text *pump

	spool      *held
	start, end records.Position // of the text in the spool that no piece has yet

	needsHeader bool
	unsafe      bool // a quote has been met after which there is no safe cut
	mustGive    bool // as in catStep, until a split has been given
}

// deliverSteps hands out the splits that follow the listed ones.
func (p *catPlanner) deliverSteps(ctx context.Context, steps []catStep) error {
	for _, step := range steps {
		var err error
		if step.stream == nil {
			step.split.Order, step.split.Warnings = p.source.order, p.takeWarnings()
			err = p.source.deliver(ctx, step.split)
		} else {
			err = p.readText(ctx, step.stream, func(text content) error { return p.cutStream(ctx, step, text) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *catPlanner) cutStream(ctx context.Context, step catStep, text io.Reader) error {
	k := &streamCutter{catPlanner: p, file: step.stream, text: startPump(ctx, text), spool: p.source.newSpool(0),
		needsHeader: p.hasHeader(), mustGive: step.mustGive}
	defer func() {
		k.text.stop()
		if !k.file.isPipe() {
			k.text.wait() // before the file is closed
		}
	}()
	k.file.framing = p.newFraming(k.file.Path)
	slots := int64(max(p.Slots, 1))
	largest := min(slots*largestStreamPiece, max(largestRound, slots*smallestGrownPiece))
	for size := slots * firstStreamPiece; ; {
		if err := p.source.awaitRoom(ctx, int(2*slots)+1); err != nil {
			return err
		}
		// A record that is longer than a round doubles it, so that searching it again takes linear time.
		ended, err := k.fillRound(max(size, 2*k.length()))
		if err == nil {
			err = k.cutRound(ctx, ended)
		}
		if err != nil || ended == streamEnded {
			return err
		}
		if ended == roundFull {
			size = min(size*roundGrowth, largest)
		}
	}
}

func (k *streamCutter) length() int64 { return k.end.Offset - k.start.Offset }

// fillRound spools text until there are size bytes to cut.
func (k *streamCutter) fillRound(size int64) (roundEnd, error) {
	patience := unsortedPatience
	if k.Sorted {
		patience = sortedPatience
	}
	var timeout <-chan time.Time
	var lastArrival time.Time
	for k.length() < size {
		chunk, err := k.text.next(size-k.length(), timeout)
		switch {
		case err == io.EOF:
			return streamEnded, nil
		case err != nil:
			return 0, err
		case len(chunk) == 0 && time.Since(lastArrival) > patience/2:
			return pipeSilent, nil
		case len(chunk) == 0:
			return pipeSlow, nil
		}
		if _, err := k.spool.Write(chunk); err != nil {
			return 0, err
		}
		k.end.Offset += int64(len(chunk))
		k.end.Lines += int64(bytes.Count(chunk, []byte{'\n'}))
		if lastArrival = time.Now(); timeout == nil && k.file.isPipe() {
			timeout = time.After(patience)
		}
	}
	return roundFull, nil
}

func (k *streamCutter) textFrom(offset int64) (io.Reader, error) {
	return io.LimitReader(k.spool.reader(offset), k.end.Offset-offset), nil
}

func (k *streamCutter) cursorAt(p records.Position) *records.Cursor {
	text, _ := k.textFrom(p.Offset)
	return records.NewCursor(text, p, k.textFrom)
}

// cutRound hands out the whole records of the spool.
func (k *streamCutter) cutRound(ctx context.Context, ended roundEnd) error {
	if err := k.takeHeader(ended); err != nil {
		return err
	}
	cuts, err := k.findRoundCuts(ended)
	if err != nil {
		return err
	}
	var splits []Split
	start := k.start.Offset
	for _, cut := range cuts {
		if cut > start || k.mustGive && ended == streamEnded {
			split := k.splitOf(k.file)
			split.Pieces = []Piece{k.spool.piece(k.file.Path, start, cut-start)}
			split.Pieces[0].Version = k.file.version()
			split.Pieces[0].Form, split.Order, split.Warnings = storedText, k.source.order+len(splits), k.takeWarnings()
			splits, start, k.mustGive = append(splits, split), cut, false
		}
	}
	if len(splits) == 0 {
		return nil
	}
	full := k.spool
	if err := k.startRound(start); err != nil {
		return err
	}
	return k.source.offer(ctx, full, splits)
}

// startRound moves the text from offset on to a new spool.
func (k *streamCutter) startRound(offset int64) error {
	rest, _ := k.textFrom(offset)
	k.spool, k.start = k.source.newSpool(offset), records.Position{Offset: offset, Lines: k.end.Lines}
	_, err := io.Copy(writerFunc(func(b []byte) (int, error) {
		k.start.Lines -= int64(bytes.Count(b, []byte{'\n'}))
		return k.spool.Write(b)
	}), rest)
	k.spool.linesBefore = k.start.Lines
	return err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

// takeHeader moves the start past the first record, once that is whole.
func (k *streamCutter) takeHeader(ended roundEnd) (err error) {
	f := k.file
	if !k.needsHeader {
		return nil
	}
	if ended != streamEnded && k.length() <= int64(k.maxRecord) && k.newFraming(f.Path).Advance(k.cursorAt(k.start), 0) != nil {
		return nil
	}
	text, _ := k.textFrom(0)
	f.header, f.headerLength, err = readHeader(text, f.framing, k.maxRecord)
	k.start, k.needsHeader = f.afterHeader(), false
	return err
}

// findRoundCuts returns the ends of the round's pieces.
func (k *streamCutter) findRoundCuts(ended roundEnd) (cuts []int64, err error) {
	if !k.needsHeader && !k.unsafe {
		cuts, err = advanceOver(k.file.framing, k.cursorAt(k.start), append(k.wantedCuts(ended), k.end.Offset))
	}
	quote, isQuote := errors.AsType[*records.QuoteError](err)
	switch {
	case isQuote && (!quote.Unclosed || ended == streamEnded):
		k.unsafe = true
		k.warnOfQuote(k.file, quote)
	case err != nil && !isQuote:
		return nil, err
	}
	if ended == streamEnded {
		return append(cuts, k.end.Offset), nil
	}
	if k.needsHeader || k.unsafe {
		return cuts, nil
	}
	last := k.start.Offset
	if len(cuts) > 0 {
		last = cuts[len(cuts)-1]
	}
	last = k.lastRecordEnd(last)
	if k.end.Offset-last <= int64(k.maxRecord) {
		return append(cuts, last), nil
	} else if isQuote {
		return nil, fmt.Errorf("%w, or %w", quote, lines.TooLong(k.maxRecord))
	}
	return nil, lines.TooLong(k.maxRecord)
}

func (k *streamCutter) wantedCuts(ended roundEnd) []int64 {
	pieces := k.Slots
	switch ended {
	case streamEnded:
		cuts := k.cutsIn(k.length())
		for i := range cuts {
			cuts[i] += k.start.Offset
		}
		return cuts
	case pipeSlow:
		pieces = min(pieces, 1+int(k.length()/firstStreamPiece))
	}
	return evenCuts(k.start.Offset, k.end.Offset, pieces)
}

// lastRecordEnd returns where the spool's last whole record ends, given where one starts.
// Whatever error stops it is met again in the next round.
func (k *streamCutter) lastRecordEnd(start int64) int64 {
	const likelyReach = 64 << 10
	for _, target := range []int64{k.end.Offset - likelyReach, 0} {
		cursor, end := k.cursorAt(records.Position{Offset: start}), start
		for ; k.file.framing.Advance(cursor, target) == nil; target = 0 {
			end = cursor.Offset()
		}
		if end > start {
			return end
		}
	}
	return start
}

// spool copies text from f to a spool, and makes f stand for the length that copy returns.
func (p *catPlanner) spool(ctx context.Context, f *catFile, copy func(spool io.Writer, text io.Reader) (int64, error)) error {
	spool := p.source.newSpool(0)
	var length int64
	err := p.readText(ctx, f, func(text content) (err error) {
		length, err = copy(spool, text)
		return err
	})
	f.held, f.Size, f.Mode, f.form = spool, length, 0, storedText
	return err
}
