package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/testkit/conformance"
)

// TestMain lets the test binary be the command when it is started under any other name,
// so that the race detector and coverage reach into every case.
func TestMain(m *testing.M) {
	if !strings.HasSuffix(os.Args[0], ".test") {
		main()
	}
	m.Run()
}

// newSuite returns the conformance suite, with the command on PATH as gostream.
func newSuite(t *testing.T) conformance.Suite {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	program := filepath.Join(bin, "gostream")
	if err := os.Symlink(self, program); err != nil {
		t.Fatal(err)
	}
	return conformance.Suite{Root: "../../testdata/conformance", Program: program, Env: []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"),
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}}
}

func TestConformance(t *testing.T) {
	suite := newSuite(t)
	for _, name := range suite.Cases(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			suite.Run(t, name)
		})
	}
}
