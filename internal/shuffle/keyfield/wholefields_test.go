package keyfield

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTheShortcutMakesTheSameSortKeysAsTheGeneralCode(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 3000 {
		separator := pick("\t", "\t", ",", "\x01", ".", "1", " ", "\xff")
		spec, options := &Spec{Separator: []byte(separator)}, []string{}
		for field := 1 + random.IntN(2); field <= 4; field += random.IntN(3) + random.IntN(2) {
			letters := pick("", "r", "n", "nr")
			spec.Ranges = append(spec.Ranges, Range{BeginField: field, BeginChar: 1, EndField: field,
				Numeric: strings.Contains(letters, "n"), Reverse: strings.Contains(letters, "r")})
			end := fmt.Sprint(",", field)
			options = append(options, fmt.Sprint(field, pick(end, end, end, ""), letters))
		}
		general := lineOrder(t, separator[0], options...).NewKeyMaker()
		shortcuts := map[*WholeFields]func(dst, line []byte) []byte{spec.WholeFields(): spec.AppendSortKey, general.shortcut: general.Append}
		general.shortcut = nil

		for range 30 {
			var fields []string
			for range 3 + random.IntN(3) {
				number := fmt.Sprint(random.Uint64() >> random.IntN(64))
				text := "https://example.org/\xe9\x80\x7f\x03"[random.IntN(24):]
				fields = append(fields, pick(number, number, number, number+"00", text, pick("", "07", "-1", "1.5", "a\x02b", "\x00", " 1", "5x")))
			}
			joined := strings.Join(fields, separator)
			line := []byte(joined + strings.Repeat(pick("\n", "9", separator), readAhead))[:len(joined)]
			for shortcut, appendKey := range shortcuts {
				got, ok := shortcut.Append([]byte("before"), line)
				if want := appendKey([]byte("before"), line); ok && !bytes.Equal(got, want) {
					t.Fatalf("%q under %q: got %q, want %q", line, options, got, want)
				} else if ok {
					taken++
				}
			}
		}
	}
	if taken < 10000 {
		t.Errorf("the shortcut took only %d lines", taken)
	}
}
