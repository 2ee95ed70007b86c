// Package codec reads and writes the compression formats of Hadoop's codecs.
package codec

import "strings"

// Codec is a compression format.
type Codec uint8

// The codecs. None passes bytes through.
const (
	None Codec = iota
	Gzip
	Deflate // zlib, as DefaultCodec writes it
	Bzip2
	Snappy
	LZ4
	Zstd
)

const javaPackage = "org.apache.hadoop.io.compress."

type names struct{ plain, suffix, class string }

func (c Codec) names() names {
	return [...]names{
		None:    {"uncompressed", "", ""},
		Gzip:    {"gzip", ".gz", javaPackage + "GzipCodec"},
		Deflate: {"deflate", ".deflate", javaPackage + "DefaultCodec"},
		Bzip2:   {"bzip2", ".bz2", javaPackage + "BZip2Codec"},
		Snappy:  {"Snappy", ".snappy", javaPackage + "SnappyCodec"},
		LZ4:     {"LZ4", ".lz4", javaPackage + "Lz4Codec"},
		Zstd:    {"Zstandard", ".zst", javaPackage + "ZStandardCodec"},
	}[c]
}

func (c Codec) String() string { return c.names().plain }

// Suffix ends the names of the codec's files, as ".gz" does.
func (c Codec) Suffix() string { return c.names().suffix }

// Class is the full name of the codec's Java class.
func (c Codec) Class() string { return c.names().class }

// All lists the codecs that compress.
func All() []Codec { return []Codec{Gzip, Deflate, Bzip2, Snappy, LZ4, Zstd} }

// ForName picks the codec of a file by its suffix alone.
func ForName(file string) Codec {
	for _, c := range All() {
		if strings.HasSuffix(file, c.Suffix()) {
			return c
		}
	}
	return None
}

// ForClass finds a codec by its class's name, with or without the package.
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
