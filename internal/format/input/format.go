package input

import (
	"context"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/parquet"
	"github.com/gostream/gostream/internal/fsys"
)

// Format names an input format of the streaming flags. The comments give each one's key and value.
type Format uint8

const (
	Text                 Format = iota // byte offset, line
	KeyValueText                       // a line, cut at KeySeparator
	NLine                              // as Text, with LinesPerMap lines in a split
	CombineText                        // as Text, with many files in a split
	SequenceFile                       // as stored
	SequenceFileAsText                 // both turned into Text
	SequenceFileAsBinary               // both as Bytes that hold the serialized form
	Auto                               // SequenceFile or Text, by each file's first bytes
	XML                                // the text from one of Marks to the other, nothing
	AvroAsText                         // a record as JSON, nothing
	ParquetAsJSON                      // a row as JSON, nothing
	ParquetAsText                      // a row's first value, the others with tabs between them
	LzoText                            // an offset in the compressed file, line
)

// keyedFormat cuts files into pieces, and reads a piece as keys and values.
type keyedFormat interface {
	// cut gives the pieces of a file to k, in order. Together they own each record once.
	cut(ctx context.Context, k *cutter, f file) error
	// open reads the records that a piece owns.
	open(f pieceFile, c Config) (Reader, error)
	traits() traits
}

// traits are what the code that all formats share must know of one.
type traits struct {
	valueIsLine    bool   // a record's value is a whole line
	takesDelimiter bool   // Config.Delimiter ends its lines; Hadoop's other line formats ignore the property
	cutsPipes      bool   // a pipe can be cut at any line end as it arrives
	findsOwnEnd    bool   // its reader is given the text from the piece's start to the file's end
	readsIndex     bool   // cutting a file reads its index, so files are cut side by side
	sizeProperty   string // makes its splits larger, if the minimum split size does not

	// These change which files are listed.
	onlySuffix        string // a file without it is left out
	anySuffixProperty string // turns that off
	sideSuffix        string // a file with it is always left out
	alwaysRecursive   bool
	readsMapFiles     bool // a folder in an input folder stands for the file "data" in it
}

func (c Config) format() keyedFormat {
	return [...]keyedFormat{
		Text:                 textFormat{},
		KeyValueText:         keyValueFormat{},
		NLine:                nLineFormat{},
		CombineText:          combineFormat{},
		SequenceFile:         sequenceFormat{as: stored},
		SequenceFileAsText:   sequenceFormat{as: asText},
		SequenceFileAsBinary: sequenceFormat{as: asBinary},
		Auto:                 autoFormat{},
		XML:                  xmlFormat{},
		AvroAsText:           avroAsTextFormat{},
		ParquetAsJSON:        iowParquetFormat{parquet.IOWJSON},
		ParquetAsText:        iowParquetFormat{parquet.IOWText},
		LzoText:              lzoTextFormat{},
	}[c.Format]
}

// packing returns the compression that Hadoop takes a file to have.
func (c Config) packing(file fsys.Path) codec.Codec {
	if c.Format == LzoText && isLzop(file.Base()) {
		return codec.Lzop
	}
	return codec.ForName(file.Base(), c.AddedCodecs...)
}

// AnySuffixProperty names the property that Config.AnySuffix is the opposite of, if the format has one.
func (f Format) AnySuffixProperty() string {
	return Config{Format: f}.format().traits().anySuffixProperty
}
