package schedule

import (
	"slices"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/format/protocol"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

func TestOnlyManySmallTextFilesDrawAdvice(t *testing.T) {
	command := plan.Step{Stages: [][]string{{"cat"}}, In: protocol.Config{IgnoreKey: true}}
	for name, test := range map[string]struct {
		format input.Format
		mapper plan.Step
		splits int
		piece  input.Piece
		want   bool
	}{
		"many small files":    {input.Text, command, 1000, input.Piece{Length: 700}, true},
		"few files":           {input.Text, command, 999, input.Piece{Length: 700}, false},
		"large files":         {input.Text, command, 1000, input.Piece{Length: 1 << 20}, false},
		"small splits":        {input.Text, command, 1000, input.Piece{Start: 700, Length: 700}, false},
		"a line for each map": {input.NLine, command, 1000, input.Piece{Length: 700}, false},
		"a built-in mapper":   {input.Text, plan.Step{}, 1000, input.Piece{Length: 700}, false},
	} {
		var log job.Log
		NewCoordinator(job.Status{}, Config{Log: &log, Job: &plan.Job{Input: input.Config{Format: test.format}, Mapper: test.mapper},
			Splits: slices.Repeat([]input.Split{{Pieces: []input.Piece{test.piece}}}, test.splits)})
		events, _ := log.Kept()
		warned := len(events) == 1 && events[0].Kind == job.Warning && strings.Contains(events[0].Text, "1000 files of 700 bytes")
		if warned != test.want {
			t.Errorf("%s: the events are %v", name, events)
		}
	}
}
