package builtin

import (
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/writable"
)

type collected struct{ keys, values []string }

func (c *collected) Write(key, value writable.Value) error {
	c.keys, c.values = append(c.keys, string(key.Data)), append(c.values, string(value.Data))
	return nil
}

func group(r *aggregateReducer, key string, values []string) error {
	k := writable.TextOf([]byte(key))
	for _, value := range values {
		if err := r.Add(k, writable.TextOf([]byte(value))); err != nil {
			return err
		}
	}
	return r.End(k)
}

func TestResultIsTheSameWithAndWithoutTheCombiner(t *testing.T) {
	var reduced, combined collected
	reducer, combiner := newAggregateReducer(Config{}, &reduced), newAggregateCombiner(Config{}, &combined)
	for _, c := range []struct{ name, values, want string }{
		{"LongValueSum", "4000000000|+2|-005", "3999999997"},
		{"longvaluemax", "-7|-12|-9", "-7"},
		{"LongValueMin", "10|9|11", "9"},
		{"DoubleValueSum", "9999999| .5 |0.5", "1.0E7"},
		{"StringValueMax", "10|9|88", "9"},
		{"StringValueMax", "\U0001f600|\uffee|a", "\uffee"},
		{"StringValueMin", "x||y", ""},
		{"UniqValueCount", "a|b|a||A", "4"},
		{"ValueHistogram", "one|two|two|six\t5|six\t2|four\t4", "4\t1\t4\t7\t3.5\t2.29128784747792"},
		{"ValueHistogram", "a\tb\t1|a\tb\t1", "1\t2\t2\t2\t2.0\t0.0"},
	} {
		key, values := c.name+":12:30", strings.Split(c.values, "|")
		reduced, combined = collected{}, collected{}
		for _, err := range []error{
			group(reducer, key, values),
			group(combiner, key, values[:1]), group(combiner, key, values[1:]), group(reducer, key, combined.values),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(reduced.values, []string{c.want, c.want}) || reduced.keys[0] != "12:30" || combined.keys[0] != key {
			t.Errorf("%s of %q: %q, want %q", c.name, values, reduced, c.want)
		}
	}
}

func TestBadRecordsNameTheirKey(t *testing.T) {
	for _, c := range []struct{ key, values, want string }{
		{"LongValueMean:k", "1", "LongValueSum, LongValueMax"},
		{"LongValueSum", "1", "a colon"},
		{"LongValueSum:k", "1.5", `"1.5" is not a 64-bit integer`},
		{"LongValueSum:k", "9223372036854775807|1", "overflows"},
		{"LongValueSum:k", "-9223372036854775808|-1", "overflows"},
		{"DoubleValueSum:k", "1,5", `"1,5" is not a number`},
		{"ValueHistogram:k", "a\tb", `"b" is not`},
	} {
		err := group(newAggregateReducer(Config{}, new(collected)), c.key, strings.Split(c.values, "|"))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.key) {
			t.Errorf("%s of %q: %v, want %s", c.key, c.values, err, c.want)
		}
	}
}
