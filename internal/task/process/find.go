package process

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Finder looks for programs and, as a shell does, remembers where on the PATH they were.
// The zero value is ready for use by several goroutines.
type Finder struct {
	found sync.Map // a full name for each search that did not depend on the working folder
}

type search struct{ program, path string }

// find returns the full name of a program: a path from dir, or a bare name on the PATH of env.
func (f *Finder) find(program, dir string, env []string) (string, error) {
	folders, key := []string{""}, search{program: program}
	if !strings.Contains(program, "/") {
		key.path = "/usr/bin:/bin"
		for _, variable := range env {
			if path, ok := strings.CutPrefix(variable, "PATH="); ok {
				key.path = path
			}
		}
		if name, ok := f.found.Load(key); ok && isExecutable(name.(string)) {
			return name.(string), nil
		}
		folders = filepath.SplitList(key.path)
	}
	anywhere := key.path != ""
	for _, folder := range folders {
		name := program
		if folder != "" {
			name = folder + "/" + program
		}
		if !filepath.IsAbs(name) {
			name, anywhere = dir+"/"+strings.TrimPrefix(name, "./"), false
		}
		if isExecutable(name) {
			if anywhere {
				f.found.Store(key, name)
			}
			return name, nil
		}
	}
	return "", errors.New("there is no such executable file in the task's folder or on its PATH")
}

func isExecutable(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}
