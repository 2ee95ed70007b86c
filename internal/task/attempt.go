package task

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/commit"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/fsys/scratch"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/shuffle/mapcache"
	"github.com/gostream/gostream/internal/task/process"
)

// attempt is the state of one running attempt.
type attempt struct {
	*Runner
	spec    Spec
	monitor *Monitor
	fail    context.CancelCauseFunc // ends the attempt, from any goroutine
	output  commit.Attempt
	claim   claim // what it holds of the memory reserve
	// needRecord waits until the attempt may hold a record of the given size, or has ended.
	needRecord func(size int) error
	folder     string // where the commands run
	tempFolder string // their TMPDIR, if the attempt has one of its own
	env        []string

	// These serve the search for bad records in skip.go.
	mapperRead int64    // the bytes that the mapper took in its last run
	leftOutput bool     // what a failed run wrote could not be removed
	withoutBad *excerpt // if set, the mapper gets this in place of the split

	// At most one of these is set, for a map in a job with a cache.
	reused    *mapcache.Entry
	recording *recording

	mu               sync.Mutex // guards result, to which the goroutines of a mapper and of a combiner add at once
	result           Result
	partitionIsEmpty bool // set by a reducer's attempt once its merge has given no record
}

func (a *attempt) count(group, name string, n int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.result.Counters.Add(group, name, n)
}

func (a *attempt) scratchDir() string {
	dirs := a.options.Scratch
	return dirs[a.spec.ID.Task%len(dirs)]
}

// makeFolder gives the commands their working folder, their temporary folder and their environment.
func (a *attempt) makeFolder() (err error) {
	a.folder = a.job.LaunchDir
	if a.cache != nil {
		a.folder = filepath.Join(a.scratchDir(), a.spec.ID.String())
		if err := os.Mkdir(a.folder, 0o700); err != nil {
			return scratch.Explain(err)
		}
		if err := a.cache.Link(a.folder); err != nil {
			return scratch.Explain(err)
		}
	}
	if a.job.PrivateTemp {
		// The name is short, because the path of a Unix socket in it may have only 107 bytes.
		if a.tempFolder, err = os.MkdirTemp(a.scratchDir(), "t"); err != nil {
			return scratch.Explain(err)
		}
	}
	a.env, err = a.variables()
	return err
}

func (a *attempt) removeFolder() (err error) {
	if a.tempFolder != "" {
		err = scratch.RemoveAll(a.tempFolder)
	}
	if a.cache != nil && a.folder != "" {
		err = errors.Join(err, scratch.RemoveAll(a.folder))
	}
	return err
}

// source holds the records that a step is given. A step calls one of its methods, once.
type source interface {
	// each passes the records to a built-in class. Sorted records come with EndGroup after the last of each key.
	each(ctx context.Context, to builtin.Reducer) error
	// feed writes the records to a command.
	feed(ctx context.Context, stdin *process.Stdin, in protocol.Config) error
}

// sink takes the records that a step makes: through Write from a built-in class, or collect from a command.
type sink interface {
	writable.Writer
	// collect reads the records that a command prints.
	collect(stdout io.Reader, out protocol.Config) error
}

// runStep runs the mapper, combiner or reducer, as name says.
func (a *attempt) runStep(ctx context.Context, name string, step *plan.Step, from source, to sink) error {
	if step.Stages == nil {
		class, err := newBuiltin(name, step.Builtin, to)
		if err != nil {
			return err
		}
		return from.each(ctx, class)
	}
	// The combiner runs beside its mapper, and must not take the numbers that the mappers are expected to have.
	leastSlot := 0
	if name == combinerStep {
		leastSlot = a.options.Slots
	}
	slot, freeSlot := a.slotNumbers.take(leastSlot)
	defer freeSlot()
	command := a.command(step.Stages)
	command.Env = withSlot(command.Env, slot)
	if step.Script != nil {
		a.asScript(&command, step)
	}
	a.recording.doubtAllowedFailures(&command)
	outcome, err := command.Run(ctx,
		func(ctx context.Context, stdin *process.Stdin) error {
			return asOwnError(from.feed(ctx, stdin, step.In))
		},
		func(stdout io.Reader) error { return to.collect(stdout, step.Out) })
	a.mu.Lock()
	a.result.Stats.CommandCPU += outcome.CPU
	a.result.Stats.CommandPeakMemory = max(a.result.Stats.CommandPeakMemory, outcome.PeakMemory)
	a.mu.Unlock()
	if name == mapperStep {
		a.mapperRead = outcome.InputRead
	}
	if outcome.IdleChild != "" && err == nil {
		a.recording.doubt()
		a.monitor.warn("the " + name + " ended and left " + outcome.IdleChild + ", which held its pipes but was idle and so was killed; make the " + name + " wait for it if it had more to do")
	}
	if step.Script != nil {
		nameScriptStage(err, step)
	}
	return blame(err, name, step)
}

func (a *attempt) command(stages [][]string) process.Command {
	return process.Command{
		Stages: stages, Dir: a.folder, Env: a.env, Timeout: a.job.Timeout, AllowNonZeroExit: a.job.AllowNonZeroExit,
		PipeBytes: pipeBytes(a.options.Slots), Stderr: a.hear, Guard: a.guard, Finder: &a.finder,
	}
}

// hear takes a line of a command's standard error: it obeys a reporter line, and passes any other on.
func (a *attempt) hear(line []byte) {
	report, isReport := bytes.CutPrefix(line, []byte(a.job.ReporterPrefix))
	if !isReport {
		a.monitor.show(redact(a.job, line))
	} else if err := a.monitor.report(report, a.job); err != nil {
		a.fail(err)
	}
}

func newBuiltin(step string, c builtin.Config, out writable.Writer) (builtin.Reducer, error) {
	if step != mapperStep {
		return builtin.NewReducer(c, out)
	}
	mapper, err := builtin.NewMapper(c, out)
	return ungrouped{mapper}, err
}

// ungrouped lets a plain writer stand where a reducer is expected, by ignoring the ends of keys.
type ungrouped struct{ writable.Writer }

func (ungrouped) EndGroup() error { return nil }

// feedRecords encodes a source's records one by one.
func feedRecords(ctx context.Context, from source, stdin io.Writer, in protocol.Config) error {
	w := protocol.NewWriter(stdin, in)
	if err := from.each(ctx, ungrouped{w}); err != nil {
		return err
	}
	return w.Flush()
}

// copyRecords moves records until from ends, and returns how many. It resets the meter of from's bytes after each.
func copyRecords(ctx context.Context, to writable.Writer, from writable.Reader, meter *recordMeter) (int64, error) {
	for n := int64(0); ; n++ {
		if n%256 == 0 && ctx.Err() != nil {
			return n, context.Cause(ctx)
		}
		key, value, err := from.Next()
		if err == io.EOF {
			return n, nil
		} else if err != nil {
			return n, err
		}
		if err := meter.passed(len(key.Data) + len(value.Data)); err != nil {
			return n, err
		}
		if err := to.Write(key, value); err != nil {
			return n, err
		}
	}
}

// collectRecords decodes a command's output one record at a time. It needs no context, as reading fails when the command is killed.
func (a *attempt) collectRecords(to writable.Writer, stdout io.Reader, out protocol.Config) error {
	meter := &recordMeter{source: stdout, need: a.needRecord}
	_, err := copyRecords(context.Background(), to, protocol.NewReader(meter, out, a.job.MaxRecord), meter)
	return err
}

func (a *attempt) countFramework(name string, n int64) { a.count(job.FrameworkGroup, name, n) }
