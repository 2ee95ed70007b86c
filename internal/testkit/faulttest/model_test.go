package faulttest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A model is a job whose commands copy their input, done in the plainest way.
// It shares no code with the product.
type model struct {
	separator        string
	keyFields        int
	order            []fieldOrder // none: by the key's bytes
	partitionByFirst bool         // by the key's first field, and not by all of it
	reduces          int
}

// A fieldOrder is one -k option, for a whole field.
type fieldOrder struct {
	field            int // from 0
	numeric, reverse bool
}

func (o fieldOrder) String() string {
	return fmt.Sprintf("-k%d,%[1]d", o.field+1) + map[bool]string{true: "n"}[o.numeric] + map[bool]string{true: "r"}[o.reverse]
}

type record struct {
	key, value string
	fields     []string // of the key
}

// run returns the parts, or with no reducers the one stream of all the maps.
func (m model) run(text string) []string {
	records := make([][]record, max(m.reduces, 1))
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), m.separator)
		cut := min(m.keyFields, len(fields))
		r := record{strings.Join(fields[:cut], m.separator), strings.Join(fields[cut:], m.separator), fields[:cut]}
		part := int(m.hash(r)&math.MaxInt32) % len(records)
		records[part] = append(records[part], r)
	}
	var parts []string
	for _, part := range records {
		if m.reduces > 0 {
			slices.SortStableFunc(part, m.compare)
		}
		var out strings.Builder
		for _, r := range part {
			out.WriteString(r.key + "\t" + r.value + "\n")
		}
		parts = append(parts, out.String())
	}
	return parts
}

func (m model) hash(r record) int32 {
	hash, text := int32(1), r.key
	if m.partitionByFirst {
		hash, text = 0, strings.ReplaceAll(r.fields[0], "\xff", "\ufffd") // Hadoop hashes the key after a trip through a String
	}
	for _, b := range []byte(text) {
		hash = 31*hash + int32(int8(b))
	}
	return hash
}

func (m model) compare(a, b record) int {
	if len(m.order) == 0 {
		return strings.Compare(a.key, b.key)
	}
	for _, o := range m.order {
		x, y := a.fields[o.field], b.fields[o.field]
		if o.reverse {
			x, y = y, x
		}
		order := strings.Compare(x, y)
		if o.numeric {
			first, _ := strconv.ParseFloat(x, 64)
			second, _ := strconv.ParseFloat(y, 64)
			order = cmp.Compare(first, second)
		}
		if order != 0 {
			return order
		}
	}
	return 0
}
