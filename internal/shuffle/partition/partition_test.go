package partition

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
)

func text(s string) writable.Value { return writable.TextOf([]byte(s)) }

func naturalOrder(dst []byte, key writable.Value) []byte { return key.AppendSortKey(dst) }

func TestKeysHashAsJavaStrings(t *testing.T) {
	// From OpenJDK 17: the bytes decoded with replacement, then String.hashCode.
	for key, want := range map[string]int32{
		"61":           97,
		"f09f9ab2":     1773077,
		"e697a5e69cac": 835047,
		"636166e9":     3111221,
		"e697":         65533,
		"e69741":       2031588,
		"eda080":       65533,
		"eda041":       2031588,
		"f09f9a":       65533,
		"f09f9a41":     2031588,
		"e080":         2097056,
		"c080":         2097056,
		"f4908080":     2017367872,
		"ff80efbfbd":   65074269,
		"ed":           65533,
	} {
		data, _ := hex.DecodeString(key)
		if got := stringHash(appendRepaired(nil, data)); got != want {
			t.Errorf("%s: got %d, want %d", key, got, want)
		}
	}
}

func TestKeysGoToTheSamePartsAsInHadoop(t *testing.T) {
	firstField, _ := keyfield.Parse("-k1,1", "/")
	for _, test := range []struct {
		config Config
		parts  int
		want   map[string]int
	}{
		{Config{}, 5, map[string]int{"": 1, "a": 3, "\xff": 0}},
		{Config{Kind: KeyField}, 7, map[string]int{"": 0, "maple": 1, "é": 2, "日本": 3, "🚲": 5, "a": 6}},
		{Config{Kind: KeyField, Fields: firstField}, 7, map[string]int{"": 0, "/1": 0, "é/1": 5, "é/2": 5, "日本/1": 3}},
		{Config{Kind: TotalOrder, Points: []writable.Value{text("g"), text("p")}}, 3,
			map[string]int{"fig": 0, "g": 1, "olive": 1, "p": 2, "éclair": 2}},
	} {
		partOf := New(test.config, test.parts, naturalOrder)
		for key, want := range test.want {
			value := text(key)
			if got := partOf(value); got != want {
				t.Errorf("%+v: %q goes to %d, want %d", test.config, key, got, want)
			}
			if n := testing.AllocsPerRun(10, func() { partOf(value) }); n != 0 {
				t.Errorf("%+v: %v allocations for %q", test.config, n, key)
			}
		}
	}
}

func TestSplitPointsAreChecked(t *testing.T) {
	for want, points := range map[string][]writable.Value{
		"3 reducers need 2": {text("a")},
		"out of order":      {text("a"), text("a")},
	} {
		if err := CheckPoints(points, 3, naturalOrder); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := CheckPoints([]writable.Value{text("a"), text("b")}, 3, naturalOrder); err != nil {
		t.Error(err)
	}
}
