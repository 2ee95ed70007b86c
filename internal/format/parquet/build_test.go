package parquet

// This file writes files that today's tools no longer write, or never would.

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// entry is a leaf's entry. Its value is in the plain encoding, or empty for none.
type entry struct {
	repetition, definition byte
	value                  string
}

func int32Value(n uint32) string   { return string(binary.LittleEndian.AppendUint32(nil, n)) }
func int64Value(n uint64) string   { return string(binary.LittleEndian.AppendUint64(nil, n)) }
func textValue(text string) string { return int32Value(uint32(len(text))) + text }

func valid[T any](value T) thrift.Null[T] { return thrift.Null[T]{V: value, Valid: true} }

func leaf(r format.FieldRepetitionType, t format.Type, name string) format.SchemaElement {
	return format.SchemaElement{RepetitionType: valid(r), Type: valid(t), Name: name}
}

func group(r format.FieldRepetitionType, name string, children int32) format.SchemaElement {
	return format.SchemaElement{RepetitionType: valid(r), NumChildren: valid(children), Name: name}
}

func annotated(t deprecated.ConvertedType, e format.SchemaElement) format.SchemaElement {
	e.ConvertedType = valid(t)
	return e
}

func sized(length int32, e format.SchemaElement) format.SchemaElement {
	e.TypeLength = valid(length)
	return e
}

// testFile has one row group, and one uncompressed page for each leaf.
type testFile struct {
	schema []format.SchemaElement // with the root
	rows   int64
	leaves [][]entry

	changePage  func(header *pageHeader, data []byte) []byte
	changeChunk func(*chunk)
}

func (f testFile) bytes(t testing.TB) []byte {
	marshal := func(structure any) []byte {
		data, err := thrift.Marshal(new(thrift.CompactProtocol), structure)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	root, err := parseSchema(f.schema)
	if err != nil {
		t.Fatal(err)
	}
	file, rows := []byte(mark), rowGroup{Rows: f.rows}
	for i, leaf := range root.leaves() {
		data := pageOf(leaf, f.leaves[i])
		header := pageHeader{DecodedSize: int32(len(data)), StoredSize: int32(len(data)),
			V1: valid(format.DataPageHeader{NumValues: int32(len(f.leaves[i])), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE})}
		if f.changePage != nil {
			data = f.changePage(&header, data)
		}
		data = append(marshal(&header), data...)
		c := chunk{Meta: chunkMeta{Type: leaf.Type.V, Entries: int64(len(f.leaves[i])), StoredSize: int64(len(data)), DataOffset: int64(len(file))}}
		if f.changeChunk != nil {
			f.changeChunk(&c)
		}
		file, rows.Chunks = append(file, data...), append(rows.Chunks, c)
	}
	meta := marshal(&footer{Schema: f.schema, RowGroups: []rowGroup{rows}})
	return append(append(file, meta...), int32Value(uint32(len(meta)))+mark...)
}

// pageOf writes each level as a run of one.
func pageOf(leaf *field, entries []entry) (page []byte) {
	var repetitions, definitions, values strings.Builder
	for _, e := range entries {
		repetitions.Write([]byte{2, e.repetition})
		definitions.Write([]byte{2, e.definition})
		values.WriteString(e.value)
	}
	if leaf.repetition > 0 {
		page = append(page, textValue(repetitions.String())...)
	}
	if leaf.definition > 0 {
		page = append(page, textValue(definitions.String())...)
	}
	return append(page, values.String()...)
}
