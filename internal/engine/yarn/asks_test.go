package yarn

import (
	"maps"
	"slices"
	"testing"

	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
)

func threeHosts() []node {
	return []node{{"a:1", "a", "/r1"}, {"b:1", "b", "/r1"}, {"c:1", "c", "/r2"}, {"c:2", "c", "/r2"}}
}

func wantMapRows(t *testing.T, a *asks, want map[string]int) {
	t.Helper()
	got := map[string]int{}
	for r, count := range a.changedRows() {
		if r.kind == job.Map {
			got[r.place] = count
		}
	}
	if !maps.Equal(got, want) {
		t.Fatalf("sent %v, want %v", got, want)
	}
}

func TestAsksFollowTheDemand(t *testing.T) {
	a := &asks{nodes: threeHosts(), demand: schedule.Demand{Slots: 3, Hosts: [][]string{{"a", "b"}, {"c", "storage-only"}}}}
	wantMapRows(t, a, map[string]int{"*": 3, "a": 1, "b": 1, "c": 1, "/r1": 1, "/r2": 1})
	wantMapRows(t, a, nil) // A count sent again would undo what the scheduler has granted since.

	if !a.claim(priorityOf(job.Map), "b") {
		t.Fatal("a wanted container was refused")
	}
	wantMapRows(t, a, map[string]int{"*": 2, "a": 0, "b": 0, "c": 1, "/r1": 0, "/r2": 1})

	a.forget()
	wantMapRows(t, a, map[string]int{"*": 2, "c": 1, "/r2": 1})

	a.demand = schedule.Demand{Kind: job.Reduce, Slots: 1}
	wantMapRows(t, a, map[string]int{"*": 0, "c": 0, "/r2": 0})
	if a.claim(priorityOf(job.Map), "a") {
		t.Fatal("a late container for maps was taken for a reducer")
	}
	if !a.claim(priorityOf(job.Reduce), "a") || a.claim(priorityOf(job.Reduce), "a") {
		t.Fatal("exactly one container was wanted")
	}
}

func TestBlacklistLeavesSomewhereToRun(t *testing.T) {
	a := &asks{nodes: threeHosts()}
	for _, step := range []struct{ avoid, added, removed []string }{
		{avoid: []string{"a:1", "c:1"}, added: []string{"a"}},
		{avoid: []string{"a:1", "c:1", "c:2"}, added: []string{"c"}},
		{avoid: []string{"a:1", "b:1", "c:1", "c:2"}, removed: []string{"a", "c"}},
	} {
		a.demand.Avoid = step.avoid
		changes := hadooprpc.Parse(a.changedBlacklist())
		names := func(list []hadooprpc.Fields) (names []string) {
			for _, name := range list {
				names = append(names, string(name.Raw()))
			}
			return names
		}
		if added, removed := names(changes.Messages(1)), names(changes.Messages(2)); !slices.Equal(added, step.added) || !slices.Equal(removed, step.removed) {
			t.Errorf("avoiding %v added %v and removed %v", step.avoid, added, removed)
		}
	}
}

func TestABlacklistedHostIsNotAskedFor(t *testing.T) {
	a := &asks{nodes: threeHosts(), demand: schedule.Demand{Slots: 1, Hosts: [][]string{{"a"}}, Avoid: []string{"a:1"}}}
	wantMapRows(t, a, map[string]int{"*": 1})
}
