package input

// These are the input formats that other projects give Hadoop for Avro and Parquet.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/gostream/gostream/internal/format/avro"
	"github.com/gostream/gostream/internal/format/magic"
	"github.com/gostream/gostream/internal/format/parquet"
	"github.com/gostream/gostream/internal/format/writable"
)

// avroAsTextFormat is Avro's AvroAsTextInputFormat.
type avroAsTextFormat struct{}

func (avroAsTextFormat) traits() traits {
	return traits{onlySuffix: ".avro", anySuffixProperty: "avro.mapred.ignore.inputs.without.extension"}
}

func (avroAsTextFormat) cut(_ context.Context, k *cutter, f file) error { return k.cutBySize(f, 1) }

func (avroAsTextFormat) open(f pieceFile, c Config) (_ Reader, err error) {
	r := &rowReader{file: f}
	r.rows, err = avro.OpenJava(r.file.openAt, f.piece.Start, f.piece.Start+f.piece.Length, avro.AsText, c.maxRecord())
	if err != nil {
		r.file.closeStream()
		return nil, r.file.fail(nameOtherFormat(&r.file, magic.Avro, err))
	}
	return r, nil
}

// iowParquetFormat is one of the two Parquet formats of iow-hadoop-streaming.
type iowParquetFormat struct{ form parquet.IOWForm }

func (iowParquetFormat) traits() traits { return traits{alwaysRecursive: true} }

// cut follows Hadoop's newer API, which these formats wrap: the number of maps plays no part.
func (iowParquetFormat) cut(_ context.Context, k *cutter, f file) error {
	return k.cutInto(f, max(k.config.MinSplit, min(cmp.Or(k.config.MaxSplit, math.MaxInt64), cmp.Or(f.BlockSize, defaultBlockSize))))
}

func (i iowParquetFormat) open(f pieceFile, c Config) (Reader, error) {
	r := &rowReader{file: f, hasCells: i.form == parquet.IOWText}
	rows, err := i.rows(&r.file, c)
	if err != nil {
		return nil, r.file.fail(nameOtherFormat(&r.file, magic.Parquet, err))
	}
	if list := rows.DropsElements(); list != "" && f.piece.Start == 0 {
		f.observer.Warn(fmt.Sprintf("ParquetAsTextInputFormat gives only the first element of a list or map such as %s, as on Hadoop; "+
			"ParquetAsJsonInputFormat and gostream run give them all", list))
	}
	r.rows = rows
	return r, nil
}

func (i iowParquetFormat) rows(f *pieceFile, c Config) (*parquet.Rows, error) {
	file, err := parquet.Open(f, f.piece.FileSize)
	if err != nil {
		return nil, err
	}
	return file.IOWRows(f.piece.Start, f.piece.Start+f.piece.Length, i.form, c.ParquetFields, c.maxRecord())
}

// nameOtherFormat adds to the error for a file that could not be opened as wanted what it is instead, if that is known.
func nameOtherFormat(f *pieceFile, wanted magic.Kind, cause error) error {
	head := make([]byte, min(f.piece.FileSize, magic.HeadSize))
	if _, err := f.ReadAt(head, 0); err != nil || magic.Identify(head) == wanted {
		return cause
	}
	if kind, advice := describeBinary(f.piece.Path.Base(), head); kind != "" {
		return fmt.Errorf("%w; it looks like %s: %s", cause, kind, advice)
	}
	return cause
}

// rowReader gives each row as a key with an empty value, or its first cell as the key.
type rowReader struct {
	file     pieceFile
	rows     tableRows
	hasCells bool
	row      []byte
}

func (r *rowReader) Next() (key, value writable.Value, err error) {
	if r.row, err = r.rows.Append(r.row[:0]); err == nil && r.file.stream == nil {
		r.file.setProgress(r.rows.Progress())
	}
	r.file.report(err == io.EOF)
	if key.Data = r.row; r.hasCells {
		key.Data, value.Data, _ = bytes.Cut(r.row, []byte{parquet.IOWSeparator})
		for i, b := range value.Data {
			if b == parquet.IOWSeparator {
				value.Data[i] = '\t'
			}
		}
	}
	return key, value, r.file.fail(err)
}

func (r *rowReader) Close() error { return r.file.Close() }
