package plan

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/conf/cmdline"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/job"
)

// commandSuffix ends the names of the properties that hold commands, which are URL-encoded.
const commandSuffix = ".streamprocessor"

func decodeCommand(value string) string {
	if text, err := url.QueryUnescape(value); err == nil {
		return text
	}
	return value
}

// A role names the properties that set the mapper, the combiner or the reducer.
type role struct {
	name           string
	command, class string // properties; the first wins
	classes        classes[builtin.Class]
	fields         string // the property of field selection
}

var (
	mapperRole   = role{"mapper", "stream.map" + commandSuffix, "mapred.mapper.class", mappers, "mapreduce.fieldsel.map.output.key.value.fields.spec"}
	combinerRole = role{"combiner", "stream.combine" + commandSuffix, "mapred.combiner.class", reducers, reducerRole.fields}
	reducerRole  = role{"reducer", "stream.reduce" + commandSuffix, "mapred.reducer.class", reducers, "mapreduce.fieldsel.reduce.output.key.value.fields.spec"}
)

func (b *builder) textOf(r role) string {
	return decodeCommand(b.text(r.command, b.word(r.class, "")))
}

func (b *builder) steps(ctx context.Context) {
	planned := b.job
	planned.Reduces = b.numberIn("mapreduce.job.reduces", 1, 0, maxReduces)
	reducer := b.textOf(reducerRole)
	if reducer == "NONE" {
		planned.Reduces = 0
	}

	planned.Mapper = b.step(ctx, mapperRole)
	planned.Mapper.In, planned.Mapper.Out = b.pipes(job.Map)
	if planned.Mapper.In.Kind == protocol.Text {
		planned.Mapper.In.IgnoreKey = b.flag("stream.map.input.ignoreKey", planned.Input.Format == input.Text)
	}
	planned.Map.DebugScript = b.debugScript(ctx, job.Map)
	if planned.Reduces == 0 {
		if reducer != "" && reducer != "NONE" && b.conf.Origin("mapreduce.job.reduces").File != "" {
			b.warn("the reducer does not run, because %s is 0", b.label("mapreduce.job.reduces"))
		}
		return
	}

	planned.Reduce.DebugScript = b.debugScript(ctx, job.Reduce)
	if strings.EqualFold(reducer, "aggregate") {
		planned.Reducer = Step{Text: reducer, Builtin: b.aggregate(builtin.Aggregate)}
		planned.Combiner = &Step{Text: reducer, Builtin: b.aggregate(builtin.AggregateCombiner)}
	} else {
		planned.Reducer = b.step(ctx, reducerRole)
	}
	planned.Reducer.In, planned.Reducer.Out = b.pipes(job.Reduce)
	if planned.Mapper.Text == "" && planned.Reducer.Stages != nil && planned.Input.Format == input.Text {
		b.warn("there is no -mapper, so as on Hadoop the reducer gets each line after its byte offset, and not sorted by its text; -mapper cat sorts the lines themselves")
	}
	if b.textOf(combinerRole) == "" {
		return
	}
	if planned.Combiner != nil {
		b.warn("the combiner does not run, because aggregate brings its own")
		return
	}
	planned.Combiner = new(b.step(ctx, combinerRole))
	planned.Combiner.In, planned.Combiner.Out = planned.Reducer.In, b.combinerOutput()
}

// pipes describes the standard input and output of a mapper or reducer.
func (b *builder) pipes(kind job.TaskKind) (in, out protocol.Config) {
	prefix := "stream." + kind.String()
	in = protocol.Config{
		Kind:      b.protocol(prefix + ".input"),
		Separator: b.text(prefix+".input.field.separator", "\t"),
		BareKeys:  b.flag("gostream.barekeys", false),
	}
	out = protocol.Config{
		Kind:      b.protocol(prefix + ".output"),
		Separator: b.text(prefix+".output.field.separator", "\t"),
		KeyFields: max(1, b.number("stream.num."+kind.String()+".output.key.fields", 1, 0)),
	}
	return in, out
}

func (b *builder) protocol(property string) protocol.Kind {
	name := b.word(property, protocol.Text.String())
	kind, ok := protocol.ParseKind(name)
	if !ok {
		b.fail("%s is %q, but must be one of %v", b.label(property), name, protocol.Kinds())
	}
	return kind
}

