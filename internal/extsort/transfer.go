package extsort

import (
	"context"
	"io"
)

// Exporter writes segments in a form that another process's Store can import.
type Exporter struct {
	store  *Store
	frames *frameWriter
}

// NewExporter returns an Exporter that writes to out. onFrame is told the last key of
// each block and the offset after it; Import accepts any stretch between two such offsets.
func (s *Store) NewExporter(out io.Writer, onFrame func(lastKey []byte, end int64)) *Exporter {
	frames := newFrameWriter(out, s.compression, true)
	frames.onFrame = onFrame
	return &Exporter{s, frames}
}

// Add merges segments into one, writes it and returns the offset after it.
func (e *Exporter) Add(ctx context.Context, segments []Segment, o MergeOptions) (int64, error) {
	err := e.store.mergeInto(ctx, e.frames, segments, o)
	e.frames.table = tableWriter{} // the importer makes its own
	return e.frames.written, err
}

// Flush writes what is still buffered.
func (e *Exporter) Flush() error { return e.frames.flush() }

// Import checks length bytes that an Exporter wrote for one segment and makes a run of them.
func (s *Store) Import(ctx context.Context, r io.Reader, length int64) (*Run, error) {
	return s.spill(func(w *frameWriter) error {
		if err := w.copyFrames(ctx, r, length); err != nil {
			return err
		}
		return w.blocks.finishSegment(0)
	})
}

// mergeInto writes the merged segments as one.
func (s *Store) mergeInto(ctx context.Context, w *frameWriter, segments []Segment, o MergeOptions) error {
	o.Form, o.Progress = Framed, nil
	if _, err := s.Merge(ctx, segments, o, w.blocks.addChunk); err != nil {
		return err
	}
	return w.blocks.finishSegment(0)
}
