package plan

// This file reads the settings of the input formats that come from outside Hadoop, and says what
// does the job of the classes that are not built in.

import (
	"context"
	"fmt"
	"strings"

	"github.com/gostream/gostream/internal/format/codec"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/parquet"
	"github.com/gostream/gostream/internal/fsys"
)

func (b *builder) readerSettings() {
	in := &b.job.Input
	in.AddedCodecs = codec.Added(b.list("io.compression.codecs"))
	in.MaxWindow = int64(b.numberIn("gostream.input.zstd.window.mb", codec.DefaultWindow>>20, 1, codec.LargestWindow>>20)) << 20
	if property := in.Format.AnySuffixProperty(); property != "" {
		in.AnySuffix = !b.flag(property, true)
	}
}

// parquetFields reads which columns the Parquet formats give. A file with their schema is looked for
// where a task would find it, so shipping must have been planned.
func (b *builder) parquetFields(ctx context.Context) {
	const fileProperty = "parquet.read.schema.file"
	in := &b.job.Input
	if in.Format != input.ParquetAsJSON && in.Format != input.ParquetAsText || b.err != nil {
		return
	}
	property, schema := "parquet.read.schema", b.text("parquet.read.schema", "")
	if name := b.word(fileProperty, ""); name != "" {
		file := b.inLaunchDir(name)
		if entry, below, ok := b.job.shippedAt(name); ok && !entry.Archive {
			file = pathOf(entry.Source).Join(below)
		}
		text, err := fsys.ReadFile(ctx, b.files, file)
		if err != nil {
			b.fail("%s: %w", b.label(fileProperty), err)
			return
		}
		property, schema = fileProperty, string(text)
	} else if schema == "" {
		return
	}
	var err error
	if in.ParquetFields, err = parquet.ParseProjection(schema); err != nil {
		b.fail("%s: %w", b.label(property), err)
	}
}

// substitute is what does the job of a class whose name, in lower case, holds all of some words.
type substitute struct{ words, advice string }

func substitutes() []substitute {
	const asText, writeText = "gostream run reads its rows as text", "write text, and convert that afterwards, as DuckDB's COPY does"
	const byKey = "-outputByKey writes each value to a folder named after its key"
	return []substitute{
		{"parquet inputformat", "For Parquet, " + asText + ", and so does -inputformat " + input.ParquetAsJSONClass},
		{"avro inputformat", "For Avro, " + asText + ", and so does -inputformat " + input.AvroAsTextClass},
		{"lzo inputformat", "For lzop files, use -inputformat " + input.LzoTextClass},
		{"xml inputformat", "For XML, use -inputreader 'StreamXmlRecordReader,begin=<row>,end=</row>'"},
		{"xml reader", "For XML, use -inputreader 'StreamXmlRecordReader,begin=<row>,end=</row>'"},
		{"wikipedia inputformat", "For XML, use -inputreader 'StreamXmlRecordReader,begin=<page>,end=</page>'"},
		{"csv inputformat", "For CSV, gostream run --header repeat cuts between rows and gives each mapper the header"},
		{"fasta inputformat", "For FASTA, use gostream run --record-start '>'"},
		{"fastq inputformat", "For FASTQ, use gostream run --record-lines 4"},
		{"warc inputformat", "For WARC, gostream run --per-file gives a mapper each file whole, decompressed"},
		{"whole inputformat", "gostream run --per-file gives a mapper each file whole"},
		{"split inputformat", "gostream run --per-file gives a mapper each file whole"},
		{"zip inputformat", "gostream run --per-file gives a mapper each archive whole"},
		{"combine inputformat", "CombineTextInputFormat gives one mapper many files, and gostream run does so by itself"},
		{"json inputformat", "JSON with one value on each line needs no -inputformat"},
		{"orcinputformat", "ORC is not read; export the table as text or Parquet"},
		{"rcfileinputformat", "RCFile is not read; export the table as text or Parquet"},
		{"bykey output", byKey},
		{"multi output", byKey},
		{"parquet output", "Parquet is not written; " + writeText},
		{"avro output", "Avro is not written; " + writeText},
		{"orcoutput", "ORC is not written; " + writeText},
		{"mapfileoutput", "A MapFile's data is what SequenceFileOutputFormat writes"},
		{"lzo codec", "LZO is read but not written; Lz4Codec and SnappyCodec are as fast"},
		{"xzcodec", "gostream run reads xz; to write, ZStandardCodec and BZip2Codec come closest"},
	}
}

// unknownClass refuses a class. list names those that could stand in its place.
func unknownClass(label, name, list string) error {
	advice, lower := "", strings.ToLower(name)
	for _, s := range substitutes() {
		if holdsAll(lower, strings.Fields(s.words)) {
			advice = s.advice + ". "
			break
		}
	}
	return fmt.Errorf("%s: class not found: %s. %sJava classes cannot be loaded; %s", label, name, advice, list)
}

func holdsAll(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
