package input

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"

	"github.com/gostream/gostream/internal/fsys"
)

// Streams says how a Source reads standard input and the pipes among the input paths.
type Streams struct {
	Stdin io.Reader
	Dir   string // for spool files, which are unlinked at once
	Ahead int    // how many splits of a stream may be spooled and not yet Done
}

// Source hands out the splits of a job on this machine: first those that are known from the start, then those of
// pipes and of standard input, as their bytes arrive.
type Source struct {
	fs      fsys.FS
	config  Config
	streams Streams
	listed  []Split
	given   int      // of listed
	later   []string // the names of the pipes and files that are cut as they are read

	arrivals chan Split // closed after err is set
	err      error
	order    int // of the next split to arrive
	start    func()
	stop     context.CancelFunc

	mu      sync.Mutex
	spools  map[*held]bool // nil once closed
	pending int            // pieces of spools that were offered and are not yet Done
	freed   chan struct{}  // is sent to when pending falls
}

// NewSource lists the input. It reads nothing from a pipe before Next needs it, unless the splits
// of `gostream run` depend on all of it. Standard input that is a regular file is split where it lies, with no copy.
func NewSource(ctx context.Context, fs fsys.FS, c Config, streams Streams) (*Source, error) {
	s := &Source{fs: fs, config: c, streams: streams, arrivals: make(chan Split), spools: map[*held]bool{}, freed: make(chan struct{}, 1)}
	reading, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	plan := s.planKeyed
	if c.Cat != nil {
		plan = s.planCat
	}
	deliverRest, err := plan(ctx)
	if err != nil {
		s.Close()
		return nil, err
	}
	s.order = len(s.listed)
	s.start = sync.OnceFunc(func() {
		go func() {
			defer close(s.arrivals)
			s.err = cmp.Or(deliverRest(reading), io.EOF)
		}()
	})
	return s, nil
}

func stdinPath() fsys.Path { return fsys.Local("/dev/stdin") }

