package builtin

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/gostream/gostream/internal/format/dataio"
)

// A tally counts the distinct values of one key, in order of arrival. As in
// Hadoop, they must fit in memory.
type tally struct {
	places map[string]int
	values []string
	counts []int64
	text   []byte
}

func (t *tally) reset() {
	// Clearing a map costs its size, which one large key must not make all pay.
	if t.places == nil || len(t.places) > 64 {
		t.places = map[string]int{}
	}
	clear(t.places)
	clear(t.values)
	t.values, t.counts = t.values[:0], t.counts[:0]
}

// place returns the index of value in values and counts.
func (t *tally) place(value []byte) int {
	i, seen := t.places[string(value)]
	if !seen {
		i = len(t.values)
		t.values, t.counts = append(t.values, string(value)), append(t.counts, 0)
		t.places[t.values[i]] = i
	}
	return i
}

// uniqueCount counts distinct values. As in Hadoop, it stops at one more than its limit.
type uniqueCount struct {
	tally
	limit int64 // 0: none
}

func (a *uniqueCount) add(value []byte) error {
	if a.limit <= 0 || int64(len(a.values)) <= a.limit {
		a.place(value)
	}
	return nil
}

func (a *uniqueCount) appendReport(dst []byte) ([]byte, error) {
	return strconv.AppendInt(dst, int64(len(a.values)), 10), nil
}

func (a *uniqueCount) partials(yield func([]byte) bool) {
	for _, value := range a.values {
		if a.text = append(a.text[:0], value...); !yield(a.text) {
			return
		}
	}
}

// histogram takes values, each perhaps with a tab and a count.
type histogram struct{ tally }

func (a *histogram) add(value []byte) (err error) {
	count := int64(1)
	if tab := bytes.LastIndexByte(value, '\t'); tab >= 0 {
		if count, err = parseLong(value[tab+1:]); err != nil {
			return err
		}
		value = value[:tab]
	}
	i := a.place(value)
	var sum exactSum
	sum.Add(a.counts[i])
	sum.Add(count)
	a.counts[i], err = sum.Total(64)
	return err
}

// appendReport gives the number of distinct values, then the least, median,
// greatest, mean and standard deviation of their counts.
func (a *histogram) appendReport(dst []byte) ([]byte, error) {
	counts := a.counts
	slices.Sort(counts)
	n := len(counts)
	for _, number := range [...]int64{int64(n), counts[0], counts[n/2], counts[n-1]} {
		dst = append(strconv.AppendInt(dst, number, 10), '\t')
	}
	var sum exactSum
	for _, count := range counts {
		sum.Add(count)
	}
	total, err := sum.Total(64)
	mean, squares := float64(total)/float64(n), 0.0
	for _, count := range counts {
		difference := float64(count) - mean
		squares += float64(difference * difference) // the conversion forbids a fused multiply-add, as Java does
	}
	dst = append(dataio.AppendFloat(dst, mean, 64), '\t')
	return dataio.AppendFloat(dst, math.Sqrt(squares/float64(n)), 64), err
}

func (a *histogram) partials(yield func([]byte) bool) {
	for i, value := range a.values {
		a.text = append(append(a.text[:0], value...), '\t')
		if a.text = strconv.AppendInt(a.text, a.counts[i], 10); !yield(a.text) {
			return
		}
	}
}
