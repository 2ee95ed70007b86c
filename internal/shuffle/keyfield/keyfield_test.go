package keyfield

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// plainCut finds a range the slow way, from a list of all fields.
func plainCut(key, separator string, r Range) (string, bool) {
	fields := strings.Split(key, separator)
	offset := func(field int) int {
		return len(strings.Join(fields[:field-1], "")) + (field-1)*len(separator)
	}
	if r.BeginField > len(fields) || offset(r.BeginField)+r.BeginChar > len(key) {
		return "", false
	}
	begin, end := offset(r.BeginField)+r.BeginChar-1, len(key)
	if r.EndField != 0 && r.EndField <= len(fields) {
		end = min(end, offset(r.EndField)+cmp.Or(r.EndChar, len(fields[r.EndField-1])))
	}
	return key[begin:max(begin, end)], true
}

var leadingNumber = regexp.MustCompile(`^(-?)(\d*)(?:\.(\d*))?`)

func plainNumber(text string) *big.Rat {
	m := leadingNumber.FindStringSubmatch(text)
	n, _ := new(big.Rat).SetString(m[1] + "0" + m[2] + "." + m[3] + "0")
	return n
}

// plainCompare orders two keys by the values of their numbers. It returns false if a numeric range
// that decides is left to Hadoop's rules for what is not a plain number.
func plainCompare(s Spec, a, b string) (order int, certain bool) {
	if len(s.Ranges) == 0 {
		return strings.Compare(a, b), true
	}
	for _, r := range s.Ranges {
		x, hasX := plainCut(a, string(s.Separator), r)
		y, hasY := plainCut(b, string(s.Separator), r)
		switch {
		case hasX && !hasY:
			order = 1
		case hasY && !hasX:
			order = -1
		case r.Numeric:
			if order = plainNumber(x).Cmp(plainNumber(y)); order == 0 && (x != y || x == "") && hasX {
				return 0, false
			}
		default:
			order = strings.Compare(x, y)
		}
		if r.Reverse {
			order = -order
		}
		if order != 0 {
			return order, true
		}
	}
	return 0, true
}

func checkAgainstPlain(t *testing.T, s Spec, a, b string) {
	t.Helper()
	x, y := s.AppendSortKey([]byte("kept"), []byte(a)), s.AppendSortKey([]byte("kept"), []byte(b))
	order, certain := plainCompare(s, a, b)
	if got := bytes.Compare(x, y); certain && got != order || !bytes.HasPrefix(x, []byte("kept")) {
		t.Fatalf("%+v: %q against %q gives %d (%x, %x), want %d", s, a, b, got, x, y, order)
	}
	var want int32
	for _, r := range s.Ranges {
		part, _ := plainCut(a, string(s.Separator), r)
		for _, c := range []byte(part) {
			want = 31*want + int32(int8(c))
		}
	}
	if got := s.Hash([]byte(a)); got != want {
		t.Fatalf("%+v: hash of %q is %d, want %d", s, a, got, want)
	}
}

func TestSortKeysAndHashesAgreeWithAPlainComparator(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 1500 {
		separator := pick("\t", "\t", ".", "::", "\x00")
		options := pick("", "", "-n", "-r", "-nr")
		for range random.IntN(4) {
			options += fmt.Sprintf(" -k%d%s%s%s", 1+random.IntN(3), pick("", "", ".2"),
				pick("", ",1", ",2", ",3", ",2.1", ",1.4"), pick("", "n", "r", "nr"))
		}
		spec, err := Parse(options, separator)
		if err != nil {
			t.Fatal(err)
		}
		text := func() (s string) {
			for range random.IntN(6) {
				s += pick(separator, separator, "0", "0", "1", "5", "99", "-", ".", "a", ":", "\x00", "\x01", "\x02",
					"\x03", "\xff", "long enough", strings.Repeat("7", 124))
			}
			return s
		}
		for range 40 {
			shared := pick("", text())
			checkAgainstPlain(t, spec, shared+text(), shared+text())
		}
	}
}

