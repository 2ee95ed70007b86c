package plan

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/conf/cmdline"
	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
	"github.com/gostream/gostream/internal/shuffle/partition"
)

// maxSplitsShown keeps the plan of a large job readable.
const maxSplitsShown = 100

// Describe writes the plan for people to read: the text of -dryRun.
// later names the inputs that are cut as they are read.
func (j *Job) Describe(w io.Writer, splits []input.Split, later ...string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(label, format string, args ...any) {
		fmt.Fprintf(table, "%s\t%s\n", label, visible(j.Redact(fmt.Sprintf(format, args...))))
	}
	section := func(title string) { fmt.Fprintf(table, "\n%s\n", title) }

	row("Engine", "%s", j.Engine)
	if root, err := j.Files.Qualify("/"); err == nil && j.Run == nil {
		row("File system", "%s", root)
	}
	row("Working folder", "%s", either(j.Isolate, "a private one for each attempt", j.LaunchDir))
	if j.Run != nil {
		j.describeRunSteps(row)
	} else {
		j.describeStreamingSteps(row)
	}
	j.describeSkipping(row)
	if j.Cache != nil {
		row("Cache", "%s", j.Cache.Dir)
		for i, file := range j.Cache.Watched[:min(len(j.Cache.Watched), maxSplitsShown)] {
			row(either(i == 0, "Depends on", ""), "%s", file.Path)
		}
	}
	section(j.splitsTitle(splits))
	for task, split := range splits[:min(len(splits), maxSplitsShown)] {
		first := split.Pieces[0]
		more := ""
		if len(split.Pieces) > 1 {
			more = fmt.Sprintf(" and %d more %s, %d bytes in all", len(split.Pieces)-1, either(j.Run == nil, "pieces", "files"), split.Length())
		}
		row("  "+strconv.Itoa(task), "%s:%d+%d%s", first.Path, first.Start, first.Length, more)
	}
	if len(splits) > maxSplitsShown {
		row("  ...", "and %d more", len(splits)-maxSplitsShown)
	}
	for _, name := range later {
		row("  then", "%s is cut as it is read", name)
	}
	if len(j.Shipped) > 0 {
		section("Shipped")
	}
	for _, entry := range j.Shipped {
		row("  "+visible(entry.Name), "%s%s", entry.Source, either(entry.Archive, " (unpacked)", ""))
	}
	if len(j.Settings) > 0 || j.Run == nil {
		section("Settings")
	}
	for _, s := range j.Settings {
		fmt.Fprintf(table, "  %s=%s  (from %s)\n", visible(s.Name), visible(s.Value), visible(s.Origin))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (j *Job) describeStreamingSteps(row func(label, format string, args ...any)) {
	row("Input", "%s", j.inputFormatName())
	row("Mapper", "%s", j.Mapper.describe())
	if j.Combiner != nil {
		row("Combiner", "%s", j.Combiner.describe())
	}
	if j.Reduces == 0 {
		row("Reducer", "none: the mappers' output is not sorted")
	} else {
		if out := j.Mapper.Out; j.Mapper.Stages != nil && out.Kind == protocol.Text {
			row("Key", "up to separator %d of %q", out.KeyFields, out.Separator)
		}
		row("Partitioner", "%s", j.describePartitioner())
		row("Order", "%s", describeFields(j.Order))
		row("Reducer", "%s", j.Reducer.describe())
		row("Reduce tasks", "%d", j.Reduces)
	}
	row("Output", "%s, %s%s", either(j.Commit.Stdout, "standard output", j.Commit.Output.String()),
		nameOf(outputFormats, j.Output.Format), either(j.Output.Codec == codec.None, "", ", "+shortName(j.Output.Codec.Class())))
}

func (j *Job) inputFormatName() string {
	return nameOf(slices.Concat(inputFormats, recordReaders), j.Input.Format)
}

func (j *Job) splitsTitle(splits []input.Split) string {
	var bytes int64
	for _, split := range splits {
		bytes += split.Length()
	}
	title := either(j.Run == nil, "Splits", "Pieces")
	stdin := "standard input is cut into " + strings.ToLower(title) + " as it arrives"
	if len(j.Input.Paths) == 0 {
		return title + ": " + stdin
	}
	return fmt.Sprintf("%s: %d, of %d bytes in all%s", title, len(splits), bytes, either(j.Input.Stdin, "; "+stdin, ""))
}

func (s Step) describe() string {
	switch {
	case s.Stages != nil:
		return cmdline.Join(s.Stages)
	case s.Builtin.Class == builtin.Identity:
		return "built in: passes records on"
	}
	return "built in: " + s.Builtin.Class.String()
}

func (j *Job) describePartitioner() string {
	switch p := j.Partition; p.Kind {
	case partition.Sampled:
		return nameOf(partitioners, partition.TotalOrder) + ", by sampling"
	case partition.KeyField:
		return nameOf(partitioners, p.Kind) + ", by " + describeFields(&p.Fields)
	default:
		return nameOf(partitioners, p.Kind)
	}
}

func describeFields(spec *keyfield.Spec) string {
	if spec == nil || len(spec.Ranges) == 0 {
		return "the whole key"
	}
	var ranges []string
	for _, r := range spec.Ranges {
		ranges = append(ranges, fmt.Sprintf("-k%d%s%s%s%s%s", r.BeginField, either(r.BeginChar > 1, "."+strconv.Itoa(r.BeginChar), ""),
			either(r.EndField > 0, ","+strconv.Itoa(r.EndField), ""), either(r.EndChar > 0, "."+strconv.Itoa(r.EndChar), ""),
			either(r.Numeric, "n", either(r.Float, "g", "")), either(r.Reverse, "r", "")))
	}
	return fmt.Sprintf("%s, with fields cut at %q", strings.Join(ranges, " "), spec.Separator)
}

func nameOf[T comparable](known classes[T], value T) string {
	return shortName(known[slices.IndexFunc(known, func(c class[T]) bool { return c.value == value })].names[0])
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// visible quotes text that holds a control character, a byte that is not UTF-8, or space at an end.
func visible(text string) string {
	if !utf8.ValidString(text) || strings.TrimSpace(text) != text || strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