// planKeyed lists the splits of the streaming flags, and returns what delivers those of the pipes.
func (s *Source) planKeyed(ctx context.Context) (deliverRest func(context.Context) error, err error) {
	listed, err := list(ctx, s.fs, s.config)
	if err != nil {
		return nil, err
	}
	files, pipes, namedPipes := listedFiles(listed.files), listed.pipes, len(listed.pipes)
	if s.config.Stdin {
		if f, ok := inPlace(s.streams.Stdin, stdinPath(), s.config.StdinBlockSize); ok {
			files = append(files, f)
		} else {
			pipes = append(pipes, stdinPath())
		}
	}
	for _, path := range pipes {
		s.later = append(s.later, path.String())
	}
	s.listed, err = cutFiles(ctx, s.fs, s.config, files, 0)
	addWarnings(s.listed, listed.warnings())
	return func(ctx context.Context) error {
		for i, path := range pipes {
			if err := s.readPipe(ctx, path, i >= namedPipes); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// planCat is planKeyed for `gostream run`.
func (s *Source) planCat(ctx context.Context) (deliverRest func(context.Context) error, err error) {
	p := &catPlanner{Cat: s.config.Cat, fs: s.fs, maxRecord: s.config.maxRecord(), source: s, overlap: fsys.NewOverlap()}
	steps, err := p.plan(ctx)
	if err != nil {
		return nil, err
	}
	s.listed, steps = p.leadingSplits(steps)
	for _, step := range steps {
		if step.stream != nil {
			s.later = append(s.later, step.stream.name)
		}
	}
	return func(ctx context.Context) error { return p.deliverSteps(ctx, steps) }, nil
}

// openPipe starts to read standard input or a pipe. Stopping the pump closes the latter.
func (s *Source) openPipe(ctx context.Context, path fsys.Path, isStdin bool) (*pump, error) {
	if isStdin {
		return startPump(ctx, s.streams.Stdin), nil
	}
	r, err := s.fs.Open(ctx, path, 0)
	if err != nil {
		return nil, err
	}
	p := startPump(ctx, r)
	context.AfterFunc(p.ctx, func() { r.Close() }) // which also ends a read that waits
	return p, nil
}

// inPlace takes the rest of r as a file, if it is one with a size, and leaves r at its end as reading would.
func inPlace(r io.Reader, path fsys.Path, blockSize int64) (file, bool) {
	f, ok := r.(*os.File)
	if !ok {
		return file{}, false
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return file{}, false
	}
	offset, err := f.Seek(0, io.SeekCurrent)
	if err != nil || offset >= info.Size() {
		return file{}, false
	}
	if _, err := f.Seek(info.Size(), io.SeekStart); err != nil {
		return file{}, false
	}
	return file{
		Info: fsys.Info{Path: path, Size: info.Size() - offset, ModTime: info.ModTime(), BlockSize: blockSize},
		held: &held{file: f, shift: offset, borrowed: true},
	}, true
}

// Listed returns the splits that are known from the start, in the order that Next gives them.
func (s *Source) Listed() []Split { return s.listed }

// TakeListed is Listed for a caller that keeps those splits itself. The Source forgets them, and Next gives only the rest.
func (s *Source) TakeListed() []Split {
	listed := s.listed
	s.listed = nil
	return listed
}

// Streaming reports whether more splits may follow the listed ones.
func (s *Source) Streaming() bool { return len(s.later) > 0 }

// Later names the pipes and files whose splits follow the listed ones.
func (s *Source) Later() []string { return s.later }

// Next returns the following split, or io.EOF. It may wait for input, and for Done.
// Only one goroutine may call it.
func (s *Source) Next(ctx context.Context) (Split, error) {
	if s.given < len(s.listed) {
		s.given++
		return s.listed[s.given-1], nil
	}
	if !s.Streaming() {
		return Split{}, io.EOF
	}
	s.start()
	select {
	case split, ok := <-s.arrivals:
		if !ok {
			return Split{}, s.err
		}
		return split, nil
	case <-ctx.Done():
		return Split{}, context.Cause(ctx)
	}
}

func (s *Source) deliver(ctx context.Context, split Split) error {
	select {
	case s.arrivals <- split:
		s.order++
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// offer delivers all the splits of a spool, which is freed when they are Done.
func (s *Source) offer(ctx context.Context, spool *held, splits []Split) error {
	s.mu.Lock()
	for _, split := range splits {
		spool.pending += len(split.Pieces)
	}
	s.pending += spool.pending
	s.mu.Unlock()
	for _, split := range splits {
		if err := s.deliver(ctx, split); err != nil {
			return err
		}
	}
	return nil
}

// awaitRoom returns once fewer than limit offered pieces are not yet Done.
func (s *Source) awaitRoom(ctx context.Context, limit int) error {
	for {
		s.mu.Lock()
		hasRoom := s.pending < limit
		s.mu.Unlock()
		if hasRoom {
			return nil
		}
		select {
		case <-s.freed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Done says that no attempt will read the split again.
func (s *Source) Done(split Split) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range split.Pieces {
		if !s.spools[p.held] || p.held.pending == 0 {
			continue
		}
		s.pending--
		if p.held.pending--; p.held.pending == 0 {
			delete(s.spools, p.held)
			p.held.release()
		}
	}
	select {
	case s.freed <- struct{}{}:
	default:
	}
}

// Close frees the spools and stops reading. A read of standard input cannot be interrupted,
// so Close does not wait for one that is under way.
func (s *Source) Close() {
	s.stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	for h := range s.spools {
		h.release()
	}
	s.spools = nil
}

// newSpool returns an empty spool for a stream's bytes from offset on. Close frees it, if Done has not.
func (s *Source) newSpool(offset int64) *held {
	spool := &held{dir: s.streams.Dir, shift: -offset}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spools == nil {
		spool.release()
	} else {
		s.spools[spool] = true
	}
	return spool
}
