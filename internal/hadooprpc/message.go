package hadooprpc

import (
	"encoding/binary"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Message is a protobuf message being built. Each method appends a field.
//
// Code generated from Hadoop's .proto files would be many times this project's size,
// and would register its types at the start of every run.
type Message []byte

// Int appends an int32, int64, unsigned, enum or bool field.
func (m Message) Int(field protowire.Number, value int64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

// Bool appends a bool field.
func (m Message) Bool(field protowire.Number, value bool) Message {
	return m.Int(field, int64(protowire.EncodeBool(value)))
}

func (m Message) signed(field protowire.Number, value int32) Message {
	return m.Int(field, int64(protowire.EncodeZigZag(int64(value))))
}

// Float appends a float field.
func (m Message) Float(field protowire.Number, value float32) Message {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(value))
}

// Bytes appends a bytes field or a nested message.
func (m Message) Bytes(field protowire.Number, value []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// Text appends a string field.
func (m Message) Text(field protowire.Number, value string) Message {
	return m.Bytes(field, []byte(value))
}

// Fields reads a protobuf message. An absent field reads as zero, and of a
// repeated one the singular methods return the last. Damage also reads as
// zero and is remembered: check Err after reading.
type Fields struct {
	data []byte
	err  *error // shared with the nested messages
}

// Parse returns a reader of the message in data, which it keeps.
func Parse(data []byte) Fields { return Fields{data, new(error)} }

// Err reports damage met so far in this message or one nested in it.
func (f Fields) Err() error { return *f.err }

// values returns the encoded value of each occurrence of a field.
func (f Fields) values(field protowire.Number, want protowire.Type) (values [][]byte) {
	for data := f.data; len(data) > 0; {
		number, kind, length := protowire.ConsumeField(data)
		if length < 0 {
			*f.err = fmt.Errorf("damaged message: %w", protowire.ParseError(length))
			return nil
		}
		if number == field {
			if kind != want {
				*f.err = fmt.Errorf("damaged message: field %d has wire type %d, not %d", field, kind, want)
				return nil
			}
			_, _, tagLength := protowire.ConsumeTag(data)
			values = append(values, data[tagLength:length])
		}
		data = data[length:]
	}
	return values
}

// IntOr returns an int32, int64, unsigned, enum or bool field, or its default.
func (f Fields) IntOr(field protowire.Number, absent int64) int64 {
	values := f.values(field, protowire.VarintType)
	if len(values) == 0 {
		return absent
	}
	value, _ := protowire.ConsumeVarint(values[len(values)-1])
	return int64(value)
}

// Int is IntOr with a default of 0.
func (f Fields) Int(field protowire.Number) int64 { return f.IntOr(field, 0) }

// Ints returns each value of a repeated number that is not packed.
func (f Fields) Ints(field protowire.Number) (numbers []int64) {
	for _, value := range f.values(field, protowire.VarintType) {
		number, _ := protowire.ConsumeVarint(value)
		numbers = append(numbers, int64(number))
	}
	return numbers
}

// Fixed returns a fixed32, fixed64, sfixed32 or sfixed64 field of the given wire type.
func (f Fields) Fixed(field protowire.Number, kind protowire.Type) int64 {
	var number [8]byte
	for _, value := range f.values(field, kind) {
		copy(number[:], value)
	}
	return int64(binary.LittleEndian.Uint64(number[:]))
}

// Has reports whether a string, bytes or message field is there and not empty.
func (f Fields) Has(field protowire.Number) bool { return len(f.Bytes(field)) > 0 }

// Messages returns each occurrence of a nested message.
func (f Fields) Messages(field protowire.Number) []Fields {
	var messages []Fields
	for _, value := range f.values(field, protowire.BytesType) {
		data, _ := protowire.ConsumeBytes(value)
		messages = append(messages, Fields{data, f.err})
	}
	return messages
}

// Message returns a nested message.
func (f Fields) Message(field protowire.Number) Fields {
	messages := f.Messages(field)
	if len(messages) == 0 {
		return Fields{nil, f.err}
	}
	return messages[len(messages)-1]
}

// Raw returns the message as it was encoded.
func (f Fields) Raw() []byte { return f.data }

// Bytes returns a bytes field, or a nested message as it was encoded.
func (f Fields) Bytes(field protowire.Number) []byte { return f.Message(field).data }

// Text returns a string field.
func (f Fields) Text(field protowire.Number) string { return string(f.Bytes(field)) }
