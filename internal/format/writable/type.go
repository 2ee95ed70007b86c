package writable

import "strings"

// Type stands for one of Hadoop's Writable classes.
type Type uint8

// The types that records can have.
const (
	Text Type = iota // bytes that are usually UTF-8, but are never checked
	Bytes
	Byte
	Boolean
	Int
	Long
	VInt  // stored in as few bytes as it needs
	VLong // likewise
	Float
	Double
	Null       // no data
	TypedBytes // any one value of package typedbytes
)

// String is the class's name without its package.
func (t Type) String() string {
	if t == Text {
		return "Text"
	}
	return [...]string{
		Bytes: "Bytes", Byte: "Byte", Boolean: "Boolean", Int: "Int", Long: "Long", VInt: "VInt", VLong: "VLong",
		Float: "Float", Double: "Double", Null: "Null", TypedBytes: "TypedBytes",
	}[t] + "Writable"
}

// Class is the full name of the Java class.
func (t Type) Class() string {
	if t == TypedBytes {
		return "org.apache.hadoop.typedbytes." + t.String()
	}
	return "org.apache.hadoop.io." + t.String()
}

// Types lists every type.
func Types() []Type {
	return []Type{Text, Bytes, Byte, Boolean, Int, Long, VInt, VLong, Float, Double, Null, TypedBytes}
}

// ParseClass finds a type by its class's name, with or without the package.
func ParseClass(name string) (t Type, ok bool) {
	name = strings.TrimSpace(name)
	for _, t := range Types() {
		if name == t.Class() || name == t.String() {
			return t, true
		}
	}
	return Text, false
}

// HoldsBytes reports whether values of the type are strings of bytes. Their Data is that string,
// with no length before it, and they are sorted and hashed byte by byte.
func (t Type) HoldsBytes() bool { return t == Text || t == Bytes || t == TypedBytes }
