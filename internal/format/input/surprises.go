package input

// The streaming flags give Hadoop's result even where that is not what a user would expect. This
// file puts those cases into words.

import (
	"bytes"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/magic"
	"github.com/gostream/gostream/internal/fsys"
)

// The classes that read Avro, Parquet and lzop files.
const (
	AvroAsTextClass    = "org.apache.avro.mapred.AvroAsTextInputFormat"
	ParquetAsJSONClass = "net.iponweb.hadoop.streaming.parquet.ParquetAsJsonInputFormat"
	ParquetAsTextClass = "net.iponweb.hadoop.streaming.parquet.ParquetAsTextInputFormat"
	LzoTextClass       = "com.hadoop.mapred.DeprecatedLzoTextInputFormat"
)

// notText returns a warning for a file that is read as text and does not start like text, or "".
// head is the start of what its suffix's codec gives.
func notText(file fsys.Path, head []byte) string {
	kind, advice := describeBinary(file.Base(), head)
	if kind == "" {
		return ""
	}
	return fmt.Sprintf("%s looks like %s, and is passed on as bytes; %s", file, kind, advice)
}

func describeBinary(name string, head []byte) (kind, advice string) {
	switch kind := magic.Identify(head); kind {
	case magic.None:
	case magic.Parquet:
		return string(kind), "gostream run reads its rows as text, and so does -inputformat " + ParquetAsJSONClass
	case magic.Avro:
		return string(kind), "gostream run reads its rows as text, and so does -inputformat " + AvroAsTextClass
	case magic.SequenceFile:
		return string(kind), "read it with -inputformat SequenceFileAsTextInputFormat"
	default:
		return string(kind), kind.Advice()
	}
	switch packing := codec.Detect("", head[:min(len(head), magic.HeadSize)]); packing {
	case codec.None:
	case codec.Lzop:
		return "an lzop file", "gostream run reads it, and so does -inputformat " + LzoTextClass
	case codec.XZ, codec.LZ4Frame, codec.SnappyFrame:
		return packing.String() + " data", "Hadoop has no codec for it; gostream run reads it"
	default:
		return packing.String() + " data", "only a file whose name ends in " + packing.Suffix() + " is decompressed, and only once; gostream run goes by the content"
	}
	switch {
	case strings.HasSuffix(name, lzoIndexSuffix):
		return "the index of an lzop file", "-inputformat " + LzoTextClass + " leaves those out"
	case strings.HasSuffix(name, codec.LZO.Suffix()) && bytes.HasPrefix(head, []byte{0}):
		return "LZO data", "set -D io.compression.codecs=" + codec.LZO.Class()
	case bytes.IndexByte(head, 0) >= 0 && !utf8.Valid(head[:max(bytes.LastIndexAny(head, "\x00\n"), 0)]):
		return "binary data", "it is cut into records at every CR and LF; gostream run --per-file gives a mapper each file whole"
	}
	return "", ""
}

// LoneCR words the warning for a file in which a CR ends a record although its lines end with LF.
func LoneCR(file fsys.Path) string {
	return fmt.Sprintf("%s has a carriage return inside a line, which ends a record, as on Hadoop; "+
		"to end records only at LF, set -D textinputformat.record.delimiter=$'\\n' or use gostream run", file)
}

// fileCount counts files of some kind, and keeps the first for an example.
type fileCount struct {
	first fsys.Path
	count int
}

func (c *fileCount) add(file fsys.Path) {
	if c.count++; c.count == 1 {
		c.first = file
	}
}

// addAll adds the files that other has counted.
func (c *fileCount) addAll(other fileCount) {
	if c.count == 0 {
		c.first = other.first
	}
	c.count += other.count
}

func (c fileCount) String() string {
	switch c.count {
	case 1:
		return c.first.String()
	case 2:
		return fmt.Sprintf("%s and one more file", c.first)
	}
	return fmt.Sprintf("%s and %d more files", c.first, c.count-1)
}

func isCSVName(name string) bool {
	return strings.EqualFold(path.Ext(codec.TrimSuffix(name)), ".csv")
}

// csvWarnings tells of CSV files that are not one to a mapper. splits are in input order.
func csvWarnings(splits []Split, c Config) (warnings []string) {
	var cut, joined fileCount
	var largest int64
	var last fsys.Path
	for _, split := range splits {
		for i, p := range split.Pieces {
			switch {
			case !isCSVName(p.Path.Base()):
			case p.Start > 0 && p.Path != last:
				cut.add(p.Path)
				last, largest = p.Path, max(largest, p.FileSize)
			case p.Start == 0 && i > 0:
				joined.add(p.Path)
			}
		}
	}
	const byRun = "gostream run --header repeat gives every mapper the header once, and cuts only between rows"
	if cut.count > 0 && c.Format != NLine && c.Format != CombineText {
		warnings = append(warnings, fmt.Sprintf("CSV is cut into splits (%s): as on Hadoop, only the first mapper gets a header, and a split may begin "+
			"inside quotes; -D mapreduce.input.fileinputformat.split.minsize=%d keeps each file whole, and %s", cut, largest, byRun))
	}
	if c.Format == CombineText && joined.count+cut.count > 0 {
		warnings = append(warnings, "CombineTextInputFormat cuts and joins CSV files without regard to their headers or quotes, as on Hadoop; "+byRun)
	}
	return warnings
}

// warnings tells of the files that a listing left out or took, where that may be unexpected.
func (l *lister) warnings() (warnings []string) {
	if t := l.config.format().traits(); l.otherSuffix.count > 0 {
		warnings = append(warnings, fmt.Sprintf("this input format reads only names that end in %s, and leaves out %s, as on Hadoop; "+
			"-D %s=false reads them all", t.onlySuffix, l.otherSuffix, t.anySuffixProperty))
	}
	if l.brokenLinks.count > 0 {
		warnings = append(warnings, fmt.Sprintf("a link whose target is gone is left out of the input (%s), as on Hadoop", l.brokenLinks))
	}
	if l.mapFileIndexes.count > 0 {
		warnings = append(warnings, fmt.Sprintf("the index of a MapFile is read as records too (%s), as on Hadoop; "+
			"name the data file as the input, or the folder above the MapFile without the recursive property", l.mapFileIndexes))
	}
	return warnings
}

// NoRecords words the warning for a job that had so many splits, and gave its mappers no record.
func (c Config) NoRecords(splits int) string {
	switch t := c.format().traits(); {
	case splits > 0 && c.Format == XML:
		return fmt.Sprintf("the job found no record from %s to %s in its input; the marks must match letter for letter, "+
			"so leave the > out of a begin mark whose tag has attributes", c.Marks.Begin, c.Marks.End)
	case splits > 0:
		return "the job found no record in its input"
	case t.onlySuffix != "" && !c.AnySuffix:
		return fmt.Sprintf("the job found no file to read; as on Hadoop, this input format leaves out hidden files, whose names start with _ or ., "+
			"and names that do not end in %s; -D %s=false reads the latter", t.onlySuffix, t.anySuffixProperty)
	case c.IgnoreSubdirs && !c.Recursive:
		return "the job found no file to read; hidden files, whose names start with _ or ., are left out, " +
			"and so are folders unless -D mapreduce.input.fileinputformat.input.dir.recursive=true is set"
	}
	return "the job found no record: its input is empty, or holds only hidden files; a name that starts with _ or . is left out, as on Hadoop"
}
