package codec

import (
	"errors"
	"io"
	"slices"
)

// ErrTooLarge reports compressed data that decodes to more than the caller allows.
var ErrTooLarge = errors.New("it decodes to more bytes than allowed")

// ReadAtMost reads all that a decoder gives into buffer, which it overwrites. The buffer grows only
// as data arrives, so limit may be a size that a damaged file claims.
func ReadAtMost(decoder io.Reader, buffer []byte, limit int) ([]byte, error) {
	const firstSize = 64 << 10
	for buffer = buffer[:0]; ; {
		if len(buffer) == cap(buffer) {
			buffer = slices.Grow(buffer, min(max(len(buffer), firstSize), limit+1-len(buffer)))
		}
		n, err := decoder.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
		switch {
		case len(buffer) > limit:
			return buffer, ErrTooLarge
		case err == io.EOF:
			return buffer, nil
		case err != nil:
			return buffer, err
		}
	}
}
