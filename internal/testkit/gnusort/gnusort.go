// Package gnusort makes random keys and lines that are hard to sort, and asks GNU sort for their order.
package gnusort

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Sort returns what `sort -s -t separator -k key...` prints for text in the C locale.
func Sort(t testing.TB, text string, separator byte, keys []string) string {
	t.Helper()
	args := []string{"-s", "-t", string([]byte{separator})}
	for _, key := range keys {
		args = append(args, "-k", key)
	}
	sort := exec.Command("sort", args...)
	sort.Env, sort.Stdin, sort.Stderr = append(os.Environ(), "LC_ALL=C"), strings.NewReader(text), os.Stderr
	sorted, err := sort.Output()
	if err != nil {
		t.Fatalf("sort %q: %v", args, err)
	}
	return string(sorted)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Separator returns a field separator, of which some also occur inside numbers and versions.
func Separator(random *rand.Rand) byte {
	return pick[byte](random, '\t', '\t', '\t', ',', ' ', 1, '|', '.', '-')
}

// Keys returns the values of one to three -k options.
func Keys(random *rand.Rand) []string {
	keys := make([]string, 1+random.IntN(3))
	for i := range keys {
		field := 1 + random.IntN(4)
		keys[i] = fmt.Sprint(field) + pick(random, "", "", "", ".1", ".2", ".5") + pick(random, "", "", "", "b")
		if random.IntN(5) > 0 {
			keys[i] += fmt.Sprint(",", pick(random, field, field, field, 1+random.IntN(5))) + pick(random, "", "", "", ".0", ".1", ".4")
		}
		keys[i] += pick(random, "", "", "n", "g", "h", "V") + pick(random, "", "", "r") + pick(random, "", "", "", "f") + pick(random, "", "", "", "b")
	}
	return keys
}

// Lines returns lines of up to five fields, without their ends.
func Lines(random *rand.Rand, separator byte, count int) []string {
	lines := make([]string, count)
	for i := range lines {
		fields := make([]string, random.IntN(6))
		for j := range fields {
			fields[j] = field(random)
		}
		lines[i] = strings.Join(fields, string([]byte{separator}))
	}
	return lines
}

// field leaves out NaN, whose order in GNU sort goes by bytes that it does not set.
func field(random *rand.Rand) string {
	blanks, sign := pick(random, "", "", "", "", " ", "  "), pick(random, "", "", "", "-", "-", "+")
	switch random.IntN(6) {
	case 0:
		return pick(random, "", "a", "A", "b", "ab", "aB", "Z", "_", "\x00", "a\x01", "a\x02b", "\r", "\xff", "é", "a b", " a")
	case 1:
		return blanks + sign + fmt.Sprint(random.IntN(pick(random, 3, 20, 100_000))) + pick(random, "", "", "", "K", "k", "m", "M", "G", "Y", "x")
	case 2:
		return blanks + sign + pick(random, "", "0", "00", "1", "07", "12") + pick(random, "", ".", ".0", ".5", ".50", ".05", ".5.1") +
			pick(random, "", "", "e1", "E-2", "e+", "e", "K", "e400", "e-400")
	case 3:
		return sign + pick(random, "inf", "Infinity", "in", "0x", "0x1f", "0X.8p1", "0x1p-3", "31", "0.125", "1e4932", "2e4932", "1e99999999999",
			"1e-4940", "1.00000000001e-4945", "1e-4945", "1e-5000", "0.1", "0.10000000000000000000001", "0.1000000000000000001",
			"18446744073709551616", "18446744073709551617", "18446744073709551619", "9007199254740993", "9007199254740992",
			strings.Repeat("9", 130), strings.Repeat("9", 300), "1"+strings.Repeat("0", 300))
	}
	var version strings.Builder
	for range 1 + random.IntN(5) {
		version.WriteString(pick(random, "v", "a", "B", ".", ".", "0", "1", "01", "9", "10", "~", "-", "_", ".gz", ".tar", "rc", "\xc3", "{", ":"))
	}
	return version.String()
}
