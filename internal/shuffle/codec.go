package shuffle

import (
	"bytes"
	"io"
	"sync"

	"github.com/gostream/gostream/internal/format/codec"
)

// codecCompression packs each block as a whole stream of the codec that the job names.
type codecCompression struct {
	writers, readers sync.Pool
}

func newCodecCompression(c codec.Codec) *codecCompression {
	return &codecCompression{
		writers: sync.Pool{New: func() any { return c.NewWriter(io.Discard) }},
		readers: sync.Pool{New: func() any { return c.NewReader(bytes.NewReader(nil)) }},
	}
}

func (c *codecCompression) Pack(dst, block []byte) ([]byte, error) {
	w, packed := c.writers.Get().(codec.Writer), bytes.NewBuffer(dst)
	defer c.writers.Put(w)
	w.Reset(packed)
	if _, err := w.Write(block); err != nil {
		return nil, err
	}
	err := w.Close()
	return packed.Bytes(), err
}

func (c *codecCompression) Unpack(block, packed []byte) error {
	r := c.readers.Get().(*codec.Reader)
	defer c.readers.Put(r)
	r.Reset(bytes.NewReader(packed))
	_, err := io.ReadFull(r, block)
	return err
}
