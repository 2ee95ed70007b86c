// Package partition picks the reducer of a key, as Hadoop's partitioners do.
package partition

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/gostream/gostream/internal/format/writable"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
)

// Kind is a partitioner class.
type Kind uint8

const (
	Hash       Kind = iota
	KeyField        // hashes Fields
	TotalOrder      // looks a key up among Points
	Sampled         // a total order with no partition file: all keys go to part 0, which the shuffle cuts up
)

// Config is a partitioner and its settings.
type Config struct {
	Kind   Kind
	Fields keyfield.Spec
	Points []writable.Value // Points[i] is the least key of part i+1
}

// New returns the function that gives a key's part, for use on one goroutine.
// sortKey appends the bytes by which the job sorts a key; only TotalOrder calls it.
func New(c Config, parts int, sortKey func(dst []byte, key writable.Value) []byte) func(key writable.Value) int {
	switch {
	case parts <= 1 || c.Kind == Sampled:
		return func(writable.Value) int { return 0 }
	case c.Kind == KeyField:
		return byFields(c.Fields, parts)
	case c.Kind == TotalOrder:
		return byPoints(c.Points, sortKey)
	default:
		return func(key writable.Value) int { return partOf(key.Hash(), parts) }
	}
}

// CheckPoints reports whether points can cut keys into so many parts.
func CheckPoints(points []writable.Value, parts int, sortKey func(dst []byte, key writable.Value) []byte) error {
	if len(points) != parts-1 {
		return fmt.Errorf("it has %d split points, but %d reducers need %d", len(points), parts, parts-1)
	}
	for i := 1; i < len(points); i++ {
		if bytes.Compare(sortKey(nil, points[i-1]), sortKey(nil, points[i])) >= 0 {
			return fmt.Errorf("its split points are out of order: %s does not sort before %s", points[i-1].Quote(), points[i].Quote())
		}
	}
	return nil
}

func partOf(hash int32, parts int) int {
	return int(uint32(hash&math.MaxInt32) % uint32(parts))
}

// byFields hashes the key as Java's toString gives it, which is not always its bytes.
func byFields(fields keyfield.Spec, parts int) func(writable.Value) int {
	var scratch, repaired []byte
	return func(key writable.Value) int {
		text := key.TextIn(&scratch)
		if !utf8.Valid(text) {
			repaired = appendRepaired(repaired[:0], text)
			text = repaired
		}
		if len(fields.Ranges) == 0 {
			return partOf(stringHash(text), parts)
		}
		return partOf(fields.Hash(text), parts)
	}
}

func byPoints(points []writable.Value, sortKey func([]byte, writable.Value) []byte) func(writable.Value) int {
	bounds := make([][]byte, len(points))
	for i, point := range points {
		bounds[i] = sortKey(nil, point)
	}
	var scratch []byte
	return func(key writable.Value) int {
		scratch = sortKey(scratch[:0], key)
		part, equal := slices.BinarySearchFunc(bounds, scratch, bytes.Compare)
		if equal {
			part++
		}
		return part
	}
}
