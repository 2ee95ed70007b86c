// Package protocol writes records to a command's standard input and reads them
// from its standard output.
//
// A record is a key and a value. Nearly every job passes it as a line of text, "key<TAB>value".
// The flag -io picks another encoding, for data that may itself hold tabs or line ends.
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
	TypedBytes              // the key and then the value, each in the encoding of package typedbytes
	RawBytes                // the key and then the value, each as an int32 length and its bytes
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

// Types returns the types of the key and the value that are read from a command that prints this kind.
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
	KeyFields int  // when reading: how many fields make the key, so with 2 the key of "a<TAB>b<TAB>c" is "a<TAB>b"
	IgnoreKey bool // when writing: leave out the key, as for input lines, whose key is only their offset
	BareKeys  bool // when writing: no separator before an empty value
}
