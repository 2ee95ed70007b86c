package builtin

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/writable"
)

// transcript notes records as "key=value;".
type transcript []byte

func (t *transcript) Write(key, value writable.Value) error {
	*t = append(value.AppendText(append(key.AppendText(*t), '=')), ';')
	return nil
}

func text(s string) writable.Value { return writable.TextOf([]byte(s)) }

func mapOne(c Config, value string) (string, error) {
	var out transcript
	m, err := NewMapper(c, &out)
	if err == nil {
		err = m.Write(text("k"), text(value))
	}
	return string(out), err
}

// reduceOne reduces one group.
func reduceOne(c Config, values ...writable.Value) (string, error) {
	var out transcript
	r, err := NewReducer(c, &out)
	if err != nil {
		return "", err
	}
	for _, value := range values {
		err = errors.Join(err, r.Write(text("k"), value))
	}
	err = errors.Join(err, r.EndGroup(), r.EndGroup())
	return string(out), err
}

func fields(spec string) Config {
	return Config{Class: FieldSelection, FieldSeparator: ",", FieldSpec: spec, IgnoreKey: true}
}

func TestMappers(t *testing.T) {
	glued := fields("0:1")
	glued.IgnoreKey = false
	for _, c := range []struct {
		config      Config
		value, want string
	}{
		{Config{}, "v", "k=v;"},
		{Config{Class: Inverse}, "v", "v=k;"},
		{Config{Class: TokenCount}, " a\fb\vc \t\xff", "a=1;b\vc=1;\xff=1;"},
		{Config{Class: Regex, Pattern: `(\w)=\d+`}, "a=1 b=x c=22", "a=1=1;c=22=1;"},
		{Config{Class: Regex, Pattern: `(\w)=\d+`, Group: 1}, "a=1 c=22", "a=1;c=1;"},
		{fields("2,0:1,3-"), "a,b,c,d,e,,", "c,a=b,d,e;"},
		{fields("-1,7:"), "a,b,c", "a,b,=;"},
		{fields(":1-"), "a,b,c", "b,c=;"},
		{fields("0-:"), "a,b", "=;"},
		{glued, "a,b", "ka=b;"},
	} {
		if got, err := mapOne(c.config, c.value); err != nil || got != c.want {
			t.Errorf("%+v on %q: %q, %v, want %q", c.config, c.value, got, err, c.want)
		}
	}
}

func TestReducersReduceAGroup(t *testing.T) {
	long := func(n int64) writable.Value { return writable.LongOf(new([8]byte), n) }
	for _, c := range []struct {
		config Config
		values []writable.Value
		want   string
	}{
		{Config{}, []writable.Value{text("a"), text("b")}, "k=a;k=b;"},
		{fields("1:0,2-"), []writable.Value{text("a,b"), text("c")}, "a=k,b;c=k;"},
		{fields(":1"), []writable.Value{text("a")}, "(null)=a;"},
		{Config{Class: LongSum}, []writable.Value{long(math.MaxInt64), long(5), long(-6)}, "k=9223372036854775806;"},
		{Config{Class: IntSum}, []writable.Value{text("+2"), text("-5")}, "k=-3;"},
	} {
		if got, err := reduceOne(c.config, c.values...); err != nil || got != c.want {
			t.Errorf("%+v: %q, %v, want %q", c.config, got, err, c.want)
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	second := func(_ string, err error) error { return err }
	for want, err := range map[string]error{
		"mapreduce.mapper.regex":              second(mapOne(Config{Class: Regex}, "")),
		"RE2":                                 second(mapOne(Config{Class: Regex, Pattern: `a(?=b)`}, "")),
		"no group 1":                          second(mapOne(Config{Class: Regex, Pattern: `a`, Group: 1}, "")),
		`no part in the match "b"`:            second(mapOne(Config{Class: Regex, Pattern: `(a)|b`, Group: 1}, "b")),
		`"0-2000000000"`:                      second(mapOne(fields("0-2000000000"), "")),
		"more than 65536":                     second(mapOne(fields("0-60000,0-60000"), "")),
		"not a mapper":                        second(mapOne(Config{Class: LongSum}, "")),
		"not a reducer":                       second(reduceOne(Config{Class: Inverse})),
		`key "k": the sum overflows a 32-bit`: second(reduceOne(Config{Class: IntSum}, text("2147483647"), text("1"))),
		`the value "x" is not`:                second(reduceOne(Config{Class: LongSum}, text("x"))),
		"cannot add a NullWritable":           second(reduceOne(Config{Class: LongSum}, writable.Value{Type: writable.Null})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

func TestRecordsCostNoAllocation(t *testing.T) {
	var out transcript
	key, value := text("LongValueSum:key"), text("12")
	for _, c := range []Config{{}, {Class: TokenCounter}, fields("0:1-"), {Class: LongSum}, {Class: Aggregate}, {Class: AggregateCombiner}} {
		m, mapperErr := NewMapper(c, &out)
		r, reducerErr := NewReducer(c, &out)
		allocations := testing.AllocsPerRun(100, func() {
			if out = out[:0]; mapperErr == nil {
				m.Write(key, value)
			}
			if reducerErr == nil {
				r.Write(key, value)
				r.EndGroup()
			}
		})
		if allocations > 0 || len(out) == 0 {
			t.Errorf("%s: %v allocations for %q", c.Class, allocations, out)
		}
	}
}

func FuzzFieldSelection(f *testing.F) {
	f.Add("2,0:1,3-", "a,b,c,d")
	f.Fuzz(func(t *testing.T, spec, line string) {
		got, err := mapOne(fields(spec), line)
		if err != nil {
			return
		}
		for field := range strings.FieldsFuncSeq(got, func(r rune) bool { return strings.ContainsRune(",=;", r) }) {
			if !strings.Contains(line, field) {
				t.Fatalf("%q is not in the line", field)
			}
		}
	})
}
