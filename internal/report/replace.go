package report

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gostream/gostream/internal/fsys/glob"
	"github.com/gostream/gostream/internal/fsys/local"
	"github.com/gostream/gostream/internal/plan"
)

// reportStart matches the first bytes of the JSON, and of the page, as every release has written them.
const reportStart = `^\{\n  "version": \d+,\n  "id": "job_\d+_\d+",\n  "name": |(?s)^<!doctype html>\n.*Content-Security-Policy.*\n<title>job_\d+_\d+ [a-z]+</title>\n`

// checkReplaceable refuses a file that holds anything but an earlier report.
func checkReplaceable(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("-report: %w", err)
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 1<<10)) // what cannot be read does not match
	if !regexp.MustCompile(reportStart).Match(start) {
		return fmt.Errorf("-report %s: the file exists and is not a job's report; remove it, or choose another name", path)
	}
	return nil
}

// checkNotInput refuses a file that the job named as its input, by itself or by its folder, even if that is a report.
func checkNotInput(path string, planned *plan.Job) error {
	file, err := os.Stat(path)
	if err != nil || planned == nil {
		return nil
	}
	folder, _ := os.Stat(filepath.Dir(path))
	for _, pattern := range planned.Input.Paths {
		if !pattern.IsLocal() {
			continue
		}
		matches, _ := glob.Expand(context.Background(), local.FS{}, pattern) // the job has reported a glob that fails
		for _, match := range matches {
			if input, err := os.Stat(match.Path.Path); err == nil && (os.SameFile(input, file) || os.SameFile(input, folder)) {
				return fmt.Errorf("-report %s: it is not written, because the file is the job's input", path)
			}
		}
	}
	return nil
}
