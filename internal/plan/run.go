package plan

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
	"github.com/gostream/gostream/internal/shuffle/partition"
)

// Run is what only a job of `gostream run` has. Its records are lines that are never changed, where a streaming
// job's are keys and values; its commands are a shell's; and its input is as Job.Input.Cat says.
type Run struct {
	Mappers       []Step // by input.Split.Mapper; Job.Mapper is the first
	Order         keyfield.LineOrder
	MemoryPercent int // of the machine's memory, in place of Job.MemoryBytes
}

// MapperOf returns the mapper that reads a split.
func (j *Job) MapperOf(split input.Split) *Step {
	if j.Run == nil {
		return &j.Mapper
	}
	return &j.Run.Mappers[split.Mapper]
}

// planRun plans the input, the commands, the sort and the output of `gostream run`, whose flags have been checked.
func (b *builder) planRun(ctx context.Context, flags *jobflags.RunFlags) {
	planned := b.job
	planned.Run = &Run{}
	planned.Run.Order, _ = flags.Order()
	b.runLimits(flags)
	b.runInput(flags)
	b.shipping(ctx)

	for _, text := range flags.Map {
		planned.Run.Mappers = append(planned.Run.Mappers, b.shellStep(ctx, mapperRole, text))
	}
	if len(flags.Map) == 0 {
		planned.Run.Mappers = []Step{{}}
	}
	planned.Mapper = planned.Run.Mappers[0]
	if flags.Sorts() {
		planned.Reduces = b.numberIn("mapreduce.job.reduces", 1, 1, maxReduces)
		planned.Reducer = b.shellStep(ctx, reducerRole, flags.Reduce)
	}
	if flags.Combine != "" {
		planned.Combiner = new(b.shellStep(ctx, combinerRole, flags.Combine))
	}
	if planned.Reduces > 1 {
		planned.Partition.Kind = partition.Sampled
	}

	b.compression()
	b.outputFolder(cmp.Or(flags.Output, standardStream), "-o", func(typed string) (fsys.Path, error) {
		files, name := b.asTyped(typed)
		return files.Qualify(name)
	})
	planned.Commit.Overwrite = planned.Commit.Overwrite || flags.Overwrite
	b.warnOfStreamingProperties()
}

func (b *builder) runLimits(flags *jobflags.RunFlags) {
	planned := b.job
	if !b.has("mapreduce.task.timeout") {
		planned.Timeout = 0
	}
	if flags.Memory != "" {
		const leastMemory = 1 << 20
		planned.MemoryBytes, planned.Run.MemoryPercent, _ = flags.MemorySize()
		if planned.Run.MemoryPercent == 0 {
			planned.MemoryBytes = max(planned.MemoryBytes, leastMemory)
		}
	}
	if len(flags.Temp) > 0 {
		planned.LocalDirs = nil
	}
	for _, dir := range flags.Temp {
		planned.LocalDirs = append(planned.LocalDirs, b.inLaunchDir(dir).Path)
	}
}

// mapSlots returns how many mappers run at once, or 0 on a cluster that has not been told.
func (j *Job) mapSlots() int {
	if j.Engine == Local {
		return cmp.Or(j.Map.LocalSlots, runtime.GOMAXPROCS(0))
	}
	return j.Map.RunningLimit
}

func (b *builder) runInput(flags *jobflags.RunFlags) {
	planned := b.job
	cat := &input.Cat{
		Format: flags.Format, Columns: flags.ColumnNames(), Memory: planned.MemoryBytes,
		Header: flags.Header, RecordStart: flags.RecordStart, RecordLines: flags.RecordLines,
		PerFile: flags.PerFile, Limit: int64(flags.Limit), Slots: planned.mapSlots(), Maps: flags.Maps, Sorted: flags.Sorts(),
	}
	planned.Input = input.Config{Cat: cat, Stdin: flags.ReadsStdin(), MaxRecord: planned.MaxRecord}
	paths := flags.Input
	if len(paths) == 0 {
		paths = []string{standardStream}
	}
	for i, typed := range paths {
		in := input.CatInput{Typed: typed, Stdin: typed == standardStream}
		if len(flags.Map) > 1 {
			in.Mapper = i
		}
		if !in.Stdin {
			b.qualifyInput(&in)
		}
		cat.Inputs = append(cat.Inputs, in)
	}
}

func (b *builder) qualifyInput(in *input.CatInput) {
	files, name := b.asTyped(in.Typed)
	var err error
	if in.Path, err = files.Qualify(name); err == nil {
		in.Pattern, err = files.QualifyGlob(name)
	}
	b.check(err)
	literal := in.Path
	literal.Path = glob.Escape(literal.Path)
	b.job.Input.Paths = append(b.job.Input.Paths, literal)
	if _, err := os.Lstat(in.Path.Path); glob.HasWildcard(name) && (err != nil || !in.Path.IsLocal()) {
		b.job.Input.Paths = append(b.job.Input.Paths, in.Pattern)
	}
}

// asTyped returns the file systems by which to resolve a path of the command line, and the name to give them.
// A path with no scheme means what it means to the shell, unless the job runs on YARN or -D names another default.
func (b *builder) asTyped(typed string) (mount.Config, string) {
	files := b.job.Files
	if b.job.Engine == YARN || b.conf.Origin("fs.defaultFS").Option == "-D" {
		return files, typed
	}
	if scheme, _, _ := fsys.Split(typed); scheme != "" {
		if _, err := os.Lstat(typed); err != nil {
			return files, typed
		}
		typed = "./" + typed
	}
	// To the kernel, ".." is the parent of where a link leads. Cleaning the path would take the link's own.
	if end := strings.LastIndex("/"+typed+"/", "/../"); end >= 0 {
		through, rest := typed[:end+len("..")], typed[end+len(".."):]
		if !filepath.IsAbs(through) {
			through = b.job.LaunchDir + "/" + through
		}
		if folder, err := filepath.EvalSymlinks(through); err == nil {
			typed = folder + rest
		}
	}
	return files.OnLocalDisk(), typed
}

// warnOfStreamingProperties names those that only the streaming flags obey.
func (b *builder) warnOfStreamingProperties() {
	ofStreaming := []string{"stream.map.*", "stream.reduce.*", "stream.combine.*", "stream.num.*", "stream.recordreader.*", "mapreduce.input.*",
		"mapreduce.partition.*", "mapreduce.job.output.*", "mapreduce.job.maps", "mapred.partitioner.class", "textinputformat.*",
		"mapreduce.output.textoutputformat.*", "gostream.barekeys", "gostream.values.shuffle"}
	for _, name := range slices.Sorted(maps.Keys(b.values)) {
		if matches(ofStreaming, name) && b.conf.Origin(name).File == "" {
			b.warn("%s has no effect on gostream run; gostream run --help lists its options", name)
		}
	}
}
