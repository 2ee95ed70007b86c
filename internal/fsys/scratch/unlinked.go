package scratch

import (
	"errors"
	"os"
)

// CreateUnlinked makes a private temporary file in dir and removes its name at once, so that its space
// comes back however the process ends. The name, which starts with prefix, still shows in errors.
func CreateUnlinked(dir, prefix string) (*os.File, error) {
	f, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
