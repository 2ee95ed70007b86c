// Package codec reads and writes the compression formats of Hadoop's codecs, and reads those of
// the usual command-line tools.
package codec

import "strings"

// Codec is a compression format.
type Codec uint8

// Hadoop's own codecs, which are read and written. None passes bytes through.
const (
	None    Codec = iota
	Gzip          // bgzip too
	Deflate       // zlib, as DefaultCodec writes it
	Bzip2
	Snappy // in Hadoop's blocks
	LZ4    // in Hadoop's blocks
	Zstd

	// The codecs below are only read.

	XZ
	Lzop        // files of the lzop tool, and of hadoop-lzo's LzopCodec
	LZO         // in Hadoop's blocks, as hadoop-lzo's LzoCodec writes it
	LZ4Frame    // files of the lz4 tool
	SnappyFrame // files of the snzip tool
)

const (
	javaPackage = "org.apache.hadoop.io.compress."
	lzoPackage  = "com.hadoop.compression.lzo."
)

type names struct{ plain, suffix, class string }

func (c Codec) names() names { return namesOf[c] }

var namesOf = [...]names{
	None:        {"uncompressed", "", ""},
	Gzip:        {"gzip", ".gz", javaPackage + "GzipCodec"},
	Deflate:     {"deflate", ".deflate", javaPackage + "DefaultCodec"},
	Bzip2:       {"bzip2", ".bz2", javaPackage + "BZip2Codec"},
	Snappy:      {"Snappy", ".snappy", javaPackage + "SnappyCodec"},
	LZ4:         {"LZ4", ".lz4", javaPackage + "Lz4Codec"},
	Zstd:        {"Zstandard", ".zst", javaPackage + "ZStandardCodec"},
	XZ:          {"xz", ".xz", ""},
	Lzop:        {"lzop", ".lzo", lzoPackage + "LzopCodec"},
	LZO:         {"LZO", ".lzo_deflate", lzoPackage + "LzoCodec"},
	LZ4Frame:    {"LZ4 frame", ".lz4", ""},
	SnappyFrame: {"Snappy frame", ".sz", ""},
}

func (c Codec) String() string { return c.names().plain }

// Suffix ends the names of the codec's files, as ".gz" does.
func (c Codec) Suffix() string { return c.names().suffix }

// Class is the full name of the codec's Java class, if it has one.
func (c Codec) Class() string { return c.names().class }

// All lists Hadoop's own codecs, which are those that can be written.
func All() []Codec { return []Codec{Gzip, Deflate, Bzip2, Snappy, LZ4, Zstd} }

// ForName picks the codec of a file as Hadoop does: by its suffix alone, in any letter case, among
// Hadoop's own codecs and the added ones.
func ForName(file string, added ...Codec) Codec {
	for _, c := range append(All(), added...) {
		if suffix := c.Suffix(); len(file) >= len(suffix) && strings.EqualFold(file[len(file)-len(suffix):], suffix) {
			return c
		}
	}
	return None
}

// ForClass finds one of Hadoop's own codecs by its class's name, with or without the package.
func ForClass(name string) (c Codec, ok bool) {
	class := javaPackage + strings.TrimPrefix(strings.TrimSpace(name), javaPackage)
	if class == javaPackage+"DeflateCodec" {
		return Deflate, true
	}
	for _, c := range All() {
		if class == c.Class() {
			return c, true
		}
	}
	return None, false
}

// Added returns the codecs, other than Hadoop's own, that io.compression.codecs names and that can be read.
func Added(classes []string) (added []Codec) {
	for _, class := range classes {
		if c, _ := ForClassToRead(class); c == Lzop || c == LZO {
			added = append(added, c)
		}
	}
	return added
}

// ForClassToRead is ForClass that also knows the codecs of hadoop-lzo, which cannot be written.
func ForClassToRead(name string) (c Codec, ok bool) {
	switch strings.TrimSpace(name) {
	case Lzop.Class():
		return Lzop, true
	case LZO.Class(), javaPackage + "LzoCodec":
		return LZO, true
	}
	return ForClass(name)
}
