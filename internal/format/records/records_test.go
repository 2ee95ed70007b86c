package records

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// starts returns where each record after the first begins, read one byte at a time.
func starts(framing Framing, text string) (offsets []int64, err error) {
	c := NewCursor(iotest.OneByteReader(strings.NewReader(text)), Position{}, nil)
	for err = framing.Advance(c, 0); err == nil; err = framing.Advance(c, 0) {
		offsets = append(offsets, c.Offset())
	}
	return offsets, err
}

func TestRecordsStartWhereTheyShould(t *testing.T) {
	for _, c := range []struct {
		framing Framing
		text    string // with ^ before each record after the first
	}{
		{Lines{}, "a\rb\n^\n^c"},
		{StartingWith(">>"), "comment\n^>>a\n>b\n^>>c\n"},
		{LineGroups(2), "a\nb\n^\n\n^c\n"},
		{&CSV{}, "\xef\xbb\xbf\"a\nb\";c\r\n^1,\"2;\"x\"\"\n;\"\r\n^5\" disk;\"\"\n^last"},
		{&CSV{}, "title\n^a\t\"b\n\"\n^"},
		{&CSV{}, "1,5;2,5\n^3;\"x\ny\"\n^"},
	} {
		var want []int64
		for i, b := range []byte(c.text) {
			if b == '^' {
				want = append(want, int64(i-len(want)))
			}
		}
		if got, err := starts(c.framing, strings.ReplaceAll(c.text, "^", "")); err != io.EOF || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", c.text, got, err, want)
		}
	}
}

// FuzzCSV holds the rows against those of encoding/csv, wherever that accepts the text.
func FuzzCSV(f *testing.F) {
	f.Add("\"a\n\"\"\",b\r\nc,\"\"\n")
	f.Fuzz(func(t *testing.T, rows string) {
		text := "x,y\n" + rows + "\n"
		got, err := starts(&CSV{}, text)
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord = -1
		var want []int64
		for {
			if _, err := reader.Read(); err == io.EOF {
				break
			} else if err != nil {
				return
			}
			want = append(want, reader.InputOffset())
		}
		isBlank := func(end int64) bool { // encoding/csv passes over such rows
			return !slices.Contains(want, end) && strings.HasSuffix(strings.TrimSuffix(text[:end-1], "\r"), "\n")
		}
		if got = slices.DeleteFunc(got, isBlank); err != io.EOF || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}
