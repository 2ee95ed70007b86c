package fsshell

import (
	"io"
	"strconv"
	"time"
)

const (
	headLength = 1024 // also of a tail
	pourStep   = 4 << 20
)

// pour copies r to w, and stops soon after an interruption.
func (s *shell) pour(w io.Writer, r io.Reader) error {
	for s.ctx.Err() == nil {
		if _, err := io.CopyN(w, r, pourStep); err == io.EOF {
			return s.ctx.Err() // an interrupt also ends the program that feeds a pipe
		} else if err != nil {
			return err
		}
	}
	return s.ctx.Err()
}

// read hands use the content of a file from offset on.
func (s *shell) read(file item, offset int64, use func(io.Reader) error) error {
	if file.IsDir {
		return file.fault(isDirectory)
	}
	r, err := s.files.Open(s.ctx, file.Path, offset)
	if err != nil {
		return err
	}
	defer r.Close()
	return use(r)
}

func (s *shell) send(w io.Writer, file item) error {
	return s.read(file, 0, func(r io.Reader) error { return s.pour(w, r) })
}

// output is standard output without ReadFrom, in which a bufio.Writer takes a read error for its own.
func (s *shell) output() io.Writer { return struct{ io.Writer }{s.stdout} }

func (s *shell) cat(args []string) error {
	return s.each(args, func(file item) error { return s.send(s.output(), file) })
}

func (s *shell) head(args []string) error {
	return s.each(args, func(file item) error {
		return s.read(file, 0, func(r io.Reader) error { return s.pour(s.output(), io.LimitReader(r, headLength)) })
	})
}

func (s *shell) tail(args []string) error {
	pause := 5 * time.Second
	if s.has("s") {
		milliseconds, err := strconv.ParseUint(s.options["s"], 10, 31)
		if err != nil {
			return usageError("-s takes a number of milliseconds")
		}
		pause = time.Duration(milliseconds) * time.Millisecond
	}
	return s.each(args, func(file item) error {
		offset := max(0, file.Size-headLength)
		for {
			err := s.read(file, offset, func(r io.Reader) error {
				n, err := io.Copy(s.output(), r)
				offset += n
				return err
			})
			if err != nil || !s.has("f") || s.stdout.Flush() != nil {
				return err
			}
			select {
			case <-s.ctx.Done():
				return nil
			case <-time.After(pause):
			}
		}
	})
}
