package task

// A map whose job skips bad records runs as any other, and costs no more, until its mapper fails. Then:
//
//  1. The mapper is tried on no input. If it fails there too, it is broken and no record is to blame.
//  2. The split's records are copied to a spool (recordspool.go), and trials find a bad one (bisect.go).
//  3. The map runs again without that record.
//  4. If it fails again, trials go through the whole split, and the map runs a last time without all that they find.
//
// Whatever a trial or a failed run prints, counts or writes is dropped. So the result is that of one mapper,
// given the split as it would be without its bad records, even if that mapper adds up what it reads.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/task/process"
)

// A bad record is shown with so much of its text, and of the mapper's last line of standard error.
const shownRecordBytes, shownStderrBytes = 80, 200

// runSkipping is run, and goes on to the steps above if they may help.
func (a *attempt) runSkipping(ctx context.Context) error {
	err := a.run(ctx)
	if !a.job.Skip.Search || !a.mayBeBadRecord(ctx, err) {
		return err
	}
	s := &search{attempt: a, ctx: ctx}
	defer func() {
		if s.spool != nil {
			s.spool.close()
		}
	}()
	return s.skipBadRecords(err, a.mapperRead)
}

// mayBeBadRecord reports whether a run ended because its mapper failed or hung, and has left nothing behind.
func (a *attempt) mayBeBadRecord(ctx context.Context, err error) bool {
	blamed, ok := errors.AsType[*stepError](err)
	if !ok || blamed.name != mapperStep || a.leftOutput || ctx.Err() != nil {
		return false
	}
	_, exited := errors.AsType[*process.ExitError](err)
	return exited || errors.Is(err, process.ErrHung)
}

// search is the state of one attempt's search. It implements trials.
type search struct {
	*attempt
	ctx   context.Context
	spool *recordSpool
	// lead is 1 if every trial starts with the split's first record, since the mapper may take that for a header.
	lead int64
	bad  []job.BadRecord // in order

	trialErr     error // of the last trial
	trialMonitor *Monitor
}

// skipBadRecords follows a run that has failed after its mapper read so many bytes.
func (s *search) skipBadRecords(failure error, mapperRead int64) error {
	broken, err := s.prepare()
	if err != nil {
		return searchEnded(failure, err)
	} else if broken {
		return fmt.Errorf("%w; it fails on no input too, so no record is to blame", firstCause(failure))
	}

	suspects, err := s.spool.firstBytes(span{0, s.spool.records}, mapperRead-int64(len(s.spec.Split.Header)))
	if err != nil {
		return searchEnded(failure, err)
	}
	suspects.from = min(s.lead, suspects.to)
	find := findAny
	if s.spec.SkipsLeft == 0 {
		find = findFirst
	}
	index, err := find(s, suspects)
	if err == nil {
		err = s.found(index)
	}
	if err != nil {
		return searchEnded(failure, err)
	}
	if failure = s.runWithoutBad(); !s.mayBeBadRecord(s.ctx, failure) {
		return failure
	}

	s.bad = nil
	if err := findEach(s, span{s.lead, s.spool.records}, s.found); err != nil {
		return searchEnded(failure, err)
	}
	if failure = s.runWithoutBad(); s.mayBeBadRecord(s.ctx, failure) {
		return searchEnded(failure, errNoSingleRecord)
	}
	return failure
}

// prepare spools the split and sets lead, unless the mapper turns out to be broken.
func (s *search) prepare() (broken bool, err error) {
	mayNeedHeader := s.job.Input.MayStartWithHeader(s.spec.Split)
	if broken, err = s.failsOn(); err != nil || broken && !mayNeedHeader {
		return broken, err
	}
	if s.spool, err = s.spoolSplit(s.ctx); err != nil || !mayNeedHeader || s.spool.records == 0 {
		return broken, err
	}
	if fails, err := s.failsOn(span{0, 1}); err != nil || fails {
		return broken, err
	}
	s.lead = 1
	return false, nil
}

// tooManyError is the failure of the trial that found one more bad record than the attempt may leave out.
type tooManyError struct {
	error
	bad []job.BadRecord // that one is the last
}

func (e *tooManyError) Unwrap() error { return e.error }

func (e *tooManyError) Error() string { return "bad record " + e.bad[len(e.bad)-1].String() }

// hint names the records that would have been left out.
func (e *tooManyError) hint(advice string) string {
	const maxNamed = 10
	var places []string
	for _, record := range e.bad[:min(len(e.bad)-1, maxNamed)] {
		places = append(places, record.Place)
	}
	if more := len(e.bad) - 1 - maxNamed; more > 0 {
		places = append(places, fmt.Sprintf("and %d more", more))
	}
	if len(places) == 0 {
		return advice
	}
	return advice + "\nbad records before it in this task: " + strings.Join(places, ", ")
}

// searchEnded returns the error of a map whose search has stopped for the given reason.
func searchEnded(failure, reason error) error {
	if _, tooMany := errors.AsType[*tooManyError](reason); tooMany || errors.Is(reason, context.Canceled) {
		return reason
	} else if reason == errNoSingleRecord {
		return fmt.Errorf("%w; %v, so the cause is several records together, or not the input", firstCause(failure), reason)
	}
	return fmt.Errorf("%w; the search for a bad record failed: %v", firstCause(failure), reason)
}

// firstCause leaves out the errors of cleaning up after a mapper's failure.
func firstCause(failure error) error {
	blamed, _ := errors.AsType[*stepError](failure)
	return blamed
}

