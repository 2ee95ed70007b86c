package parquet

// This file prints rows as the two input formats of iow-hadoop-streaming do. They show the schema
// as it is stored: no annotation counts, so a date is a number and a list is a group in a group.

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go/format"

	"github.com/gostream/gostream/internal/format/dataio"
	"github.com/gostream/gostream/internal/format/rowtext"
)

// IOWForm names one of the input formats.
type IOWForm uint8

const (
	// IOWJSON is ParquetAsJsonInputFormat: an object for each row.
	IOWJSON IOWForm = iota
	// IOWText is ParquetAsTextInputFormat: the leaves' values with IOWSeparator between them.
	IOWText
)

// IOWSeparator stands for the tab between two values. Unlike a tab, it cannot be part of one.
const IOWSeparator = 0xff

// IOWRows reads the row groups whose middle lies from start up to end, as a split does in Hadoop.
// wanted picks and orders the fields; with none, all are read.
func (f *File) IOWRows(start, end int64, form IOWForm, wanted []Projection, maxRecord int) (*Rows, error) {
	var ranges []rowRange
	for i := range f.groups {
		g := &f.groups[i]
		if middle := g.Chunks[0].Meta.start() + g.storedSize()/2; middle >= start && middle < end {
			ranges = append(ranges, rowRange{g, 0, g.Rows})
		}
	}
	root, err := project(f.root, wanted)
	if err != nil {
		return nil, err
	}
	r := f.newRows(ranges, maxRecord)
	if b := (&iowBuilder{builder: builder{r}}); form == IOWJSON {
		r.root = b.jsonValue(root)
	} else {
		r.root = textRowNode{b, b.textValue(root)}
	}
	return r, nil
}

// DropsElements returns the path of a repeated group, if the file has one. IOWText gives only the
// first element of these, which is how lists and maps are stored.
func (r *Rows) DropsElements() string { return r.firstOnly }

type iowBuilder struct {
	builder
	// empty is a repeated group without elements that has just been met. Java throws an exception
	// there, which the nearest optional field above takes for its own absence.
	empty *field
}

func (b *iowBuilder) jsonValue(f *field) node {
	if f.isLeaf {
		return b.jsonLeaf(f)
	}
	object, before := &groupNode{end: []byte("}")}, byte('{')
	for _, child := range f.children {
		value := func() node { return b.jsonValue(child) }
		name := append(dataio.AppendJSONString([]byte{before}, []byte(child.Name), nil), ':')
		switch before = ','; {
		case child.is(format.Required):
			object.add(name, value())
		case child.is(format.Repeated):
			object.add(name, b.repeated(child, "[", ",", "]", value))
		default:
			object.add(name, b.optional(child, []byte("null"), value))
		}
	}
	return object
}

func (b *iowBuilder) jsonLeaf(f *field) node {
	switch f.Type.V {
	case format.ByteArray:
		return b.leaf(f, func(dst, value []byte) []byte { return dataio.AppendJSONString(dst, value, nil) })
	case format.Float, format.Double:
		return b.leaf(f, func(dst, value []byte) []byte {
			widened, _ := dataio.ParseDouble(dataio.AppendFloat(nil, float(value), 8*len(value))) // A float goes through its text.
			return dataio.AppendJSONFloat(dst, widened, 64)
		})
	case format.Int96, format.FixedLenByteArray: // Java throws an exception at these, so there is no result to keep.
		return b.leaf(f, printerFor(f, rowtext.JSON))
	}
	return b.leaf(f, javaPrinter(f))
}

// javaPrinter prints as SimpleGroup.getValueToString does.
func javaPrinter(f *field) printer {
	switch f.Type.V {
	case format.Boolean:
		return printBoolean
	case format.Int32, format.Int64:
		return printInteger
	case format.Float, format.Double:
		return func(dst, value []byte) []byte { return dataio.AppendFloat(dst, float(value), 8*len(value)) }
	case format.Int96:
		return func(dst, value []byte) []byte {
			dst = append(dst, "Int96Value{Binary{12 constant bytes, ["...)
			for _, b := range value {
				dst = append(strconv.AppendInt(dst, int64(int8(b)), 10), ", "...)
			}
			return append(dst[:len(dst)-len(", ")], "]}}"...)
		}
	}
	return func(dst, value []byte) []byte { return append(dst, dataio.AsJavaString(value)...) }
}

