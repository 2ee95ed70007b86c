package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gostream/gostream/internal/conf/cmdline"
)

// describeRunSteps gives the rows of `gostream run --dry-run` that say what happens to the lines.
func (j *Job) describeRunSteps(row func(label, format string, args ...any)) {
	cat := j.Input.Cat
	for _, in := range cat.Inputs[:min(len(cat.Inputs), maxSplitsShown)] {
		row("Input", "%s", either(in.Stdin, "standard input", in.Path.String()))
		if len(j.Run.Mappers) > 1 {
			row("  mapped by", "%s", j.Run.Mappers[in.Mapper].Text)
		}
	}
	if more := len(cat.Inputs) - maxSplitsShown; more > 0 {
		row("Input", "and %d more", more)
	}
	if len(j.Run.Mappers) == 1 {
		row("Map", "%s", cmp.Or(j.Mapper.Text, "none: the lines are passed on"))
	}
	if j.Combiner != nil {
		row("Combine", "%s", j.Combiner.Text)
	}
	if j.Reduces == 0 {
		row("Sort", "none: the output comes in the order of the input")
	} else {
		row("Sort", "%s", j.Run.sortCommand())
		row("Reduce", "%s", cmp.Or(j.Reducer.Text, "none: the lines are passed on"))
		row("Reducers", "%d%s", j.Reduces, either(j.Reduces > 1, ", each with a range of keys", ""))
	}
	if slots := j.mapSlots(); slots > 0 {
		row("Commands at once", "%d", slots)
	}
	row("Output", "%s", either(j.Commit.Stdout, "standard output", j.Commit.Output.String()))
}

// sortCommand returns the command that gives the same order.
func (r *Run) sortCommand() string {
	words := []string{"LC_ALL=C sort"}
	switch separator := r.Order.Separator; {
	case len(r.Order.Keys) == 0:
	case separator == '\t':
		words = append(words, `-s -t $'\t'`)
	case separator < ' ' || separator > '~':
		words = append(words, fmt.Sprintf(`-s -t $'\%03o'`, separator))
	default:
		words = append(words, "-s -t", cmdline.Quote(string(rune(separator))))
	}
	for _, key := range r.Order.Keys {
		words = append(words, "-k"+key.Text)
	}
	return strings.Join(words, " ")
}
