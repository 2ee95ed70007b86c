package stream

import (
	"context"
	"slices"
	"strings"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/fsys/glob"
	"github.com/gostream/gostream/internal/fsys/mount"
	"github.com/gostream/gostream/internal/plan"
)

// escapeExisting returns a Job's Input as -input takes it. There a comma separates paths,
// so an entry that has one and is the name of a file or folder is escaped.
// Planning reports any trouble with the file system, so none is reported here.
func escapeExisting(ctx context.Context, conf *genericopts.Configuration, input []string) []string {
	hasComma := func(entry string) bool { return strings.Contains(entry, ",") }
	if !slices.ContainsFunc(input, hasComma) {
		return input
	}
	config, err := plan.FileSystems(conf)
	if err != nil {
		return input
	}
	files := mount.New(config)
	defer files.Close()
	input = slices.Clone(input)
	for i, entry := range input {
		path, err := config.Qualify(entry)
		if err != nil || !hasComma(entry) {
			continue
		}
		if exists, _ := fsys.Exists(ctx, files, path); exists {
			path.Path = glob.Escape(path.Path)
			input[i] = path.String()
		}
	}
	return input
}