func TestParse(t *testing.T) {
	for options, want := range map[string][]Range{
		"":                  nil,
		"-nr":               {{1, 1, 0, 0, true, true, false}},
		"-rn":               {{1, 1, 0, 0, false, false, false}},
		"-k1 -k2,2r -g":     {{1, 1, 0, 0, false, false, true}, {2, 1, 2, 0, false, true, false}},
		"-k0,0":             {{1, 1, 0, 0, false, false, false}},
		"-k 2n,2":           {{2, 1, 2, 0, true, false, false}},
		"-k2.7,3.10rn":      {{2, 7, 3, 10, true, true, false}},
		"-k1,1 -k2,2n -r  ": {{1, 1, 1, 0, false, true, false}, {2, 1, 2, 0, true, false, false}},
	} {
		if got, err := Parse(options, "\t"); err != nil || !reflect.DeepEqual(got.Ranges, want) {
			t.Errorf("%q: got %+v, %v; want %+v", options, got.Ranges, err, want)
		}
	}
	if got, _ := Parse("-rn k1 -k1 -k", "\t"); !reflect.DeepEqual(got.Ignored, []string{"-rn", "k1", "-k"}) {
		t.Errorf("ignored words: %q", got.Ignored)
	}
	for _, options := range []string{"-kx", "-k1,", "-k1.0", "-k1,1x", "-k1,1,-k2,2", "-k99999999999"} {
		if _, err := Parse(options, "\t"); err == nil || !strings.Contains(err.Error(), options) {
			t.Errorf("%q: got %v, want an error that quotes it", options, err)
		}
	}
}

func TestNumbersThatTheLetterNMisreadsAreFound(t *testing.T) {
	spec, _ := Parse("-k1,1 -k2n", "\t")
	for field, want := range map[string]string{
		"9.3e-05": "9.3e-05", "-1E+21\tmore": "-1E+21", "+7": "+7", "     12 word": "     12", ".5e3": ".5e3", " -3": " -3",
		"12": "", "-0.5\t1e5": "", "10.0.0.1": "", "12e4f": "", "12e": "", "12kg": "", "12 kg": "", "+": "", " .": "", "": "", "e5": "",
	} {
		key := []byte("1e5\t" + field)
		_, hasText := spec.AppendSortKeyAndCheck(nil, key)
		if got := string(spec.MisreadNumber(key)); got != want || want != "" && !hasText {
			t.Errorf("%q: found %q, with hasText %v; want %q", field, got, hasText, want)
		}
	}
}

func FuzzKeySpec(f *testing.F) {
	f.Add("-k1,1 -k2,2nr", "\t", "a\t10", "a\t9.5")
	f.Add("-k 2.3r,4.1 -n", "::", "::x::-0.0", "\x00::\x01")
	f.Add("-n", ",", "007", "7.00kg")
	f.Fuzz(func(t *testing.T, options, separator, a, b string) {
		if spec, err := Parse(options, separator); err == nil && !strings.Contains(options, "g") { // Hadoop has no g.
			checkAgainstPlain(t, spec, a, b)
		}
	})
}

const secondarySort, secondaryKey = "-k1,1 -k2,2nr", "https://www.example.org/shelf/12/item/34567\t1700012345"

func TestSortKeysAndHashesDoNotAllocate(t *testing.T) {
	spec, _ := Parse(secondarySort, "\t")
	dst, key := make([]byte, 0, 128), []byte(secondaryKey)
	if n := testing.AllocsPerRun(100, func() { spec.Hash(spec.AppendSortKey(dst, key)) }); n != 0 {
		t.Errorf("%v allocations for each key", n)
	}
}

func BenchmarkAppendSortKey(b *testing.B) {
	spec, _ := Parse(secondarySort, "\t")
	dst, key := make([]byte, 0, 128), []byte(secondaryKey)
	for b.Loop() {
		spec.AppendSortKey(dst, key)
	}
}
