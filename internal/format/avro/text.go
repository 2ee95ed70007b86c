package avro

import (
	"strconv"

	"github.com/gostream/gostream/internal/format/rowtext"
)

// A printer reads one record from d and appends its line to dst.
type printer func(dst []byte, d *decoder) []byte

// loneColumn names the column of a file whose values are not records.
const loneColumn = "value"

// rowPrinter prints the lines that the options ask for.
func rowPrinter(root *schema, o rowtext.Options) (printer, error) {
	if root.kind != recordKind && len(o.Columns) == 0 && len(o.Partitions) == 0 {
		return func(dst []byte, d *decoder) []byte { return d.appendValue(dst, root, rowtext.JSON) }, nil
	}
	names, fields := root.names, root.children
	if root.kind != recordKind {
		names, fields = []string{loneColumn}, []*schema{root}
	}
	layout, err := o.Layout(names)
	if err != nil {
		return nil, err
	}
	if len(o.Columns) == 0 {
		return func(dst []byte, d *decoder) []byte {
			for _, cell := range layout.Cells {
				dst = d.appendValue(append(dst, cell.Before...), fields[cell.Column], layout.Style)
			}
			return append(dst, layout.End...)
		}, nil
	}
	// The columns may be wanted in any order, so one pass finds where each starts.
	starts := make([][]byte, len(fields))
	return func(dst []byte, d *decoder) []byte {
		for i, field := range fields {
			starts[i] = d.data
			d.skip(field)
		}
		rest := d.data
		for _, cell := range layout.Cells {
			d.data = starts[cell.Column]
			dst = d.appendValue(append(dst, cell.Before...), fields[cell.Column], layout.Style)
		}
		d.data = rest
		return append(dst, layout.End...)
	}, nil
}

func (d *decoder) appendValue(dst []byte, s *schema, style rowtext.Style) []byte {
	switch s.kind {
	case nullKind:
		return style.Null(dst)
	case booleanKind:
		return strconv.AppendBool(dst, d.boolean())
	case intKind, longKind:
		return appendInteger(dst, d.long(), s, style)
	case floatKind, doubleKind:
		f, bitSize := d.float(s.kind)
		return style.Float(dst, f, bitSize)
	case stringKind:
		return style.String(dst, d.bytes())
	case bytesKind:
		return d.appendBytes(dst, d.bytes(), s, style)
	case fixedKind:
		return d.appendBytes(dst, d.fixed(int64(s.size)), s, style)
	case enumKind:
		if i, ok := d.choice(len(s.names)); ok {
			return style.String(dst, []byte(s.names[i]))
		}
	case unionKind:
		if i, ok := d.choice(len(s.children)); ok {
			return d.appendValue(dst, s.children[i], style)
		}
	default:
		if d.enter() {
			dst = d.appendNested(dst, s)
			d.leave()
		}
	}
	return dst
}

func (d *decoder) appendNested(dst []byte, s *schema) []byte {
	if s.kind == recordKind {
		dst = append(dst, '{')
		for i, field := range s.children {
			dst = d.appendValue(append(dst, s.members[i]...), field, rowtext.JSON)
		}
		return append(dst, '}')
	}
	brackets, start := "[]", len(dst)
	if s.kind == mapKind {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := range d.items {
		if i > 0 {
			dst = append(dst, ',')
		}
		if s.kind == mapKind {
			dst = append(rowtext.JSON.String(dst, d.bytes()), ':')
		}
		if dst = d.appendValue(dst, s.children[0], rowtext.JSON); len(dst)-start > d.maxRecord {
			d.fail(errTooLong)
		}
	}
	return append(dst, brackets[1])
}

func appendInteger(dst []byte, n int64, s *schema, style rowtext.Style) []byte {
	switch s.meaning {
	case date:
		return style.Date(dst, n)
	case timeOfDay:
		return style.Time(dst, n, s.unit)
	case timestamp, localTimestamp:
		return style.Timestamp(dst, n, s.unit, s.meaning == timestamp)
	}
	return strconv.AppendInt(dst, n, 10)
}

func (d *decoder) appendBytes(dst, value []byte, s *schema, style rowtext.Style) []byte {
	if d.err != nil {
		return dst
	}
	switch s.meaning {
	case decimal:
		return rowtext.BigDecimal(dst, value, s.scale)
	case bigDecimal:
		inner := decoder{data: value}
		unscaled, scale := inner.bytes(), inner.long()
		if inner.err != nil {
			d.fail(inner.err)
		}
		if scale < 0 || scale > rowtext.MaxScale {
			return strconv.AppendInt(append(rowtext.BigDecimal(dst, unscaled, 0), 'e'), -scale, 10)
		}
		return rowtext.BigDecimal(dst, unscaled, int(scale))
	case uuid:
		return style.UUID(dst, value)
	case duration:
		return style.Duration(dst, value)
	}
	return style.Bytes(dst, value)
}
