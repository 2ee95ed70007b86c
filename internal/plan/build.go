package plan

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gostream/gostream/dcache"
	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan/jobflags"
)

// maxReduces keeps a mistyped count from filling the memory before there is any message.
const maxReduces = 1_000_000

// builder fills in a Job. Like settings, it keeps the first error and goes on, so its steps return none.
type builder struct {
	*settings
	job        *Job
	files      fsys.FS
	inputNames []string              // the input paths in full, for the tasks' environment
	shipped    map[dcache.Entry]bool // what job.Shipped holds of the files that the user named
	cacheDir   fsys.Path             // zero if the job has no cache
	depends    []fsys.Path           // what the user says that the mapper reads
}

// Build plans the job that conf describes, and checks all that can be checked without listing its
// input or touching its output. ExitStatus gives the exit status that goes with its error.
func Build(ctx context.Context, conf *genericopts.Configuration) (*Job, error) {
	runFlags, conf, err := jobflags.TakeRunFlags(conf)
	if err != nil {
		return nil, err
	}
	s := readSettings(conf)
	if s.err != nil { // Nothing more can be said of settings that cannot be read.
		return nil, s.err
	}
	planned := &Job{Engine: s.engine(), Files: s.fileSystems(), Properties: s.values}
	planned.Name, planned.User, planned.LaunchDir = s.text("mapreduce.job.name", "streamjob"), planned.Files.User, planned.Files.WorkDir
	files := mount.New(planned.Files)
	defer files.Close()

	b := &builder{settings: s, job: planned, files: files}
	b.refuseClasses()
	b.warnOfProtections()
	b.limits()
	b.skipping()
	planned.Map, planned.Reduce, planned.CmdEnv = b.phase(job.Map), b.phase(job.Reduce), b.commandEnvironment()
	planned.Secrets = b.secrets()
	if runFlags != nil {
		b.planRun(ctx, runFlags)
	} else {
		b.planStreaming(ctx)
	}
	b.cachePaths(runFlags)
	b.destination()
	b.bucketKeys(ctx)
	b.environment()
	b.cache(ctx)
	if b.err != nil {
		return nil, redactedError{b.err, planned.Redact(b.err.Error())}
	}
	b.warnOfNames(ctx)
	b.warnOfSeparators()
	for _, warning := range b.warnings {
		planned.Warnings = append(planned.Warnings, planned.Redact(warning))
	}
	planned.Settings = b.shownSettings()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return planned, nil
}

// planStreaming plans the input, the commands, the sort and the output of the streaming flags.
func (b *builder) planStreaming(ctx context.Context) {
	b.inputFormat()
	b.shipping(ctx)
	b.parquetFields(ctx)
	b.steps(ctx)
	b.keys(ctx)
	b.outputFormat()
	b.paths()
}

// redactedError has its secrets masked in its text, and still matches its cause.
type redactedError struct {
	cause error
	text  string
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }

// MaxRecord returns the length in bytes of the longest record that conf allows.
func MaxRecord(conf *genericopts.Configuration) (int, error) {
	s := readSettings(conf)
	return s.maxRecord(), s.err
}

func (s *settings) maxRecord() int {
	return s.numberIn("gostream.record.max.mb", 256, 1, math.MaxInt32>>20) << 20
}

func (b *builder) limits() {
	planned := b.job
	planned.MemoryBytes = int64(b.number("gostream.memory.mb", 0, 1)) << 20
	planned.MaxRecord = b.maxRecord()
	planned.MaxCounters = b.number("mapreduce.job.counters.max", 10_000, 1)
	planned.MaxCounterGroup = b.number("mapreduce.job.counters.group.name.max", 128, 2)
	planned.MaxCounterName = b.number("mapreduce.job.counters.counter.name.max", 64, 2)
	planned.AllowNonZeroExit = !b.flag("stream.non.zero.exit.is.failure", true)
	planned.ReporterPrefix = b.text("stream.stderr.reporter.prefix", "reporter:")

	timeout, err := b.conf.Int("mapreduce.task.timeout", 600_000)
	b.check(err)
	if timeout > 0 && timeout < int64(math.MaxInt64/time.Millisecond/2) { // Scripts write a huge number for "never".
		planned.Timeout = time.Duration(timeout) * time.Millisecond
	}
	if b.has("gostream.values.shuffle") {
		seed, err := b.conf.Int("gostream.values.shuffle", 0)
		b.check(err)
		planned.ShuffleSeed = new(cmp.Or(seed, math.MinInt64))
	}
	for _, dir := range b.temporaryFolders() {
		if _, _, dir = fsys.Split(dir); !filepath.IsAbs(dir) {
			dir = filepath.Join(planned.LaunchDir, dir)
		}
		planned.LocalDirs = append(planned.LocalDirs, dir)
	}
}

// temporaryFolders returns none if the job leaves the choice to the machine. A cluster's files often
// set hadoop.tmp.dir to a folder of its daemons, so from a file that counts only if the user can write there.
func (b *builder) temporaryFolders() []string {
	if dirs := b.list("mapreduce.cluster.local.dir"); len(dirs) > 0 || !b.has("hadoop.tmp.dir") {
		return dirs
	}
	dir := b.word("hadoop.tmp.dir", "")
	_, _, folder := fsys.Split(dir)
	if b.conf.Origin("hadoop.tmp.dir").File != "" && (b.job.Engine != Local || unix.Access(folder, unix.W_OK) != nil) {
		return nil
	}
	return []string{dir}
}

func (b *builder) phase(kind job.TaskKind) Phase {
	name := kind.String()
	onCluster, attempts := b.job.Engine != Local, 1
	if onCluster {
		attempts = 4
	}
	phase := Phase{
		MaxAttempts:     max(1, b.number("mapreduce."+name+".maxattempts", attempts, 0)),
		FailuresPercent: b.numberIn("mapreduce."+name+".failures.maxpercent", 0, 0, 100),
		Speculative:     b.flag("mapreduce."+name+".speculative", true) && onCluster,
		RunningLimit:    b.limit("mapreduce.job.running." + name + ".limit"),
		LocalSlots:      b.limit("mapreduce.local." + name + ".tasks.maximum"),
		Env:             b.phaseEnvironment(kind),
	}
	if onCluster { // Hadoop never reads these in a local job, so a bad value must not stop one here.
		phase.MemoryMB, phase.VCores = b.limit("mapreduce."+name+".memory.mb"), b.limit("mapreduce."+name+".cpu.vcores")
	}
	return phase
}
