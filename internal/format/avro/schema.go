package avro

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	twmb "github.com/twmb/avro"

	"github.com/gostream/gostream/internal/format/rowtext"
)

// kind is how a value is stored.
type kind uint8

const (
	nullKind kind = iota
	booleanKind
	intKind
	longKind
	floatKind
	doubleKind
	bytesKind
	stringKind
	fixedKind
	enumKind
	recordKind
	arrayKind
	mapKind
	unionKind
)

func kindOf(name string) (k kind, ok bool) {
	k, ok = map[string]kind{
		"null": nullKind, "boolean": booleanKind, "int": intKind, "long": longKind, "float": floatKind, "double": doubleKind,
		"bytes": bytesKind, "string": stringKind, "fixed": fixedKind, "enum": enumKind, "record": recordKind, "error": recordKind,
		"array": arrayKind, "map": mapKind, "union": unionKind,
	}[name]
	return k, ok
}

// meaning is what a logical type makes of a stored value.
type meaning uint8

const (
	asStored meaning = iota
	decimal
	bigDecimal // with its scale in each value
	uuid
	date
	timeOfDay
	timestamp
	localTimestamp
	duration
)

// schema is a type. A named type may contain itself.
type schema struct {
	kind kind
	name string // the full name of a named type, or else that of the kind

	names    []string  // of a record's fields or an enum's symbols
	members  [][]byte  // of a record: the JSON text before each field's value
	children []*schema // a record's fields, a union's branches, or the one type in an array or map
	size     int       // of a fixed

	meaning meaning
	scale   int           // of a decimal
	unit    time.Duration // of a time or timestamp

	javaStringKeys bool // Java reads this map's keys as String, and not as Utf8
}

// parseSchema parses a file's schema. Like Java's reader of files, it checks neither names nor
// defaults: many writers get them wrong, and reading needs neither.
func parseSchema(text []byte) (*schema, error) {
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, damaged("its schema: %v", err)
	}
	dropUnneeded(tree)
	text, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	parsed, err := twmb.Parse(string(text), twmb.WithLaxNames(func(string) error { return nil }))
	if err != nil {
		return nil, damaged("its schema: %v", err)
	}
	return namedTypes{}.convert(parsed.Root(), "")
}

func dropUnneeded(tree any) {
	switch node := tree.(type) {
	case map[string]any:
		for _, key := range []string{"default", "aliases", "order", "doc"} {
			delete(node, key)
		}
		for _, child := range node {
			dropUnneeded(child)
		}
	case []any:
		for _, child := range node {
			dropUnneeded(child)
		}
	}
}

// namedTypes holds the types that have been defined so far, by full name.
type namedTypes map[string]*schema

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

// convert makes a schema of a node that stands inside namespace.
func (named namedTypes) convert(node *twmb.SchemaNode, namespace string) (*schema, error) {
	k, isKind := kindOf(node.Type)
	isNamed := k == recordKind || k == enumKind || k == fixedKind
	if !isKind || isNamed && node.Name == "" || k == unionKind && node.Branches == nil {
		for _, name := range []string{fullName(node.Type, namespace), node.Type} {
			if s := named[name]; s != nil {
				return s, nil
			}
		}
		return nil, damaged("its schema does not define %s", node.Type)
	}
	s := &schema{kind: k, name: node.Type, size: node.Size, javaStringKeys: node.Props["avro.java.string"] == "String"}
	if isNamed {
		s.name = fullName(node.Name, node.Namespace)
		named[s.name], namespace = s, s.name[:max(strings.LastIndexByte(s.name, '.'), 0)]
	}
	s.setMeaning(node)
	var children []twmb.SchemaNode
	switch k {
	case enumKind:
		s.names = node.Symbols
	case recordKind:
		for i, f := range node.Fields {
			s.names, s.members = append(s.names, f.Name), append(s.members, rowtext.Member(nil, i, f.Name))
			children = append(children, f.Type)
		}
	case arrayKind:
		children = append(children, *node.Items)
	case mapKind:
		children = append(children, *node.Values)
	case unionKind:
		children = node.Branches
	}
	for i := range children {
		child, err := named.convert(&children[i], namespace)
		if err != nil {
			return nil, err
		}
		s.children = append(s.children, child)
	}
	return s, nil
}

// setMeaning passes over a logical type that is not known or does not fit, as the format asks.
func (s *schema) setMeaning(node *twmb.SchemaNode) {
	family := node.LogicalType
	for suffix, unit := range map[string]time.Duration{"-millis": time.Millisecond, "-micros": time.Microsecond, "-nanos": time.Nanosecond} {
		if start, found := strings.CutSuffix(node.LogicalType, suffix); found {
			family, s.unit = start+"-*", unit
		}
	}
	switch isInteger := s.kind == intKind || s.kind == longKind; {
	case family == "decimal" && node.OkLogicalType() && node.Scale <= rowtext.MaxScale:
		s.meaning, s.scale = decimal, node.Scale
	case family == "big-decimal" && s.kind == bytesKind:
		s.meaning = bigDecimal
	case family == "uuid" && s.kind == fixedKind && s.size == 16:
		s.meaning = uuid
	case family == "duration" && s.kind == fixedKind && s.size == rowtext.DurationSize:
		s.meaning = duration
	case family == "date" && s.kind == intKind:
		s.meaning = date
	case family == "time-*" && isInteger:
		s.meaning = timeOfDay
	case family == "timestamp-*" && s.kind == longKind:
		s.meaning = timestamp
	case family == "local-timestamp-*" && s.kind == longKind:
		s.meaning = localTimestamp
	}
}
