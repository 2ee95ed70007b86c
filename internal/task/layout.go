package task

import (
	"context"

	"github.com/gostream/gostream/internal/builtin"
	"github.com/gostream/gostream/internal/extsort"
	"github.com/gostream/gostream/internal/format/output"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
	"github.com/gostream/gostream/internal/shuffle"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
)

// layout is the form in which a job's records go through the sort, which knows only keys and values of bytes.
// lineLayout is the fast one for plain text, pairLayout takes any record, and runLayout serves gostream run.
type layout interface {
	// newSink returns a sink that adds to the sort. partOf picks a key's reducer; if it is nil, all go to one partition.
	newSink(a *attempt, to shuffle.Sink, partOf func(key writable.Value) int) sortSink
	newSource(from sorted) sortedSource
	// boundaries prepares samples of the sort's keys to serve as the borders between the reducers' ranges.
	boundaries(samples []shuffle.Sample) []shuffle.Sample
	// heavyKeys turns the merge's largest groups back into the user's keys, for the report.
	heavyKeys(groups []extsort.Group) []job.HeavyKey
}

// sorted hands records to emit in order.
type sorted func(ctx context.Context, form extsort.Form, emit func(chunk []byte) error) error

// sortSink takes what a mapper or combiner makes.
type sortSink interface {
	sink
	finish() (tally, error)
}

// sortedSource feeds a combiner or reducer.
type sortedSource interface {
	source
	// groups returns the number of distinct keys that were fed, given what the merge counted.
	groups(merged extsort.MergeStats) int64
}

// tally counts records, and their size as Hadoop serializes them.
type tally struct{ records, bytes int64 }

// newLayout picks lines if the job is text from mapper to reducer, and pairs for any other.
func newLayout(planned *plan.Job) layout {
	if planned.Run != nil {
		return runLayout{&planned.Run.Order}
	}
	isText := func(c protocol.Config) bool { return c.Kind == protocol.Text && !c.IgnoreKey }
	format := lineFormat{planned.Reducer.In.Separator, planned.Reducer.In.BareKeys}
	fits := isText(planned.Reducer.In)
	if planned.Reducer.Stages == nil {
		format = lineFormat{planned.Output.Separator, planned.Output.BareKeys}
		fits = planned.Reducer.Builtin.Class == builtin.Identity && planned.Output.Format == output.Text
	}
	if c := planned.Combiner; c != nil {
		fits = fits && c.Stages != nil && isText(c.In) && isText(c.Out) && format == lineFormat{c.In.Separator, c.In.BareKeys}
	}
	if fits && planned.Mapper.Stages != nil && isText(planned.Mapper.Out) && planned.ShuffleSeed == nil {
		return &lineLayout{format: format, order: planned.Order, keyFields: planned.Mapper.Out}
	}
	return &pairLayout{order: planned.Order, seed: planned.ShuffleSeed}
}

// keyOrder returns a function that appends a key's sort key: by spec, or if that is nil by the key's type.
// Only one goroutine may use the function.
func keyOrder(spec *keyfield.Spec) func(dst []byte, key writable.Value) []byte {
	if spec == nil {
		return func(dst []byte, key writable.Value) []byte { return key.AppendSortKey(dst) }
	}
	var text []byte
	return func(dst []byte, key writable.Value) []byte { return spec.AppendSortKey(dst, key.TextIn(&text)) }
}
