package plan

import (
	"fmt"
	"math"
	"strings"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
	"github.com/gostream/gostream/internal/plan/jobflags"
)

// standardStream stands for standard input or output in place of a path.
const standardStream = "-"

func (b *builder) paths() {
	job := b.job
	for _, pattern := range glob.SplitList(b.text(jobflags.InputProperty, standardStream)) {
		if pattern == standardStream {
			job.Input.Stdin = true
			continue
		}
		path, err := job.Files.QualifyGlob(pattern)
		if err != nil {
			b.check(LaunchError(fmt.Errorf("%s: %w", b.label(jobflags.InputProperty), err)))
			continue
		}
		job.Input.Paths = append(job.Input.Paths, path)
		if plain, err := job.Files.Qualify(pattern); err == nil {
			b.inputNames = append(b.inputNames, plain.String())
		}
	}

	b.outputFolder(b.text(jobflags.OutputProperty, standardStream), b.label(jobflags.OutputProperty), job.Files.Qualify)
}

// outputFolder plans where the parts go. label names the option that gave the folder.
func (b *builder) outputFolder(folder, label string, qualify func(string) (fsys.Path, error)) {
	job := b.job
	job.Commit.Stdout = folder == standardStream
	job.Commit.Cluster = job.Engine != Local
	job.Commit.Sync = b.flag("gostream.output.sync", true)
	job.Commit.Overwrite = b.flag("gostream.output.overwrite", false)
	job.Commit.MarkSuccess = b.flag("mapreduce.fileoutputcommitter.marksuccessfuljobs", true)
	if job.Commit.Stdout {
		b.checkStandardOutput()
		return
	}
	output, err := qualify(folder)
	if err == nil { // How output is committed depends on the file system behind a view.
		job.Commit.Output, err = job.Files.Resolve(output)
	}
	if err != nil {
		b.check(LaunchError(fmt.Errorf("%s: %w", label, err)))
	}
}

// checkStandardOutput refuses the formats whose files cannot be joined into one stream.
func (b *builder) checkStandardOutput() {
	switch b.job.Output.Format {
	case output.ByKey, output.BySuffix:
		b.fail("this output format writes several files for each task, so it needs -output")
	case output.SequenceFile, output.SequenceFileAsBinary:
		if b.job.Reduces != 1 {
			b.fail("SequenceFiles cannot be joined on standard output: give -output, or use one reducer")
		}
	}
}

func (b *builder) inputFormat() {
	const prefix = "mapreduce.input."
	b.job.Input = input.Config{
		Format:         formatOf(b.settings, "mapred.input.format.class", "-inputformat", inputFormats),
		Recursive:      b.flag(prefix+"fileinputformat.input.dir.recursive", false),
		IgnoreSubdirs:  b.flag(prefix+"fileinputformat.input.dir.nonrecursive.ignore.subdirs", false),
		Maps:           b.limit("mapreduce.job.maps"),
		MinSplit:       b.size(prefix + "fileinputformat.split.minsize"),
		MaxSplit:       b.size(prefix + "fileinputformat.split.maxsize"),
		StdinBlockSize: b.job.Files.LocalBlockSize,
		LinesPerMap:    b.number(prefix+"lineinputformat.linespermap", 1, 1),
		Delimiter:      b.text("textinputformat.record.delimiter", ""),
		KeySeparator:   b.text(prefix+"keyvaluelinerecordreader.key.value.separator", ""),
		MaxLineLength:  b.limit(prefix + "linerecordreader.line.maxlength"),
		MaxRecord:      b.job.MaxRecord,
		CountLines:     b.job.Skip.Search,
	}
	if b.job.Input.MaxLineLength == math.MaxInt32 { // Hadoop's default, which is no limit.
		b.job.Input.MaxLineLength = 0
	}
	if b.job.Input.Maps == 0 && b.job.Engine != Local {
		b.job.Input.Maps = 2
	}
	b.recordReader()
	b.readerSettings()
}

// formatOf reads the class of an input or output format. Hadoop streaming overwrites that property
// with its flag's value or the default, so jobs that define it run, and must run here, with the default.
func formatOf[T comparable](s *settings, property, flag string, known classes[T]) T {
	var text T
	if !isDefinition(s.conf.Origin(property)) {
		return classOf(s, property, known, text)
	}
	if format, ok := known.findShort(s.word(property, "")); !ok || format != text {
		s.warn("%s has no effect on a streaming job: use %s", s.label(property), flag)
	}
	return text
}

