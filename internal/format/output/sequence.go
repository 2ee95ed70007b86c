package output

import (
	"cmp"
	"fmt"

	"github.com/gostream/gostream/internal/format/seqfile"
	"github.com/gostream/gostream/internal/format/writable"
)

type sequenceWriter struct {
	config     Config
	file       partFile
	records    *seqfile.Writer // nil until the first record
	serialized []byte
}

func (w *sequenceWriter) open() error {
	if err := w.file.open(); err != nil {
		return err
	}
	c := &w.config
	header := seqfile.Header{KeyClass: c.KeyType.Class(), ValueClass: c.ValueType.Class(), Codec: c.Codec, Blocks: c.Blocks}
	if c.Format == SequenceFileAsBinary {
		header.KeyClass, header.ValueClass = cmp.Or(c.KeyClass, header.KeyClass), cmp.Or(c.ValueClass, header.ValueClass)
	}
	w.records = seqfile.NewWriter(w.file.out, header, cmp.Or(c.BlockSize, seqfile.DefaultBlockSize))
	return nil
}

func (w *sequenceWriter) Write(key, value writable.Value) error {
	c := &w.config
	if w.records == nil {
		c.KeyType, c.ValueType = key.Type, value.Type
		if c.Format == SequenceFileAsBinary && !(isBinary(key.Type) && isBinary(value.Type)) {
			return fmt.Errorf("SequenceFileAsBinaryOutputFormat takes bytes, not %s and %s: use -io rawbytes", key.Type, value.Type)
		}
		if err := w.open(); err != nil {
			return err
		}
	}
	if key.Type != c.KeyType || value.Type != c.ValueType {
		return fmt.Errorf("a record of %s and %s cannot go in a SequenceFile of %s and %s",
			key.Type, value.Type, c.KeyType, c.ValueType)
	}
	if c.Format == SequenceFileAsBinary {
		return w.records.Append(key.Data, value.Data)
	}
	w.serialized = key.AppendSerialized(w.serialized[:0])
	keySize := len(w.serialized)
	w.serialized = value.AppendSerialized(w.serialized)
	return w.records.Append(w.serialized[:keySize], w.serialized[keySize:])
}

func isBinary(t writable.Type) bool { return t == writable.Bytes || t == writable.TypedBytes }

func (w *sequenceWriter) Close() error {
	if w.records == nil {
		if w.config.Lazy {
			return nil
		}
		if err := w.open(); err != nil {
			return err
		}
	}
	return w.file.close(w.records.Close())
}

func (w *sequenceWriter) Abort() { w.file.abort() }
