package extsort

import (
	"context"
	"io"
)

// ImportParts is Import for a whole run: partition i is the next lengths[i] bytes of r.
func (s *Store) ImportParts(ctx context.Context, r io.Reader, lengths []int64) (*Run, error) {
	return s.spill(func(w *frameWriter) error {
		for part, length := range lengths {
			if err := w.copyFrames(ctx, r, length); err != nil {
				return err
			}
			if err := w.blocks.finishSegment(part); err != nil {
				return err
			}
		}
		return nil
	})
}
