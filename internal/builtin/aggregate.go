package builtin

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/gostream/gostream/internal/format/writable"
)

// With -reducer aggregate, the mapper says in each key what is to be done with its values:
//
//	LongValueSum:apples<TAB>3
//	LongValueSum:apples<TAB>4      give      apples<TAB>7

// An aggregator is one such operation. It takes the values of one key at a time.
type aggregator interface {
	reset()
	add(value []byte) error
	// appendReport appends the final result.
	appendReport(dst []byte) ([]byte, error)
}

// A collector is an aggregator whose results cannot be aggregated again: two counts of distinct values
// do not add up. So as a combiner it passes on values, and not its result.
type collector interface {
	// partials gives values that stand for those added so far.
	partials(yield func(value []byte) bool)
}

type namedAggregator struct {
	name string
	aggregator
}

// aggregateReducer aggregates groups of values.
type aggregateReducer struct {
	out         writable.Writer
	combining   bool
	aggregators []namedAggregator
	current     aggregator // nil between groups

	keyText, valueText []byte
}

// newAggregateReducer writes each key, without its prefix, and its result.
func newAggregateReducer(c Config, out writable.Writer) *aggregateReducer {
	return &aggregateReducer{out: out, aggregators: []namedAggregator{
		{"LongValueSum", new(longSum)},
		{"LongValueMax", &longExtreme{sign: 1}},
		{"LongValueMin", &longExtreme{sign: -1}},
		{"DoubleValueSum", new(doubleSum)},
		{"StringValueMax", &stringExtreme{sign: 1}},
		{"StringValueMin", &stringExtreme{sign: -1}},
		{"UniqValueCount", &uniqueCount{limit: c.MaxUniqueValues}},
		{"ValueHistogram", new(histogram)},
	}}
}

// newAggregateCombiner writes each key with fewer values that give the same result.
func newAggregateCombiner(c Config, out writable.Writer) *aggregateReducer {
	r := newAggregateReducer(c, out)
	r.combining = true
	return r
}

// Add takes one of a group's values.
func (r *aggregateReducer) Add(key, value writable.Value) error {
	if r.current == nil {
		if err := r.start(key.TextIn(&r.keyText)); err != nil {
			return aggregateFailure(key, err)
		}
	}
	if err := r.current.add(value.TextIn(&r.valueText)); err != nil {
		return aggregateFailure(key, err)
	}
	return nil
}

func (r *aggregateReducer) start(key []byte) error {
	name, _, found := bytes.Cut(key, []byte(":"))
	for _, a := range r.aggregators {
		if found && len(name) == len(a.name) && strings.EqualFold(string(name), a.name) {
			a.reset()
			r.current = a.aggregator
			return nil
		}
	}
	var names []string
	for _, a := range r.aggregators {
		names = append(names, a.name)
	}
	return fmt.Errorf("a key must start with an aggregator and a colon; the aggregators are %s", strings.Join(names, ", "))
}

// End writes the result of a group that has had a value.
func (r *aggregateReducer) End(key writable.Value) (err error) {
	finished, text := r.current, key.TextIn(&r.keyText)
	r.current = nil
	if !r.combining {
		_, text, _ = bytes.Cut(text, []byte(":"))
	} else if c, ok := finished.(collector); ok {
		return r.writePartials(text, c)
	}
	if r.valueText, err = finished.appendReport(r.valueText[:0]); err != nil {
		return aggregateFailure(key, err)
	}
	return r.out.Write(writable.TextOf(text), writable.TextOf(r.valueText))
}

func (r *aggregateReducer) writePartials(key []byte, c collector) error {
	for value := range c.partials {
		if err := r.out.Write(writable.TextOf(key), writable.TextOf(value)); err != nil {
			return err
		}
	}
	return nil
}

func aggregateFailure(key writable.Value, err error) error {
	return fmt.Errorf("aggregate, key %s: %w", key.Quote(), err)
}
