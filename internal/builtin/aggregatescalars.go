package builtin

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/writable"
)

// parseLong reads a decimal integer, with nothing around it.
func parseLong(text []byte) (int64, error) {
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("the value %s is not a 64-bit integer", writable.TextOf(text).Quote())
	}
	return n, nil
}

// exactSum adds integers in 128 bits, so that only the total has to fit.
type exactSum struct {
	high int64
	low  uint64
}

// Add adds n.
func (s *exactSum) Add(n int64) {
	var carry uint64
	s.low, carry = bits.Add64(s.low, uint64(n), 0)
	s.high += n>>63 + int64(carry)
}

// Total returns the sum, if it fits a signed integer of size bits.
func (s *exactSum) Total(size int) (int64, error) {
	total := int64(s.low)
	if s.high != total>>63 || s.high != total>>(size-1) {
		return 0, fmt.Errorf("the sum overflows a %d-bit integer", size)
	}
	return total, nil
}

type longSum struct{ sum exactSum }

func (a *longSum) reset() { a.sum = exactSum{} }

func (a *longSum) add(value []byte) error {
	n, err := parseLong(value)
	a.sum.Add(n)
	return err
}

func (a *longSum) appendReport(dst []byte) ([]byte, error) {
	total, err := a.sum.Total(64)
	return strconv.AppendInt(dst, total, 10), err
}

type doubleSum struct{ sum float64 }

func (a *doubleSum) reset() { a.sum = 0 }

func (a *doubleSum) add(value []byte) error {
	f, ok := dataio.ParseDouble(value)
	if !ok {
		return fmt.Errorf("the value %s is not a number", writable.TextOf(value).Quote())
	}
	a.sum += f
	return nil
}

func (a *doubleSum) appendReport(dst []byte) ([]byte, error) {
	return dataio.AppendFloat(dst, a.sum, 64), nil
}

// longExtreme keeps the greatest value if sign is 1, and the least if it is -1.
type longExtreme struct {
	sign int
	best int64
	seen bool
}

func (a *longExtreme) reset() { a.seen = false }

func (a *longExtreme) add(value []byte) error {
	n, err := parseLong(value)
	if !a.seen || cmp.Compare(n, a.best) == a.sign {
		a.best, a.seen = n, true
	}
	return err
}

func (a *longExtreme) appendReport(dst []byte) ([]byte, error) {
	return strconv.AppendInt(dst, a.best, 10), nil
}

// stringExtreme is longExtreme for text.
type stringExtreme struct {
	sign int
	best []byte
	seen bool
}

func (a *stringExtreme) reset() { a.seen = false }

func (a *stringExtreme) add(value []byte) error {
	if !a.seen || dataio.CompareStrings(value, a.best) == a.sign {
		a.best, a.seen = append(a.best[:0], value...), true
	}
	return nil
}

func (a *stringExtreme) appendReport(dst []byte) ([]byte, error) { return append(dst, a.best...), nil }
