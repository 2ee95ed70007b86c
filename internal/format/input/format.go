package input

import (
	"context"

	"github.com/gostream/gostream/internal/format/codec"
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
	sizeProperty   string // makes its splits larger, if the minimum split size does not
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
	}[c.Format]
}

// packing returns the compression that Hadoop takes a file to have.
func (f file) packing() codec.Codec { return codec.ForName(f.Path.Base()) }