func (s *search) lastBytes(records span, n int64) (span, error) { return s.spool.lastBytes(records, n) }

func (s *search) try(records span) (read span, fails bool, err error) {
	if fails, err = s.failsOn(span{0, s.lead}, records); err != nil || !fails {
		return span{}, false, err
	}
	lead, err := s.spool.open(span{0, s.lead})
	if err == nil {
		read, err = s.spool.firstBytes(records, s.mapperRead-int64(len(s.spec.Split.Header))-lead.Size())
	}
	return read, true, err
}

// failsOn runs a trial. It has a working folder and a folder for side files of its own, and its standard error is not shown.
func (s *search) failsOn(spans ...span) (bool, error) {
	a := s.attempt
	shown := a.monitor
	s.trialMonitor = &Monitor{}
	a.monitor = s.trialMonitor
	defer func() { a.monitor = shown }()

	if err := cmp.Or(a.removeFolder(), a.openOutput(s.ctx)); err != nil {
		return false, err
	}
	if s.trialErr = a.makeFolder(); s.trialErr == nil {
		from := &excerpt{header: a.spec.Split.Header, spool: s.spool, spans: spans}
		s.trialErr = a.runStep(s.ctx, mapperStep, a.job.MapperOf(a.spec.Split), from, nowhere{})
	}
	if err := a.output.Abort(); err != nil {
		return false, err
	}
	if a.mayBeBadRecord(s.ctx, s.trialErr) {
		return true, nil
	}
	return false, s.trialErr
}

// nowhere is the sink of a trial.
type nowhere struct{}

func (nowhere) Write(_, _ writable.Value) error { return nil }

func (nowhere) collect(stdout io.Reader, _ protocol.Config) error {
	_, err := io.Copy(io.Discard, stdout)
	return err
}

// found notes the record that the last trial has failed on alone.
func (s *search) found(index int64) error {
	record := job.BadRecord{Index: index, Reason: s.job.Redact(s.trialErr.Error())}
	if errors.Is(s.trialErr, process.ErrHung) {
		record.Reason = fmt.Sprintf("%v for %v", process.ErrHung, s.job.Timeout)
	}
	for _, line := range slices.Backward(s.trialMonitor.lastLines()) {
		if line = strings.TrimSpace(line); line != "" {
			record.Reason += " (" + cutShort(line, shownStderrBytes) + ")"
			break
		}
	}
	var placeErr, textErr error
	record.Place, placeErr = s.placeOf(index)
	record.Text, textErr = s.textOf(index)
	if err := cmp.Or(placeErr, textErr); err != nil {
		return err
	}
	if s.bad = append(s.bad, record); len(s.bad) <= s.spec.SkipsLeft {
		return nil
	}
	s.monitor = s.trialMonitor // so that the failure shows what the mapper said of this record
	return &tooManyError{s.trialErr, s.bad}
}

// placeOf returns a record's file and first line. In a file that has no lines, each record counts as one.
func (s *search) placeOf(index int64) (string, error) {
	piece := s.spec.Split.Pieces[s.spool.pieceOf(index)]
	_, line, err := s.spool.entry(index)
	name := s.job.Redact(s.shownName(piece))
	if before, known := s.lineCounts.Before(s.ctx, s.options.FS, s.job.Input, piece); known {
		return fmt.Sprintf("%s:%d", name, before+line+1), err
	}
	return fmt.Sprintf("%s, line %d of the piece at byte %d,", name, line+1, piece.Start), err
}

// shownName is short for a file below the folder in which the job was started.
func (s *search) shownName(piece input.Piece) string {
	switch {
	case piece.Path == s.job.Input.StoredStdin:
		return "/dev/stdin"
	case !piece.Path.IsLocal():
		return piece.Path.String()
	}
	if below, err := filepath.Rel(s.job.LaunchDir, piece.Path.Path); err == nil && filepath.IsLocal(below) {
		return below
	}
	return piece.Path.Path
}

func (s *search) textOf(index int64) (string, error) {
	record, err := s.spool.open(span{index, index + 1})
	if err != nil {
		return "", err
	}
	// More is read than is shown, since a secret that is cut in two would not be masked.
	text, err := io.ReadAll(io.LimitReader(record, usualRecordBytes))
	return cutShort(s.job.Redact(string(bytes.TrimSuffix(text, []byte{'\n'}))), shownRecordBytes), err
}

func cutShort(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:limit] + "..."
}

// runWithoutBad runs the map afresh on all records but the bad ones.
func (s *search) runWithoutBad() error {
	a := s.attempt
	if err := a.removeFolder(); err != nil {
		return err
	}
	a.withoutBad = &excerpt{header: a.spec.Split.Header, spool: s.spool}
	next := int64(0)
	for _, record := range s.bad {
		a.withoutBad.spans, next = append(a.withoutBad.spans, span{next, record.Index}), record.Index+1
	}
	a.withoutBad.spans = append(a.withoutBad.spans, span{next, s.spool.records})
	a.result = Result{Skipped: s.bad, Stats: a.result.Stats}
	a.monitor.forgetCounters()
	return a.run(s.ctx)
}

// mapWithoutBadTo is mapTo for a map that runs again without its bad records.
func (s *splitSource) mapWithoutBadTo(ctx context.Context, to sink) error {
	err := s.runStep(ctx, mapperStep, s.job.MapperOf(s.spec.Split), s.withoutBad, to)
	s.records, s.skipped = s.withoutBad.records(), s.withoutBad.spool.longLines
	if s.job.Run != nil {
		s.records = s.withoutBad.lines
	}
	return err
}
