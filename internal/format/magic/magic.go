// Package magic names a binary format, an archive or a wide text encoding from a file's first
// bytes, so that such a file is not taken for lines of text.
//
// A job may be refused on this package's word, so plain text must never match. A mark that could
// start a line of text, such as "ORC", counts only together with a byte that text does not hold.
package magic

import (
	"bytes"
	"strings"
	"sync"
)

// HeadSize is how many bytes Identify needs of a file that has them.
const HeadSize = 512

// Kind is a kind of file that is not lines of text. Its value names it in a sentence, as in
// "x looks like an ORC file".
type Kind string

// The kinds that callers tell apart. Identify knows more.
const (
	None         Kind = "" // text, compressed data, or a format that is not known
	Parquet      Kind = "a Parquet file"
	Avro         Kind = "an Avro file"
	SequenceFile Kind = "a SequenceFile"
	ORC          Kind = "an ORC file"
	Zip          Kind = "a zip archive"
	Tar          Kind = "a tar archive"
	UTF16        Kind = "UTF-16"
	UTF32        Kind = "UTF-32"
)

type signature struct {
	kind    Kind
	matches func(head []byte) bool
	advice  string
}

// signatures is built once, since a job over many small files asks about each.
var signatures = sync.OnceValue(func() []signature {
	const export, unpack = "export it as text first", "unpack it first"
	return []signature{
		{Tar, isTar, "unpack it first, with tar xf"}, // first, as it starts with any file's name
		{Parquet, starts("PAR1\x15"), export},
		{Parquet, startsBinary("PAR1", "PARE"), export},
		{Avro, isAvro, export},
		{SequenceFile, starts("SEQ\x04", "SEQ\x05", "SEQ\x06"), "print it as text with gostream fs -text"},
		{ORC, startsBinary("ORC"), "export it as text or Parquet first"},
		{"an RCFile", startsBinary("RCF\x01"), "export it as text or Parquet first"},
		{"an Arrow or Feather file", startsBinary("ARROW1", "FEA1"), "export it as text or Parquet first"},
		{Zip, starts("PK\x03\x04", "PK\x05\x06", "PK\x07\x08"), "unpack it first, with unzip; save a spreadsheet as CSV"},
		{"a 7z archive", starts("7z\xbc\xaf\x27\x1c"), unpack},
		{"a RAR archive", starts("Rar!\x1a\x07"), unpack},
		{"a file packed by compress", starts("\x1f\x9d"), "unpack it first, with gzip -d"},
		{"a file packed by lzip or lzma", startsBinary("LZIP\x01", "\x5d\x00\x00"), "unpack it first, with xz -d"},
		{UTF32, starts("\xff\xfe\x00\x00", "\x00\x00\xfe\xff"), "convert it with iconv -f UTF-32 -t UTF-8"},
		{UTF16, starts("\xff\xfe", "\xfe\xff"), "convert it with iconv -f UTF-16 -t UTF-8"},
		{"UTF-16LE", isWideASCII(0), "convert it with iconv -f UTF-16LE -t UTF-8"},
		{"UTF-16BE", isWideASCII(1), "convert it with iconv -f UTF-16BE -t UTF-8"},
		{"an old Excel or Word file", starts("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "save it as CSV or text first"},
		{"an SQLite database", starts("SQLite format 3\x00"), export},
		{"an HDF5 file", starts("\x89HDF\r\n\x1a\n"), export},
		{"a NumPy array", starts("\x93NUMPY"), export},
		{"a BAM or CRAM file", startsBinary("BAM\x01", "CRAM\x02", "CRAM\x03"), "print it as text with samtools view"},
		{"a packet capture", starts("\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4"), export},
		{"a PDF file", starts("%PDF-1.", "%PDF-2."), "extract its text first"},
		{"an image", startsBinary("\x89PNG\r\n", "\xff\xd8\xff", "GIF87a", "GIF89a"), "leave it out of the input"},
		{"a program", starts("\x7fELF"), "leave it out of the input"},
	}
})

// Identify names the kind of the file that starts with head: HeadSize bytes, or all of a shorter
// file. It does not look inside compressed data, so decompress first.
func Identify(head []byte) Kind {
	head = head[:min(len(head), HeadSize)]
	for _, s := range signatures() {
		if s.matches(head) {
			return s.kind
		}
	}
	return None
}

// Advice says how to get text from such a file with other tools.
func (k Kind) Advice() string {
	for _, s := range signatures() {
		if s.kind == k {
			return s.advice
		}
	}
	return ""
}

func starts(marks ...string) func([]byte) bool {
	return func(head []byte) bool {
		for _, mark := range marks {
			if bytes.HasPrefix(head, []byte(mark)) {
				return true
			}
		}
		return false
	}
}

// startsBinary is for marks that text could start with, even Hive's with its \x01 between fields.
func startsBinary(marks ...string) func([]byte) bool {
	hasMark := starts(marks...)
	return func(head []byte) bool { return hasMark(head) && bytes.IndexByte(head, 0) >= 0 }
}

func isTar(head []byte) bool {
	const markOffset = 257
	return len(head) > markOffset && starts("ustar\x00", "ustar  \x00")(head[markOffset:])
}

// isAvro looks for one of the header's standard keys. Where a long entry of another program comes
// before them, it makes do with the count of entries, which is a control character.
func isAvro(head []byte) bool {
	rest, found := bytes.CutPrefix(head, []byte("Obj\x01"))
	if !found || len(rest) == 0 {
		return false
	}
	return bytes.Contains(rest, []byte("avro.")) || rest[0] < ' ' && strings.IndexByte("\x01\x02\x03\t\n\r", rest[0]) < 0
}

// isWideASCII matches UTF-16 without a byte order mark: ASCII characters at every second place
// from first, with zeros between them.
func isWideASCII(first int) func([]byte) bool {
	const checked = 32
	return func(head []byte) bool {
		if len(head) < checked {
			return false
		}
		for i, b := range head[:checked] {
			if isCharacter := i%2 == first; isCharacter && (b < '\t' || b > '~') || !isCharacter && b != 0 {
				return false
			}
		}
		return true
	}
}
