package avro

// This file prints records as Avro 1.11 does in Java, which is the version that Hadoop 3.4 ships.
// Neither of its two forms knows logical types.

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/gostream/gostream/internal/format/dataio"
)

// JavaForm is one of the ways in which Java prints a record.
type JavaForm uint8

const (
	// AsText is that of AvroAsTextInputFormat: {"a": 1, "b": "x"}. A file of bytes gives them bare.
	AsText JavaForm = iota
	// AsJSON is that of hadoop fs -text, where a union names its branch: {"a":1,"b":{"string":"x"}}.
	AsJSON
)

// OpenJava reads the blocks that start from start up to end, as a split does in Hadoop.
func OpenJava(open Opener, start, end int64, form JavaForm, maxRecord int) (*Rows, error) {
	r := &Rows{container: container{open: open}, start: start, end: end, wholeBlocks: true, decoder: decoder{maxRecord: maxRecord}}
	return r.begin(func(root *schema) (printer, error) {
		p := javaPrinter{decoder: &r.decoder, form: form, comma: ",", colon: ":"}
		if form == AsJSON {
			return func(dst []byte, _ *decoder) []byte { return p.value(dst, root, new(javaObject)) }, nil
		}
		p.comma, p.colon = ", ", ": "
		reused := new(javaObject)
		return func(dst []byte, d *decoder) []byte {
			s := root
			if s.kind == unionKind {
				i, ok := d.choice(len(s.children))
				if !ok {
					return dst
				}
				s = s.children[i]
			}
			if s.kind == bytesKind {
				return append(dst, d.bytes()...)
			}
			return p.value(dst, s, reused)
		}, nil
	})
}

// javaObject is what matters of the object that Java read a value into. Java prints a map in the
// order of a HashMap, which depends on the size of its table. The input format reads each record
// into the objects of the one before, and a table that has grown stays large.
type javaObject struct {
	schema   *schema
	children []javaObject // a record's fields, or an array's elements
	buckets  int          // of a map
}

// child returns the object at place i, which is at most one past those that there are.
func (o *javaObject) child(i int) *javaObject {
	if i == len(o.children) {
		o.children = append(o.children, javaObject{})
	}
	return &o.children[i]
}

type javaPrinter struct {
	*decoder
	form         JavaForm
	comma, colon string
}

func (p *javaPrinter) value(dst []byte, s *schema, object *javaObject) []byte {
	if s.kind != unionKind && object.schema != s {
		*object = javaObject{schema: s}
	}
	switch s.kind {
	case nullKind:
		return append(dst, "null"...)
	case booleanKind:
		return strconv.AppendBool(dst, p.boolean())
	case intKind, longKind:
		return strconv.AppendInt(dst, p.long(), 10)
	case floatKind, doubleKind:
		f, bitSize := p.float(s.kind)
		return dataio.AppendJSONFloat(dst, f, bitSize)
	case stringKind:
		return p.quote(dst, p.bytes())
	case bytesKind:
		return p.quote(dst, latin1(p.bytes()))
	case fixedKind:
		return p.fixedValue(dst, p.fixed(int64(s.size)))
	case enumKind:
		if i, ok := p.choice(len(s.names)); ok {
			return p.quote(dst, []byte(s.names[i]))
		}
	case unionKind:
		if i, ok := p.choice(len(s.children)); ok {
			return p.branch(dst, s.children[i], object)
		}
	default:
		if p.enter() {
			dst = p.nested(dst, s, object)
			p.leave()
		}
	}
	return dst
}

func (p *javaPrinter) branch(dst []byte, s *schema, object *javaObject) []byte {
	if p.form == AsText || s.kind == nullKind {
		return p.value(dst, s, object)
	}
	dst = append(p.quote(append(dst, '{'), []byte(s.name)), ':')
	return append(p.value(dst, s, object), '}')
}

func (p *javaPrinter) separate(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, p.comma...)
	}
	return dst
}

func (p *javaPrinter) nested(dst []byte, s *schema, object *javaObject) []byte {
	switch s.kind {
	case recordKind:
		dst = append(dst, '{')
		for i, field := range s.children {
			dst = append(p.quote(p.separate(dst, i), []byte(s.names[i])), p.colon...)
			dst = p.value(dst, field, object.child(i))
		}
		return append(dst, '}')
	case arrayKind:
		start, kept := len(dst), 0
		dst = append(dst, '[')
		for i := range p.items {
			element := new(javaObject)
			if s.children[0].kind >= recordKind { // Nothing simpler can hold a map.
				element, kept = object.child(i), i+1
			}
			if dst = p.value(p.separate(dst, i), s.children[0], element); len(dst)-start > p.maxRecord {
				p.fail(errTooLong)
			}
		}
		object.children = object.children[:kept]
		return append(dst, ']')
	default:
		return p.hashMap(dst, s, object)
	}
}

// hashMap prints a map's entries by bucket, and within a bucket in the order in which they came.
func (p *javaPrinter) hashMap(dst []byte, s *schema, object *javaObject) []byte {
	type entry struct {
		hash uint32
		text []byte
	}
	var entries []entry
	places := map[string]int{}
	if firstBatch := (&decoder{data: p.data, budget: p.budget}).itemCount(); object.buckets == 0 {
		object.buckets = 1 << bits.Len(uint(max(firstBatch, 1)-1))
	}
	for range p.items {
		key := p.bytes()
		e := entry{javaHash(key, s.javaStringKeys), p.value(append(p.quote(nil, key), p.colon...), s.children[0], new(javaObject))}
		if i, seen := places[string(key)]; seen {
			entries[i] = e
			continue
		}
		places[string(key)], entries = len(entries), append(entries, e)
		if len(entries) > object.buckets*3/4 {
			object.buckets *= 2
		}
	}
	bucket := func(e entry) uint32 { return (e.hash ^ e.hash>>16) & uint32(object.buckets-1) }
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(bucket(a), bucket(b)) })
	dst = append(dst, '{')
	for i, e := range entries {
		dst = append(p.separate(dst, i), e.text...)
	}
	return append(dst, '}')
}

// javaHash is the hashCode of a key: a String's over its UTF-16, or a Utf8's over its signed bytes.
func javaHash(key []byte, isString bool) (hash uint32) {
	if isString {
		for _, unit := range utf16.Encode([]rune(string(key))) {
			hash = 31*hash + uint32(unit)
		}
		return hash
	}
	for _, b := range key {
		hash = 31*hash + uint32(int8(b))
	}
	return hash
}

func (p *javaPrinter) fixedValue(dst, value []byte) []byte {
	if p.form == AsJSON {
		return p.quote(dst, latin1(value))
	}
	dst = append(dst, '[')
	for i, b := range value {
		dst = strconv.AppendInt(p.separate(dst, i), int64(int8(b)), 10)
	}
	return append(dst, ']')
}

func (p *javaPrinter) quote(dst, text []byte) []byte {
	if p.form == AsJSON { // Jackson writes the two halves of a character beyond 16 bits as escapes.
		return dataio.AppendJSONString(dst, text, func(r rune) bool { return r > math.MaxUint16 })
	}
	return dataio.AppendJSONString(dst, text, func(r rune) bool { return r >= 0x7f && r <= 0x9f || r >= 0x2000 && r <= 0x20ff })
}

// latin1 makes each byte the character of that number, in UTF-8.
func latin1(data []byte) []byte {
	text := make([]byte, 0, len(data))
	for _, b := range data {
		text = append(text, string(rune(b))...)
	}
	return text
}
