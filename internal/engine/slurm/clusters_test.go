package slurm

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/job"
)

// Slurm's --clusters needs an accounting database, so scripts stand in for its commands.
// Only "east" has the job, "west" is empty, and any other cluster does not answer.
func TestJobIsFoundAndKilledOnTheClusterThatTookIt(t *testing.T) {
	const id = "job_1_0001"
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for name, script := range map[string]string{
		"scancel": `[ "$*" = '--clusters=east --quiet 7' ] && : >"$PATH/cancelled"`,
		"squeue": `[ -e "$PATH/cancelled" ] && state=CANCELLED
case $1 in
--clusters=east) echo 'CLUSTER: east'; echo "gostream:` + id + `|7|${state:-RUNNING}|None|main|me|1|2|3|name";;
--clusters=west) echo 'CLUSTER: west';;
*) echo 'squeue: error: Unable to contact slurm controller' >&2; exit 1;;
esac`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}

	if _, err := (client{[]string{"west"}}).Report(t.Context(), id); !errors.Is(err, cluster.ErrUnknownJob) {
		t.Errorf("an empty cluster gave %v", err)
	}
	if _, err := (client{[]string{"west", "north"}}).Report(t.Context(), id); err == nil || !strings.Contains(err.Error(), "Unable to contact") {
		t.Errorf("with a cluster that does not answer, the job must not count as unknown: %v", err)
	}
	all := client{[]string{"west", "north", "east"}}
	if status, err := all.Report(t.Context(), id); err != nil || status.State != job.Running {
		t.Fatalf("got %v, %v", status.State, err)
	}
	if err := all.Kill(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	if status, err := all.Report(t.Context(), id); err != nil || status.State != job.Killed {
		t.Errorf("got %v, %v", status.State, err)
	}
}
