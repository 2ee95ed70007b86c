package parquet

// Parquet stores each leaf of the schema apart, as a list of entries. An entry has two levels, and
// a value unless it stands for a null or an empty list:
//
//   - The definition level says how many of the optional or repeated fields above and including
//     the leaf are present.
//   - The repetition level says which of the repeated fields starts a new element here. 0 starts a
//     new row.
//
// Take an optional list of optional strings: tags (optional) > list (repeated) > element (optional).
//
//	row          entries, as (repetition, definition, value)
//	["a", null]  (0, 3, "a") (1, 2)
//	[]           (0, 1)
//	null         (0, 0)
//
// A row is written by a tree of nodes that mirrors the schema. Every leaf below a field tells alike
// whether the field is present and whether it repeats, so a node asks its first leaf. A field that
// is absent has left one entry in each of its leaves, and the node drops them all.

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/gostream/gostream/internal/format/rowtext"
)

// A node appends the text of its field's next value, and moves its columns past it. A column that
// fails keeps its error for Rows, and from then on reads as absent.
type node interface {
	write(dst []byte) []byte
}

// groupNode writes its children with fixed text between them.
type groupNode struct {
	before   [][]byte
	children []node
	end      []byte
}

func (n *groupNode) add(before []byte, child node) {
	n.before, n.children = append(n.before, before), append(n.children, child)
}

func (n *groupNode) write(dst []byte) []byte {
	for i, child := range n.children {
		dst = child.write(append(dst, n.before[i]...))
	}
	return append(dst, n.end...)
}

// span is the columns of the leaves below an optional or repeated field.
type span struct {
	field   *field
	columns []*column
}

// dropIfAbsent reports whether the field has no value here, and then moves past its entries.
func (s *span) dropIfAbsent() bool {
	level := s.columns[0].definitionLevel()
	if level >= s.field.definition {
		return false
	}
	for _, c := range s.columns {
		c.dropAbsent(s.field.definition - 1)
	}
	return true
}

// repeats reports whether another element of the field follows.
func (s *span) repeats() bool { return s.columns[0].repetitionLevel() == s.field.repetition }

type optionalNode struct {
	span
	null  []byte
	value node
}

func (n *optionalNode) write(dst []byte) []byte {
	if n.dropIfAbsent() {
		return append(dst, n.null...)
	}
	return n.value.write(dst)
}

type repeatedNode struct {
	span
	open, between, close string
	element              node
	rows                 *Rows
}

func (n *repeatedNode) write(dst []byte) []byte {
	dst = append(dst, n.open...)
	if !n.dropIfAbsent() {
		for dst = n.element.write(dst); n.repeats() && n.rows.fits(dst); {
			dst = n.element.write(append(dst, n.between...))
		}
	}
	return append(dst, n.close...)
}

// keyNode writes a map's key as a string, whatever its type.
type keyNode struct{ key node }

func (n keyNode) write(dst []byte) []byte {
	start := len(dst)
	if dst = n.key.write(dst); len(dst) == start { // Its column has failed.
		return dst
	}
	return rowtext.AsKey(dst, start)
}

// builder makes the nodes of a Rows, and a column for each leaf that they use.
type builder struct{ rows *Rows }

func (b builder) leaf(f *field, print printer) node {
	c := &column{field: f, print: print, rows: b.rows}
	b.rows.columns = append(b.rows.columns, c)
	return c
}

// spanOf builds a field's node, and notes the columns that it made.
func (b builder) spanOf(f *field, build func() node) (span, node) {
	first := len(b.rows.columns)
	n := build()
	return span{f, b.rows.columns[first:]}, n
}

func (b builder) optional(f *field, null []byte, value func() node) node {
	s, n := b.spanOf(f, value)
	return &optionalNode{s, null, n}
}

func (b builder) repeated(f *field, open, between, close string, element func() node) node {
	s, n := b.spanOf(f, element)
	return &repeatedNode{s, open, between, close, n, b.rows}
}

// field builds the node of a field that may be optional or repeated.
func (b builder) field(f *field, s rowtext.Style) node {
	switch {
	case f.is(format.Required):
		return b.value(f, s)
	case f.is(format.Repeated):
		return b.repeated(f, "[", ",", "]", func() node { return b.value(f, rowtext.JSON) })
	default:
		return b.optional(f, s.Null(nil), func() node { return b.value(f, s) })
	}
}

// value builds the node for one value of a field that is present.
func (b builder) value(f *field, s rowtext.Style) node {
	if f.isLeaf {
		return b.leaf(f, printerFor(f, s))
	}
	if entries := f.children[0]; len(f.children) == 1 && entries.is(format.Repeated) {
		switch f.logicalType().(type) {
		case *format.ListType:
			return b.list(f, entries)
		case *format.MapType:
			if len(entries.children) == 2 {
				return b.repeated(entries, "{", ",", "}", func() node { return b.mapEntry(entries) })
			}
			return b.list(f, entries) // A map without values is a set of keys.
		}
	}
	object := &groupNode{end: []byte("}")}
	before := []byte("{")
	for i, child := range f.children {
		object.add(rowtext.Member(before, i, child.Name), b.field(child, rowtext.JSON))
		before = nil
	}
	return object
}

// list follows the format's rules for older files. Today the repeated field only wraps the element.
// It is itself the element if it is a leaf, has several fields or a repeated one, or has the name
// that parquet-avro or parquet-thrift gave to an element.
func (b builder) list(f, entries *field) node {
	return b.repeated(entries, "[", ",", "]", func() node {
		if len(entries.children) != 1 || entries.children[0].is(format.Repeated) || entries.Name == "array" || entries.Name == f.Name+"_tuple" {
			return b.value(entries, rowtext.JSON)
		}
		return b.field(entries.children[0], rowtext.JSON)
	})
}

func (b builder) mapEntry(entries *field) node {
	entry := new(groupNode)
	entry.add(nil, keyNode{b.field(entries.children[0], rowtext.JSON)})
	entry.add([]byte(":"), b.field(entries.children[1], rowtext.JSON))
	return entry
}
