package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

func encoderFor(path string) (func(*Report, io.Writer) error, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".html", ".htm":
		return (*Report).writePage, nil
	case ".json":
		return (*Report).writeJSON, nil
	}
	return nil, fmt.Errorf("-report %s: the name must end in .html or .json", path)
}

// Check tells before a job starts whether its report could be written to path.
func Check(path string) error {
	if _, err := encoderFor(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("-report %s: it is a folder", path)
	}
	if err := unix.Access(filepath.Dir(path)+"/", unix.W_OK); err != nil {
		return fmt.Errorf("-report %s: cannot write in %s: %w", path, filepath.Dir(path), err)
	}
	return checkReplaceable(path)
}

// Write saves the report of a job that has ended, in the form that path's suffix names.
// It replaces only an earlier report. The plan may be nil.
func Write(path string, planned *plan.Job, s job.Status, warnings []string) error {
	encode, err := encoderFor(path)
	if err != nil {
		return err
	}
	if err := cmp.Or(checkReplaceable(path), checkNotInput(path, planned)); err != nil {
		return err
	}
	var data bytes.Buffer
	if err = encode(build(planned, s, warnings), &data); err == nil {
		err = os.WriteFile(path, data.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("-report: %w", err)
	}
	return nil
}

func (r *Report) writeJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
