// Package clustertest gives tests the clusters that testcluster has started.
package clustertest

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// quotedQuote is a single quote within a shell word in single quotes.
const quotedQuote = `'\''`

// Env holds the variables that a cluster's clients need.
type Env map[string]string

// Variable names the environment variable that holds the path of a kind's env file.
func Variable(kind string) string {
	return "GOSTREAM_TEST_" + strings.ToUpper(strings.ReplaceAll(kind, "-", "_")) + "_ENV"
}

// WriteEnv writes env as a shell file, which appears whole.
func WriteEnv(path string, env Env) error {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(env)) {
		text = fmt.Appendf(text, "export %s='%s'\n", name, strings.ReplaceAll(env[name], "'", quotedQuote))
	}
	if err := os.WriteFile(path+".tmp", text, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}

// Load reads the env file of a kind. The test fails if that cluster is not up.
func Load(t testing.TB, kind string) Env {
	t.Helper()
	text, err := os.ReadFile(os.Getenv(Variable(kind)))
	if err != nil {
		t.Fatalf("$%s must name the env file of `make cluster KIND=%s`: %v", Variable(kind), kind, err)
	}
	env := Env{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "='")
		env[name] = strings.ReplaceAll(strings.TrimSuffix(value, "'\n"), quotedQuote, "'")
	}
	return env
}

// Environ returns this process's environment with env added.
func (env Env) Environ() []string {
	environ := os.Environ()
	for name, value := range env {
		environ = append(environ, name+"="+value)
	}
	return environ
}