func (b *builder) recordReader() {
	const prefix = "stream.recordreader."
	if !b.has(prefix + "class") {
		return
	}
	in := &b.job.Input
	format := classOf(b.settings, prefix+"class", recordReaders, input.XML)
	// Hadoop keeps the reader only under these formats, or with none named.
	named := b.has("mapred.input.format.class") && !isDefinition(b.conf.Origin("mapred.input.format.class"))
	if named && in.Format != input.KeyValueText && in.Format != input.SequenceFile {
		b.warn("%s has no effect beside this -inputformat", b.label(prefix+"class"))
		return
	}
	in.Format = format
	in.Marks = input.Marks{Begin: b.text(prefix+"begin", ""), End: b.text(prefix+"end", ""), Regexp: b.flag(prefix+"slowmatch", false)}
	if err := in.Marks.Check(); err != nil {
		b.fail("%s: %w", b.label(prefix+"class"), err)
	}
}

func (b *builder) outputFormat() {
	const prefix, class = "mapreduce.output.", "mapred.output.format.class"
	out := &b.job.Output
	isMultipleText := !isDefinition(b.conf.Origin(class)) && shortName(b.word(class, "")) == multipleText
	if out.Lazy, _ = lazyFormats.findShort(b.word(class, "")); out.Lazy {
		out.Format = classOf(b.settings, prefix+"lazyoutputformat.outputformat", outputFormats, output.Text)
	} else {
		out.Format = formatOf(b.settings, class, "-outputformat", outputFormats)
		out.Lazy = b.flag("gostream.output.lazy", false) || isMultipleText
	}
	b.namePartsAfterInput(isMultipleText)
	if b.flag("gostream.output.bykey", false) {
		if out.Format != output.Text && out.Format != output.ByKey {
			b.fail("%s cannot be used with this -outputformat", b.label("gostream.output.bykey"))
		}
		out.Format = output.ByKey
	}
	out.Separator = b.text(prefix+"textoutputformat.separator", "\t")
	out.BareKeys = b.flag("gostream.barekeys", false) || b.flag("mapred.textoutputformat.ignoreseparator", false)
	out.KeyType, out.ValueType = b.outputTypes()
	out.KeyClass = b.word(prefix+"seqbinaryoutputformat.key.class", "")
	out.ValueClass = b.word(prefix+"seqbinaryoutputformat.value.class", "")
	out.BlockSize = b.limit("io.seqfile.compress.blocksize")
	b.compression()
}

func (b *builder) compression() {
	const compress, spills = "mapreduce.output.fileoutputformat.compress", "mapreduce.map.output.compress"
	out := &b.job.Output
	if b.flag(compress, false) {
		out.Codec = b.codec(compress+".codec", codec.Deflate)
	} else if !b.has(compress) && b.conf.Origin(compress+".codec").Option != "" {
		b.warn("%s.codec has no effect without -D %[1]s=true", compress)
	}
	if out.Codec != codec.None && (out.Format == output.SequenceFile || out.Format == output.SequenceFileAsBinary) {
		switch kind := b.word(compress+".type", "RECORD"); strings.ToUpper(kind) {
		case "NONE":
			out.Codec = codec.None
		case "BLOCK":
			out.Blocks = true
		case "RECORD":
		default:
			b.fail("%s is %q, but must be NONE, RECORD or BLOCK", b.label(compress+".type"), kind)
		}
	}
	// Nobody else reads the spills, so a codec that is not built in, such as LZO, does no harm.
	if b.job.PackSpills = b.flag(spills, false); b.job.PackSpills {
		b.job.SpillCodec, _ = codec.ForClass(b.word(spills+".codec", ""))
	}
}

// outputTypes follows the records' types through the steps, for the header of a SequenceFile that has no record to go by.
func (b *builder) outputTypes() (key, value writable.Type) {
	job := b.job
	switch job.Input.Format {
	case input.Text, input.NLine, input.CombineText:
		key = writable.Long
	case input.SequenceFileAsBinary:
		key, value = writable.Bytes, writable.Bytes
	}
	key, value = job.Mapper.types(key, value)
	if job.Reduces > 0 {
		key, value = job.Reducer.types(key, value)
	}
	if job.Mapper.Stages != nil || job.Reducer.Stages != nil {
		return key, value
	}
	// With no command on the way, only the user knows what a SequenceFile input holds.
	if declared, ok := writable.ParseClass(b.word("mapreduce.job.output.key.class", "")); ok {
		key = declared
	}
	if declared, ok := writable.ParseClass(b.word("mapreduce.job.output.value.class", "")); ok {
		value = declared
	}
	return key, value
}

func (s Step) types(key, value writable.Type) (outKey, outValue writable.Type) {
	if s.Stages != nil {
		return s.Out.Kind.Types()
	}
	return s.Builtin.Types(key, value)
}
