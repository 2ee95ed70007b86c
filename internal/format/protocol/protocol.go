// Package protocol writes records to a command's standard input and reads them
// from its standard output.
package protocol

import (
	"strings"

	"github.com/gostream/gostream/internal/format/writable"
)

// Kind is a way to encode records.
type Kind uint8

// The kinds that -io can name.
const (
	Text        Kind = iota // a line: key, separator, value
	KeyOnlyText             // a line: the key
	TypedBytes              // two typed bytes values
	RawBytes                // twice an int32 length and bytes
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{Text, KeyOnlyText, TypedBytes, RawBytes} }

// String is the kind's name for -io.
func (k Kind) String() string {
	return [...]string{"text", "keyonlytext", "typedbytes", "rawbytes"}[k]
}

// ParseKind finds a kind by its name, in any letter case.
func ParseKind(name string) (k Kind, ok bool) {
	for _, k := range Kinds() {
		if strings.EqualFold(name, k.String()) {
			return k, true
		}
	}
	return Text, false
}

// Types gives the types of the records that a command prints.
func (k Kind) Types() (key, value writable.Type) {
	switch k {
	case KeyOnlyText:
		return writable.Text, writable.Null
	case TypedBytes:
		return writable.TypedBytes, writable.TypedBytes
	case RawBytes:
		return writable.Bytes, writable.Bytes
	default:
		return writable.Text, writable.Text
	}
}

// Config describes one of a command's two pipes. Only Text uses more than Kind.
type Config struct {
	Kind      Kind
	Separator string
	KeyFields int  // reading: the key ends at this separator, counted from 1
	IgnoreKey bool // writing: the value alone
	BareKeys  bool // writing: no separator before an empty value
}
