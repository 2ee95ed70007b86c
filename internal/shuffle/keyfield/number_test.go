package keyfield

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"
)

func compareKeys(t *testing.T, options, a, b string) int {
	spec, err := Parse(options, "\t")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Compare(spec.AppendSortKey(nil, []byte(a)), spec.AppendSortKey(nil, []byte(b)))
}

// Each line of the file is a field and, after a tab, how KeyFieldBasedComparator of Hadoop 3.4.2
// compared it under -k1,1n with the field of each earlier line.
func TestNumericOrderIsHadoopsWhereverThatTellsKeysApart(t *testing.T) {
	text, err := os.ReadFile("testdata/hadoop-numeric-order.txt")
	if err != nil {
		t.Fatal(err)
	}
	spec, _ := Parse("-k1,1n", "\t")
	usualNumber := regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	var fields []string
	var codes [][]byte
	for line := range strings.Lines(string(text)) {
		field, verdicts, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		code := spec.AppendSortKey(nil, []byte(field+"\tk"))
		for i, verdict := range verdicts {
			mayDiffer := verdict == '=' && !(usualNumber.MatchString(field) && usualNumber.MatchString(fields[i]))
			if got := rune("<=>"[1+bytes.Compare(code, codes[i])]); got != verdict && !mayDiffer {
				t.Fatalf("%q %c %q, but Hadoop says %c", field, got, fields[i], verdict)
			}
		}
		fields, codes = append(fields, field), append(codes, code)
	}
	if len(fields) < 100 {
		t.Errorf("only %d fields were compared", len(fields))
	}
}

func TestTextAfterANumberBreaksOnlyTheTiesThatAllRangesLeave(t *testing.T) {
	for _, c := range []struct {
		options, a, b string
		want          int
	}{
		{"-k1,1n", "10.0.0.1", "10.0.0.10", -1},
		{"-k1,1nr", "10.0.0.1", "10.0.0.10", 1},
		{"-n", "peach", "pear", -1},
		{"-k1,1n -k2,2", "10.0.0.1\tb", "10.0.0.10\ta", 1},
		{"-k1,1n -k2,2", "12ab\tx", "12aa\txy", -1},
		{"-k1,1n -k2,2", "12ab\tx", "12aa\tx", 1},
		{"-k1,1n -k2,2", "1.50\ta", "1.5\tb", -1},
		{"-k1,1n", "1.50\ta", "1.5\tb", 0},
		{"-k1,1n", "12a\tx", "12a\ty", 0},
	} {
		if got := compareKeys(t, c.options, c.a, c.b); got != c.want {
			t.Errorf("%s: %q against %q gives %d, want %d", c.options, c.a, c.b, got, c.want)
		}
	}
}
