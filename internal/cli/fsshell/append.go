package fsshell

import (
	"errors"
	"io"
	"slices"
)

// appendToFile looks at every source before it writes, so that a missing one adds nothing.
func (s *shell) appendToFile(args []string) error {
	args, to, err := s.splitDestination(args, false)
	switch {
	case err != nil:
		return err
	case to.IsDir:
		return to.fault(isDirectory)
	}
	fill, err := s.joined(args)
	if err != nil {
		return err
	}
	if !to.exists {
		if err := s.makeParent(to.item); err != nil {
			return err
		}
		return s.write(to.item, fill)
	}
	w, err := s.files.Append(s.ctx, to.Path)
	if errors.Is(err, errors.ErrUnsupported) {
		return to.fault("Append is not supported on this file system")
	}
	if err != nil {
		return err
	}
	return errors.Join(fill(w), w.Close())
}

// joined returns a function that writes the local files in names, or for "-" standard input.
func (s *shell) joined(names []string) (func(io.Writer) error, error) {
	if slices.Contains(names, "-") {
		if len(names) > 1 {
			return nil, errors.New("stdin (-) must be the sole input argument when present")
		}
		return func(w io.Writer) error { return s.pour(w, s.stdin) }, nil
	}
	var sources []item
	for _, name := range names {
		source, err := s.literal(s.files.OnLocalDisk(), name)
		switch {
		case err != nil:
			return nil, err
		case !source.exists:
			return nil, source.fault(notFound)
		case source.IsDir:
			return nil, source.fault(isDirectory)
		}
		sources = append(sources, source)
	}
	return func(w io.Writer) error {
		for _, source := range sources {
			err := s.read(source, 0, func(r io.Reader) error {
				if source.Mode.IsRegular() && source.Size > 0 { // it may be the destination, and would then never end
					r = io.LimitReader(r, source.Size)
				}
				return s.pour(w, r)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}, nil
}
