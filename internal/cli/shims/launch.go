package shims

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Launch is a command line in gostream's own terms.
type Launch struct {
	Words   []string // the first is a command's name
	Hadoop  bool     // it came through a launcher or `jar`, so a program may be reading the log
	ConfDir string   // from the launcher's --config
}

// Translate reads a whole command line, the program's name first.
func Translate(argv []string) (Launch, error) {
	launch := Launch{Hadoop: slices.Contains(launchers(), filepath.Base(argv[0]))}
	words := argv[1:]
	for launch.Hadoop && len(words) >= 2 && (words[0] == "--config" || words[0] == "--loglevel") {
		if words[0] == "--config" {
			launch.ConfDir = words[1]
		}
		words = words[2:]
	}
	switch {
	case len(words) == 1 && (words[0] == "-version" || words[0] == "--version"):
		launch.Words = []string{"version"}
	case len(words) == 0 || strings.HasPrefix(words[0], "-"):
		launch.Words = streamingTool(words)
	case words[0] == "streaming":
		launch.Words = streamingTool(words[1:])
	case words[0] == "jar":
		if len(words) < 2 || strings.HasPrefix(words[1], "-") {
			return launch, errors.New("usage: jar hadoop-streaming.jar [options]")
		}
		if !strings.Contains(strings.ToLower(filepath.Base(words[1])), "streaming") {
			return launch, fmt.Errorf("cannot run %s: gostream has no JVM, and stands in only for the streaming jar (hadoop-streaming*.jar)", words[1])
		}
		launch.Hadoop, launch.Words = true, streamingTool(words[2:])
	default:
		launch.Words = words
	}
	return launch, nil
}

// streamingTool picks among the streaming jar's three tools, as its main class does.
func streamingTool(words []string) []string {
	if len(words) > 0 {
		if tool := strings.ToLower(words[0]); tool == "dumptb" || tool == "loadtb" || tool == "streamjob" {
			return append([]string{tool}, words[1:]...)
		}
	}
	return append([]string{"streaming"}, words...)
}
