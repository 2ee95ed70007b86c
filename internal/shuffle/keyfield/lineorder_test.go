package keyfield

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/testkit/gnusort"
)

func lineOrder(t testing.TB, separator byte, keys ...string) *LineOrder {
	t.Helper()
	order := &LineOrder{Separator: separator}
	for _, text := range keys {
		key, err := ParseLineKey(text)
		if err != nil {
			t.Fatalf("-k%s: %v", text, err)
		}
		order.Keys = append(order.Keys, key)
	}
	return order
}

func sortKeyOf(order *LineOrder, line string) []byte {
	return order.NewKeyMaker().Append(nil, []byte(line))
}

func TestLinesSortAsGNUSortSortsThem(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		separator, keys := gnusort.Separator(random), gnusort.Keys(random)
		lines := gnusort.Lines(random, separator, 120)
		want := gnusort.Sort(t, strings.Join(lines, "\n")+"\n", separator, keys)

		order, sortKeys := lineOrder(t, separator, keys...), map[string][]byte{}
		for _, line := range lines {
			sortKeys[line] = sortKeyOf(order, line)
		}
		slices.SortStableFunc(lines, func(a, b string) int { return bytes.Compare(sortKeys[a], sortKeys[b]) })
		for i, line := range strings.Split(strings.TrimSuffix(want, "\n"), "\n") {
			if lines[i] != line {
				t.Fatalf("seed %d, -t %q -k %v: line %d is %q, and sort has %q", seed, separator, keys, i+1, lines[i], line)
			}
		}
	}
}

func TestGroupStartIsTheCodeOfTheFirstKey(t *testing.T) {
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 2))
		first := gnusort.Keys(random)[0]
		order := lineOrder(t, '\t', first, "1")
		for _, line := range gnusort.Lines(random, '\t', 40) {
			sortKey := sortKeyOf(order, line)
			want := sortKey[:len(sortKey)-len(line)] // the second key is the line as it stands
			for length := range len(sortKey) + 1 {
				if got := order.GroupStart(sortKey[:length]); !bytes.Equal(got, want[:min(length, len(want))]) {
					t.Fatalf("-k%s of %q, cut to %d bytes: got % x, want % x", first, line, length, got, want)
				}
			}
		}
	}
}

func TestGroupStartKeepsABareFieldWithItsLines(t *testing.T) {
	// "a" < "a b,1" < "a,1", so a bound taken from the middle one must not part the other two.
	if got := lineOrder(t, ',').GroupStart([]byte("a b,1")); string(got) != "a" {
		t.Errorf("got %q", got)
	}
}

func TestKeysAreRefusedWhereSortRefusesThem(t *testing.T) {
	for key, want := range map[string]string{
		"": "the form", "a": "the form", "1,": "the form", "1.": "the form", "0": "from 1", "1,0": "from 1", "1.0": "from 1",
		"1,2,3": "-k again", "1ng": "n and g", "1V,1h": "V and h", "1x": "'x' is not",
	} {
		if _, err := ParseLineKey(key); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("-k%s: got %v, want %q", key, err, want)
		}
		if exec.Command("sort", "-k", key, "/dev/null").Run() == nil {
			t.Errorf("sort takes -k%s", key)
		}
	}
}

func FuzzLineKeys(f *testing.F) {
	f.Add("2,2g", "a\t0x1.8p3")
	f.Add("1.2b,3.1V", " v1.10~rc.tar.gz")
	f.Add("1hr", "-1.5K")
	f.Fuzz(func(t *testing.T, text, line string) {
		key, err := ParseLineKey(text)
		if err != nil {
			return
		}
		order := lineOrder(t, '\t', key.Text, "1")
		sortKey := sortKeyOf(order, line)
		if got := order.GroupStart(sortKey); len(got) != len(sortKey)-len(line) {
			t.Errorf("the first code of % x is taken for % x", sortKey, got)
		}
	})
}
