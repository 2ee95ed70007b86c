// Package input lists a job's input, cuts it into splits and reads their records,
// as the input formats of Hadoop's mapred API do, or for `gostream run` as cat.go describes.
package input

import (
	"cmp"
	"time"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/parquet"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/job"
)

// Config describes a job's input. A zero number or empty string stands for Hadoop's default.
type Config struct {
	Format Format
	Paths  []fsys.Path // globs
	Stdin  bool        // standard input is read too, after Paths
	// StoredStdin is the file that StoreStdin has put in its place.
	StoredStdin fsys.Path
	// Stable asks for splits that a later job finds again. MakeStable sets it.
	Stable bool

	// Cat is set for `gostream run`. Paths and Stdin then only tell others what it reads, and of the rest only MaxRecord counts.
	Cat *Cat

	Recursive     bool // mapreduce.input.fileinputformat.input.dir.recursive
	IgnoreSubdirs bool // mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs

	Maps           int   // mapreduce.job.maps, a hint
	MinSplit       int64 // mapreduce.input.fileinputformat.split.minsize
	MaxSplit       int64 // mapreduce.input.fileinputformat.split.maxsize; only for CombineText and Parquet
	StdinBlockSize int64 // fs.local.block.size, for standard input and pipes
	LinesPerMap    int   // mapreduce.input.lineinputformat.linespermap

	Delimiter     string // textinputformat.record.delimiter
	KeySeparator  string // mapreduce.input.keyvaluelinerecordreader.key.value.separator
	MaxLineLength int    // mapreduce.input.linerecordreader.line.maxlength
	Marks         Marks
	CountLines    bool // of pipes, so that a bad record can be named by its line
	MaxRecord     int  // gostream.record.max.mb, in bytes

	AddedCodecs   []codec.Codec        // those of hadoop-lzo in io.compression.codecs
	MaxWindow     int64                // gostream.input.zstd.window.mb, in bytes
	AnySuffix     bool                 // a format that reads only the names with its own suffix reads the others too
	ParquetFields []parquet.Projection // parquet.read.schema
}

// Marks are the settings of StreamXmlRecordReader.
type Marks struct {
	Begin, End string // stream.recordreader.begin and .end
	Regexp     bool   // stream.recordreader.slowmatch: the marks are patterns, and do not count inside CDATA
}

const (
	defaultBlockSize = 32 << 20
	defaultMaxRecord = 256 << 20
)

// PlainLines reports whether each record's value is a line of the text as it stands,
// so that a mapper that is not given keys can be fed from OpenText.
func (c Config) PlainLines() bool {
	return c.format().traits().valueIsLine && c.delimiter() == "" && c.MaxLineLength == 0
}

// delimiter is empty where LF, CRLF and CR end records.
func (c Config) delimiter() string {
	if c.format().traits().takesDelimiter {
		return c.Delimiter
	}
	return ""
}

func (c Config) maxRecord() int { return cmp.Or(c.MaxRecord, defaultMaxRecord) }

// Piece is a byte range of one file. Which records it owns depends on the format: in text,
// those that start after Start and at or before its end, and the file's first.
type Piece struct {
	Path          fsys.Path
	Start, Length int64

	// Exact means that the range holds whole records, and counts bytes after decompression.
	Exact bool

	// These are for `gostream run`.
	Form          Form
	Skip          int64  // the length of a whole file's header, which is left out
	PartitionPath string // the file's path below the given one, if that may hold Hive's partitions

	// The file as it was listed. A reader fails if it has changed.
	FileSize int64
	ModTime  time.Time
	Version  fsys.Version // zero for standard input and pipes

	// Streamed means that the bytes came from standard input or a pipe. Path is then only
	// a name to show, and the piece can be read only in the process whose Source made it.
	Streamed bool
	held     *held
}

// Split is the input of one map task.
type Split struct {
	Pieces []Piece
	Order  int      // rank in input order: by input path, then offset
	Hosts  []string // where its first block is stored, if the file system tells

	// Warnings came up while the input was cut. They are for whoever schedules the split to pass on.
	Warnings []string

	// These are for `gostream run`.
	Mapper int    // which of the job's mappers reads it
	Header []byte // given before the pieces
	Name   string // under --per-file: the file's path as typed or found
}

// Length is the sum of the pieces' lengths.
func (s Split) Length() int64 {
	var total int64
	for _, p := range s.Pieces {
		total += p.Length
	}
	return total
}

// Ranges names the first limit pieces.
func (s Split) Ranges(limit int) []job.FileRange {
	var ranges []job.FileRange
	for _, p := range s.Pieces[:min(len(s.Pieces), limit)] {
		ranges = append(ranges, job.FileRange{Path: p.Path, Start: p.Start, Length: p.Length})
	}
	return ranges
}

// Observer hears what a reader does, on the goroutine that calls the reader.
type Observer interface {
	Read(fileBytes int64) // progress; adds up to the length of what was opened
	SkippedLine()         // a line reached MaxLineLength
	Warn(message string)
}
