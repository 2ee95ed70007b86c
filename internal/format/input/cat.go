package input

// The files whose names start with "cat" are the input of `gostream run`. It has no keys and values:
// its mappers get, between them, the bytes that `cat PATH...` would print, decompressed and cut between records.
//
//	catlist.go    paths become files
//	catsizes.go   where to cut, by sizes alone
//	catplan.go    the cuts move to the starts of records, and the pieces become splits
//	catstream.go  the same for pipes and large compressed files, as their bytes arrive
//	catformat.go  the ways in which a piece is stored
//	cattable.go   those of them that serve Parquet and Avro
//	catreader.go  a split becomes a mapper's bytes

import (
	"slices"

	"github.com/gostream/gostream/internal/format/records"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
)

// Cat describes the input of `gostream run`. The comments name the options.
type Cat struct {
	Inputs []CatInput // in the order of reading

	Format      string   // --format; empty: by each file's name and content
	Columns     []string // --columns
	Header      string   // --header; empty: not given
	RecordStart string   // --record-start
	RecordLines int      // --record-lines
	PerFile     bool     // --per-file
	Limit       int64    // --limit; 0: none

	Slots  int   // mappers that run at once; 0 on a cluster that has not been told
	Maps   int   // --maps; 0: as many as keep the slots busy
	Memory int64 // the budget in bytes, if the job sets one
	Sorted bool  // nothing is printed before the input ends, so a slow pipe's lines are in no hurry
	Stable bool  // as in Config
}

// The values of Cat.Format.
const (
	FormatLines   = "lines"
	FormatCSV     = "csv"
	FormatParquet = "parquet"
	FormatAvro    = "avro"
)

// The values of Cat.Header.
const (
	HeaderRepeat = "repeat"
	HeaderSkip   = "skip"
	HeaderNone   = "none"
)

// CatInput is one path of the command line.
type CatInput struct {
	Typed   string
	Stdin   bool
	Path    fsys.Path // taken as it stands
	Pattern fsys.Path // taken as a glob, if there is no such Path
	Mapper  int       // which of the job's mappers reads it
}

// StoreStdin makes c read a file in place of standard input.
func (c *Config) StoreStdin(copied fsys.Path) {
	pattern := copied
	pattern.Path = glob.Escape(copied.Path)
	c.Paths, c.Stdin = append(slices.Clip(c.Paths), pattern), false
	c.StoredStdin = copied
	if c.Cat == nil {
		return
	}
	c.Cat = new(*c.Cat)
	c.Cat.Inputs = slices.Clone(c.Cat.Inputs)
	for i := range c.Cat.Inputs {
		if in := &c.Cat.Inputs[i]; in.Stdin {
			in.Stdin, in.Path = false, copied
		}
	}
}

func (c *Cat) hasHeader() bool { return c.Header == HeaderRepeat || c.Header == HeaderSkip }

func (c *Cat) isCSV(p fsys.Path) bool {
	if c.Format != "" || c.RecordStart != "" || c.RecordLines > 0 {
		return c.Format == FormatCSV
	}
	return isCSVName(p.Base())
}

// goesWhole reports whether a file must have a mapper to itself. That holds for CSV unless the user
// has said whether it has a header, since a mapper that expects one would silently drop a row of each piece.
func (c *Cat) goesWhole(p fsys.Path) bool { return c.PerFile || c.Header == "" && c.isCSV(p) }

// newFraming returns the rule for the records of one file.
func (c *Cat) newFraming(p fsys.Path) records.Framing {
	switch {
	case c.RecordStart != "":
		return records.StartingWith(c.RecordStart)
	case c.RecordLines > 0:
		return records.LineGroups(c.RecordLines)
	case c.isCSV(p):
		return &records.CSV{}
	}
	return records.Lines{}
}