func (b *iowBuilder) textValue(f *field) node {
	if f.isLeaf {
		print := javaPrinter(f)
		if f.is(format.Repeated) && f.Type.V == format.ByteArray {
			return b.leaf(f, func(dst, value []byte) []byte { return append(print(append(dst, '"'), value), '"') })
		}
		return b.leaf(f, print)
	}
	var before []byte
	group := new(groupNode)
	for _, child := range f.children {
		group.add(before, b.textField(child))
		before = []byte{IOWSeparator}
	}
	return group
}

func (b *iowBuilder) textField(f *field) node {
	value := func() node { return b.textValue(f) }
	switch {
	case f.is(format.Required):
		return value()
	case f.is(format.Repeated) && f.isLeaf:
		return b.repeated(f, "[", ", ", "]", value)
	case f.is(format.Repeated):
		b.rows.firstOnly = f.path
		s, element := b.spanOf(f, value)
		return &firstElementNode{s, b, element}
	default:
		return textOptionalNode{b, b.optional(f, nil, value)}
	}
}

// firstElementNode writes the first element of a repeated group, and drops the others.
type firstElementNode struct {
	span
	builder *iowBuilder
	element node
}

func (n *firstElementNode) write(dst []byte) []byte {
	if n.dropIfAbsent() {
		n.builder.empty = n.field
		return dst
	}
	dst = n.element.write(dst)
	for empty := n.builder.empty; n.repeats() && n.builder.rows.err == nil; n.builder.empty = empty {
		dst = n.element.write(dst)[:len(dst)]
	}
	return dst
}

type textOptionalNode struct {
	builder *iowBuilder
	field   node
}

func (n textOptionalNode) write(dst []byte) []byte {
	earlier := n.builder.empty
	n.builder.empty = nil
	written := n.field.write(dst)
	if n.builder.empty != nil {
		written = written[:len(dst)]
	}
	n.builder.empty = earlier
	return written
}

type textRowNode struct {
	builder *iowBuilder
	fields  node
}

func (n textRowNode) write(dst []byte) []byte {
	if dst = n.fields.write(dst); n.builder.empty != nil {
		n.builder.rows.fail(fmt.Errorf("ParquetAsTextInputFormat cannot read the empty list %s, here or on Hadoop; gostream run can", n.builder.empty.path))
	}
	return dst
}

// Projection is a wanted field, and of a group the wanted fields in it.
type Projection struct {
	Name   string
	Fields []Projection
}

// ParseProjection reads the names from a schema in Parquet's notation, as parquet.read.schema has
// it: message m { required int32 a; optional group b (LIST) { ... } }
func ParseProjection(schema string) ([]Projection, error) {
	_, body, _ := bytes.Cut([]byte(schema), []byte("{"))
	fields, _, ok := parseFields(body)
	if !ok {
		return nil, fmt.Errorf("%q is not a Parquet schema such as message m { optional int32 a; }", schema)
	}
	return fields, nil
}

// parseFields reads up to the closing brace, and returns what follows it.
func parseFields(text []byte) (fields []Projection, rest []byte, ok bool) {
	for {
		end := bytes.IndexAny(text, ";{}")
		if end < 0 {
			return nil, nil, false
		}
		words, stop := wordsOutsideParentheses(text[:end]), text[end]
		text = text[end+1:]
		switch {
		case stop == '}':
			return fields, text, len(words) == 0 && len(fields) > 0
		case len(words) == 0 && stop == ';':
			continue
		case len(words) < 3: // the repetition, the type and the name
			return nil, nil, false
		}
		field := Projection{Name: string(words[2])}
		if stop == '{' {
			if field.Fields, text, ok = parseFields(text); !ok {
				return nil, nil, false
			}
		}
		fields = append(fields, field)
	}
}

// wordsOutsideParentheses leaves out lengths and annotations. An id, as in a=1, is a word apart.
func wordsOutsideParentheses(text []byte) [][]byte {
	depth := 0
	return bytes.Fields(bytes.Map(func(r rune) rune {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth > 0 || r == ')' || r == '=' {
			return ' '
		}
		return r
	}, text))
}

// project returns a group with only the wanted fields.
func project(group *field, wanted []Projection) (*field, error) {
	if len(wanted) == 0 {
		return group, nil
	}
	projected := *group
	projected.children = nil
	for _, w := range wanted {
		i := slices.Index(group.childNames(), w.Name)
		if i < 0 {
			return nil, fmt.Errorf("it has no field %q, which parquet.read.schema names", w.Name)
		}
		child, err := project(group.children[i], w.Fields)
		if err != nil {
			return nil, err
		}
		projected.children = append(projected.children, child)
	}
	return &projected, nil
}
