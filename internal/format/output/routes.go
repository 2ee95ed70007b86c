package output

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gostream/gostream/internal/format/writable"
)

// maxKeyPath is far more than a file system takes, and bounds what a key can hold on to.
const maxKeyPath = 4096

// keyWriter writes each value below the folder that its key names.
type keyWriter struct {
	fanOut
	name    string
	folders map[string]*target // by key, and by cleaned key
	scratch []byte
}

func (w *keyWriter) Write(key, value writable.Value) error {
	text := key.TextIn(&w.scratch)
	t := w.folders[string(text)]
	if t == nil {
		if fault := faultInFolder(string(text)); fault != "" {
			return fmt.Errorf("the key %s cannot name a folder in the output: %s", key.Quote(), fault)
		}
		t = w.targetFor(string(text))
	}
	w.scratch = w.scratch[:0]
	if value.Type != writable.Null {
		w.scratch = value.AppendText(w.scratch)
	}
	w.scratch = append(w.scratch, '\n')
	return w.add(t, w.scratch)
}

// targetFor gives "a/b", "a//b" and "a/b/" one file.
func (w *keyWriter) targetFor(key string) *target {
	if w.folders == nil {
		w.folders = map[string]*target{}
	}
	folder := path.Clean(key)
	if w.folders[folder] == nil {
		w.folders[folder] = w.newTarget(path.Join(folder, w.name))
	}
	w.folders[key] = w.folders[folder]
	return w.folders[key]
}

func faultInFolder(key string) string {
	switch {
	case key == "":
		return "it is empty"
	case len(key) > maxKeyPath:
		return fmt.Sprintf("it is longer than %d bytes", maxKeyPath)
	case strings.Contains(key, "\x00"):
		return "it holds a zero byte"
	case path.IsAbs(key) || slices.Contains(strings.Split(key, "/"), ".."):
		return "it may not start with / or go through .."
	}
	return ""
}

// suffixWriter sends a record that ends in # and a capital letter to that
// letter's file. Any other record goes to the plain part file.
type suffixWriter struct {
	fanOut
	name    string
	files   ['Z' + 1]*target // by letter; 0 is the plain file
	scratch []byte
	line    []byte
}

func (w *suffixWriter) Write(key, value writable.Value) error {
	last := &value
	if len(value.Data) == 0 {
		last = &key
	}
	var letter byte
	text := last.TextIn(&w.scratch)
	if n := len(text); n >= 2 && text[n-2] == '#' && text[n-1] >= 'A' && text[n-1] <= 'Z' {
		*last, letter = writable.TextOf(text[:n-2]), text[n-1]
	}
	if w.files[letter] == nil {
		name := w.name
		if letter != 0 {
			name += "-" + string(letter)
		}
		w.files[letter] = w.newTarget(name)
	}
	w.line = w.config.appendLine(w.line[:0], key, value)
	return w.add(w.files[letter], w.line)
}
