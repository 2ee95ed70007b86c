package task

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gostream/gostream/internal/format/lines"
)

func TestALineInPiecesIsWrittenAsAWholeOneIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		line := make([]byte, random.IntN(8))
		for i := range line {
			line[i] = "a,"[random.IntN(2)]
		}
		format, fields := lineFormat{separator: "::", bareKeys: random.IntN(2) == 0}, 1+random.IntN(3)
		key, value := lines.Cut(line, []byte{','}, fields)
		var got []byte
		long := longLine{format: format, separator: ',', fieldsLeft: fields, write: func(text []byte) error {
			got = append(got, text...)
			return nil
		}}
		for piece := range slices.Chunk(append(line, '\n'), 1+random.IntN(4)) {
			if err := long.add(piece); err != nil {
				t.Fatal(err)
			}
		}
		if want := format.appendLine(nil, key, value); string(got) != string(want) {
			t.Fatalf("%q with %d key fields and %+v: got %q, want %q", line, fields, format, got, want)
		}
	}
}