// combinerOutput says where the key ends in the lines that a combiner prints. Hadoop goes by the reducer's
// settings, so if the mapper's keys have two fields, the combiner's have only one and the sort goes wrong.
// Here the mapper's settings hold, unless the job sets the reducer's or they use another separator.
func (b *builder) combinerOutput() protocol.Config {
	mapper, reducer := b.job.Mapper.Out, b.job.Reducer
	out := reducer.Out
	out.Kind = mapper.Kind
	if !b.has("stream.reduce.output.field.separator") && reducer.In.Separator == mapper.Separator {
		out.Separator = mapper.Separator
	}
	if !b.has("stream.num.reduce.output.key.fields") && out.Separator == mapper.Separator {
		out.KeyFields = mapper.KeyFields
	}
	return out
}

// step resolves a mapper, combiner or reducer to a built-in class or to a pipeline that can start.
func (b *builder) step(ctx context.Context, r role) Step {
	step := Step{Text: b.textOf(r)}
	if step.Text == "" || b.err != nil {
		return step
	}
	var err error
	if class, ok := r.classes.find(strings.TrimSpace(step.Text)); ok {
		step.Builtin, err = b.builtin(r, class)
	} else {
		step.Stages, err = b.pipeline(ctx, r, step.Text)
	}
	if errors.Is(err, errUnknownClass) {
		err = fmt.Errorf("%w; %s", err, r.classes.list())
	}
	if err != nil {
		b.fail("the %s %s cannot start: %w", r.name, cmdline.Quote(step.Text), err)
	}
	return step
}

func (b *builder) builtin(r role, class builtin.Class) (c builtin.Config, err error) {
	c.Class = class
	switch class {
	case builtin.Regex:
		c.Pattern, c.Group = b.text("mapreduce.mapper.regex", ""), b.number("mapreduce.mapper.regexmapper..group", 0, 0)
		if c.Pattern == "" {
			return c, errors.New("mapreduce.mapper.regex is not set")
		}
	case builtin.Aggregate, builtin.AggregateCombiner:
		c = b.aggregate(class)
	case builtin.FieldSelection:
		c.FieldSeparator, c.FieldSpec = b.text("mapreduce.fieldsel.data.field.separator", "\t"), b.word(r.fields, "0-:")
		c.IgnoreKey = r.name == mapperRole.name && b.job.Input.Format == input.Text
	}
	if r.name == mapperRole.name {
		_, err = builtin.NewMapper(c, nil)
	} else {
		_, err = builtin.NewReducer(c, nil)
	}
	return c, err
}

func (b *builder) aggregate(class builtin.Class) builtin.Config {
	limit, err := b.conf.Int("aggregate.max.num.unique.values", 0)
	b.check(err)
	return builtin.Config{Class: class, MaxUniqueValues: limit}
}

func (b *builder) pipeline(ctx context.Context, r role, text string) ([][]string, error) {
	command := cmdline.Parse(text, func(word string) bool {
		p, found := b.findProgram(ctx, word)
		return found && (p.executable || strings.HasPrefix(b.head(ctx, p.file), "#!"))
	})
	if command.Stages == nil {
		return nil, errors.New("it has no words")
	}
	b.warnOfCommand(r, command)
	for i, argv := range command.Stages {
		var err error
		if command.Stages[i], err = b.startable(ctx, argv); err != nil {
			return nil, err
		}
	}
	return command.Stages, nil
}

func (b *builder) warnOfCommand(r role, command cmdline.Command) {
	if command.DroppedEmpty {
		b.warn("the empty quoted word in the %s is dropped, as on Hadoop; to keep it, wrap the command in sh -c", r.name)
	}
	if command.Unclosed {
		b.warn("the %s has a quote that is never closed", r.name)
	}
	for _, word := range command.AfterBars {
		if len(word) > 1 && (unicode.IsLetter(rune(word[0])) || strings.HasPrefix(word, "./")) {
			b.warn("the | in the %s is a plain argument, because no program %s was found", r.name, word)
		}
	}
	for _, word := range command.Operators {
		b.warn("the %s in the %s is a plain argument, because no shell runs the command; wrap it in sh -c", word, r.name)
	}
}

// debugScript only warns of a script that cannot start, since a job that does not fail never needs it.
func (b *builder) debugScript(ctx context.Context, kind job.TaskKind) []string {
	property := "mapreduce." + kind.String() + ".debug.script"
	command := cmdline.Parse(b.text(property, ""), func(string) bool { return false })
	if command.Stages == nil || b.err != nil {
		return nil
	}
	argv, err := b.startable(ctx, command.Stages[0])
	if err != nil {
		b.warn("%s will not run: %v", b.label(property), err)
		return nil
	}
	return argv
}
