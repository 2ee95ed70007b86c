package builtin

import "testing"

func TestFieldSeparatorIsARegularExpressionUnlessPlainlyMeantAsText(t *testing.T) {
	for _, c := range []struct{ separator, line, want string }{
		{`\|`, "a|b|c", `b\=c\;`}, // Hadoop joins with the expression, and takes one character off the end.
		{`\t`, "a\tb\tc", `b\=c\;`},
		{`\u0001`, "a\x01b\x01c", `b\u000=c\u000;`},
		{` +`, "a  b   c", "b =c ;"},
		{`[,;]`, "a,b;c", "b[,;=c[,;;"},
		{`|`, "a|b|c", "b=c;"},
		{`.`, "a.b.c", "b=c;"},
		{`*`, "a*b*c", "b=c;"},
		{`$`, "a$b$c", "b=c;"},
	} {
		config := Config{Class: FieldSelection, FieldSeparator: c.separator, FieldSpec: "1:2", IgnoreKey: true}
		if got, err := mapOne(config, c.line); got != c.want || err != nil {
			t.Errorf("%s on %q: %q, %v, want %q", c.separator, c.line, got, err, c.want)
		}
	}
}

// The counts are those of Hadoop 3.4.2.
func TestUniqueValuesAreCountedUpToOneMoreThanTheLimit(t *testing.T) {
	for limit, want := range map[int64]string{0: "a=9;", 4: "a=5;", 20: "a=9;"} {
		var out transcript
		r, err := NewReducer(Config{Class: Aggregate, MaxUniqueValues: limit}, &out)
		for digit := '1'; digit <= '9' && err == nil; digit++ {
			err = r.Write(text("UniqValueCount:a"), text(string(digit)))
		}
		if err != nil || r.EndGroup() != nil || string(out) != want {
			t.Errorf("a limit of %d gives %q, %v, want %q", limit, out, err, want)
		}
	}
}
