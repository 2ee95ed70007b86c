// Package builtin stands in for the Java mappers and reducers that come with Hadoop.
//
// A job may name one of those classes in place of a command, as in -reducer aggregate. There is no Java
// here, so each is written again in Go, to give the same records.
package builtin

import (
	"fmt"

	"github.com/gostream/gostream/internal/format/writable"
)

// Class is a built-in mapper or reducer.
type Class uint8

// The classes.
const (
	Identity          Class = iota // mapper or reducer that passes records on
	Inverse                        // mapper that swaps key and value
	Regex                          // mapper that makes a key of each match of a pattern, with the value 1
	TokenCount                     // mapper that makes a key of each word, with the Long 1
	TokenCounter                   // the same with the Int 1
	FieldSelection                 // mapper or reducer that picks fields, as cut does
	LongSum                        // reducer that adds up each key's Longs
	IntSum                         // the same for Ints
	Aggregate                      // reducer that sums, counts or compares, as each key's prefix says
	AggregateCombiner              // its combiner
)

func (c Class) String() string {
	return [...]string{
		"IdentityMapper", "InverseMapper", "RegexMapper", "TokenCountMapper", "TokenCounterMapper", "FieldSelectionMapReduce",
		"LongSumReducer", "IntSumReducer", "ValueAggregatorReducer", "ValueAggregatorCombiner",
	}[c]
}

// Config describes one step of a job. NewMapper and NewReducer check it and
// write nothing, so they also serve to check a job before it runs.
type Config struct {
	Class Class

	Pattern string // Regex
	Group   int

	FieldSeparator string // FieldSelection
	FieldSpec      string // this step's, such as "2,0:1,3-"
	IgnoreKey      bool   // as a mapper, take fields from the value alone

	// MaxUniqueValues, if above zero, stops Aggregate's UniqValueCount once it has counted more than that.
	MaxUniqueValues int64
}

// Types gives the types of the records that the class makes from records of the
// given types.
func (c Config) Types(key, value writable.Type) (outKey, outValue writable.Type) {
	switch c.Class {
	case Identity, LongSum, IntSum:
		return key, value
	case Inverse:
		return value, key
	case Regex, TokenCount:
		return writable.Text, writable.Long
	case TokenCounter:
		return writable.Text, writable.Int
	default:
		return writable.Text, writable.Text
	}
}

// Reducer takes sorted records. EndGroup follows the last record of each key.
type Reducer interface {
	writable.Writer
	EndGroup() error
}

// NewMapper returns a mapper that writes to out.
func NewMapper(c Config, out writable.Writer) (writable.Writer, error) {
	switch c.Class {
	case Identity:
		return out, nil
	case Inverse:
		return inverseMapper{out}, nil
	case Regex:
		return newRegexMapper(c, out)
	case TokenCount:
		return &tokenMapper{out: out, one: writable.LongOf(new([8]byte), 1)}, nil
	case TokenCounter:
		return &tokenMapper{out: out, one: writable.IntOf(new([8]byte), 1)}, nil
	case FieldSelection:
		selector, err := newFieldSelector(c, out)
		return fieldMapper{selector}, err
	default:
		return nil, fmt.Errorf("%s is not a mapper", c.Class)
	}
}

// NewReducer returns a reducer or combiner that writes to out.
func NewReducer(c Config, out writable.Writer) (Reducer, error) {
	switch c.Class {
	case Identity:
		return &grouped{reducer: identityReducer{out}}, nil
	case FieldSelection:
		selector, err := newFieldSelector(c, out)
		return &grouped{reducer: fieldReducer{selector}}, err
	case LongSum, IntSum:
		return &grouped{reducer: &sumReducer{class: c.Class, out: out}}, nil
	case Aggregate:
		return &grouped{reducer: newAggregateReducer(c, out)}, nil
	case AggregateCombiner:
		return &grouped{reducer: newAggregateCombiner(c, out)}, nil
	default:
		return nil, fmt.Errorf("%s is not a reducer", c.Class)
	}
}
