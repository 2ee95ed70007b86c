package magic

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"strings"
	"testing"
)

func TestBinaryFilesAreNamed(t *testing.T) {
	var tarFile, zipFile bytes.Buffer
	tarWriter, zipWriter := tar.NewWriter(&tarFile), zip.NewWriter(&zipFile)
	tarWriter.WriteHeader(&tar.Header{Name: "ORC.txt"})
	tarWriter.Close()
	zipWriter.Create("a.txt")
	zipWriter.Close()
	for head, want := range map[string]Kind{
		tarFile.String():                        Tar,
		zipFile.String():                        Zip,
		"PAR1\x15\x00\x15\x10":                  Parquet,
		"PAR1\x80\x00\x00\x00":                  Parquet, // its first column is encrypted
		"Obj\x01\x04\x14avro.codec":             Avro,
		"Obj\x01\x0e\x0cschema":                 Avro,
		"ORC\x11\x00\x00\x0a\x06":               ORC,
		"SEQ\x06\x04Text\x04Text\x00\x00":       SequenceFile,
		"\xff\xfea\x00":                         UTF16,
		"\xff\xfe\x00\x00a\x00\x00\x00":         UTF32,
		strings.Repeat("a\x00,\x00\n\x00", 9):   "UTF-16LE",
		strings.Repeat("\x00a\x00,\x00\n", 9):   "UTF-16BE",
		"SQLite format 3\x00\x10\x00\x01\x01\n": "an SQLite database",
	} {
		if got := Identify([]byte(head)); got != want || got.Advice() == "" {
			t.Errorf("%.20q is %q with the advice %q, want %q", head, got, got.Advice(), want)
		}
	}
}

func TestTextThatStartsLikeAMarkIsText(t *testing.T) {
	for _, head := range []string{"", "ORC\n", "ORCHID\t3\n", "PAR1\t7\n", "PARENT\n", "SEQUENCE\n", "SEQ\x01ACGT\n", "Obj\x01name\x013\n",
		"Obj\x01\n", "BAM\x01x\n", "GIF89a,12\n", "PK,Pakistan\n", "\xef\xbb\xbfa,b\n", "one\x00two\x00", strings.Repeat(" ", 257) + "ustar"} {
		if got := Identify([]byte(head)); got != None {
			t.Errorf("%q is taken for %s", head, got)
		}
	}
}
