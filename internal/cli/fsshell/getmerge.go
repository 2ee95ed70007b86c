package fsshell

import "io"

func (s *shell) getmerge(args []string) error {
	args, to, err := s.splitDestination(args, true)
	if err != nil {
		return err
	}
	if to.IsDir {
		return to.fault(isDirectory)
	}
	var sources []item
	s.each(args, func(it item) (err error) {
		found := []item{it}
		if it.IsDir {
			found, err = s.children(it)
		}
		sources = append(sources, found...)
		return err
	})
	if s.failed {
		return nil
	}
	fill := func(w io.Writer) error {
		for _, source := range sources {
			if source.IsDir || source.Size == 0 && s.has("skip-empty-file") {
				continue
			}
			err := s.send(w, source)
			if err == nil && s.has("nl") {
				_, err = io.WriteString(w, "\n")
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if err := s.makeParent(to.item); err != nil {
		return err
	}
	return s.write(to.item, fill)
}
