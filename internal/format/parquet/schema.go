package parquet

import (
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gostream/gostream/internal/format/rowtext"
)

// maxDepth keeps the levels within a byte.
const maxDepth = 200

// field is a node of the schema: a group of fields, or a leaf that holds values.
type field struct {
	format.SchemaElement
	path     string // the names from the root down, with dots between them
	children []*field
	isLeaf   bool
	chunk    int // of a leaf: its place in each row group

	// How many fields from the root down to this one are not required, and how many are repeated.
	// The comment that opens assemble.go explains these levels.
	definition, repetition uint8
}

func (f *field) is(r format.FieldRepetitionType) bool { return f.RepetitionType.V == r }

func (f *field) leaves() (leaves []*field) {
	if f.isLeaf {
		return []*field{f}
	}
	for _, child := range f.children {
		leaves = append(leaves, child.leaves()...)
	}
	return leaves
}

func (f *field) childNames() (names []string) {
	for _, child := range f.children {
		names = append(names, child.Name)
	}
	return names
}

// schemaParser builds the tree from the footer's list, where a group is followed by its children.
type schemaParser struct {
	rest   []format.SchemaElement
	leaves int
}

func parseSchema(elements []format.SchemaElement) (*field, error) {
	if len(elements) == 0 {
		return nil, damaged("it has no schema")
	}
	root, p := &field{SchemaElement: elements[0]}, schemaParser{rest: elements[1:]}
	return root, p.parseChildren(root, "", 0)
}

func (p *schemaParser) parseChildren(parent *field, prefix string, depth int) error {
	for range parent.NumChildren.V {
		if len(p.rest) == 0 || depth == maxDepth {
			return damaged("its schema ends early, or is more than %d levels deep", maxDepth)
		}
		f := &field{SchemaElement: p.rest[0], definition: parent.definition, repetition: parent.repetition}
		f.path, p.rest = prefix+f.Name, p.rest[1:]
		parent.children = append(parent.children, f)
		if !f.is(format.Required) {
			f.definition++
		}
		if f.is(format.Repeated) {
			f.repetition++
		}
		if f.NumChildren.V > 0 {
			if err := p.parseChildren(f, f.path+".", depth+1); err != nil {
				return err
			}
			continue
		}
		if !f.Type.Valid || f.width() <= 0 && f.Type.V != format.ByteArray {
			return damaged("column %s has no valid type", f.path)
		}
		if d, ok := f.logicalType().(*format.DecimalType); ok && (d.Scale < 0 || d.Scale > rowtext.MaxScale) {
			return damaged("column %s claims %d digits after the point", f.path, d.Scale)
		}
		f.isLeaf, f.chunk = true, p.leaves
		p.leaves++
	}
	return nil
}

// width is the size of each decoded value of a leaf, or 0 if the sizes vary.
func (f *field) width() int {
	switch f.Type.V {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(f.TypeLength.V)
	}
	return 0
}

// intervalType stands for the one older annotation that has no newer form.
type intervalType struct{}

// logicalType returns what the field's annotation means, in the newer of the format's two ways to
// say it: a pointer to one of format's types, intervalType or nil.
func (f *field) logicalType() any {
	if f.LogicalType.Value != nil {
		return f.LogicalType.Value
	}
	if !f.ConvertedType.Valid {
		return nil
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch f.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return new(format.StringType)
	case deprecated.Map, deprecated.MapKeyValue:
		return new(format.MapType)
	case deprecated.List:
		return new(format.ListType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: f.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis, IsAdjustedToUTC: true}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros, IsAdjustedToUTC: true}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	case deprecated.Interval:
		return intervalType{}
	}
	return nil
}

// durationOf returns 0 for a unit that is not known.
func durationOf(unit format.TimeUnit) time.Duration {
	if unit.Value == nil {
		return 0
	}
	return unit.Value.Duration()
}
