package yarn

import (
	"maps"
	"slices"

	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/schedule"
)

// The scheduler keeps a table of the containers that an application wants: a count for
// each priority and place, where a place is a host, a rack or anywhere. A preference
// for a host takes a row for all three. A count that we send replaces the old one, and
// the scheduler lowers counts itself as it grants containers.

const anywhere = "*"

// priorityOf returns MapReduce's priority for a kind of task. It tells which ask a container answers.
func priorityOf(kind job.TaskKind) int64 {
	if kind == job.Map {
		return 20
	}
	return 10
}

type row struct {
	kind  job.TaskKind
	place string
}

type node struct{ address, host, rack string }

// asks turns the demand for workers into changes to the scheduler's table and blacklist.
type asks struct {
	demand schedule.Demand
	nodes  []node // those running; needed only if the demand names hosts or nodes

	sent        map[row]int
	drifted     bool // the scheduler's counts may differ from sent
	blacklisted []string
}

func (a *asks) needsNodes() bool {
	return len(a.demand.Avoid) > 0 || slices.ContainsFunc(a.demand.Hosts, func(hosts []string) bool { return len(hosts) > 0 })
}

// claim counts a granted container against the demand, and reports whether it is still wanted.
func (a *asks) claim(priority int64, host string) bool {
	a.drifted = true
	d := &a.demand
	if d.Slots == 0 || priority != priorityOf(d.Kind) {
		return false
	}
	d.Slots--
	if i := slices.IndexFunc(d.Hosts, func(hosts []string) bool { return slices.Contains(hosts, host) }); i >= 0 {
		d.Hosts = slices.Concat(d.Hosts[:i], d.Hosts[i+1:])
	}
	d.Hosts = d.Hosts[:min(len(d.Hosts), d.Slots)]
	return true
}

// forget notes that the scheduler has lost its table and blacklist.
func (a *asks) forget() { a.sent, a.blacklisted = nil, nil }

// changedRows returns the counts to send, and takes them as sent.
func (a *asks) changedRows() map[row]int {
	wanted := a.wantedRows()
	changes := maps.Clone(wanted)
	for r, count := range a.sent {
		if _, kept := wanted[r]; !kept {
			changes[r] = 0
		} else if wanted[r] == count && !a.drifted {
			delete(changes, r)
		}
	}
	a.sent, a.drifted = wanted, false
	return changes
}

func (a *asks) wantedRows() map[row]int {
	rows, kind := map[row]int{}, a.demand.Kind
	if a.demand.Slots == 0 {
		return rows
	}
	rows[row{kind, anywhere}] = a.demand.Slots
	// Asking for a host that cannot be had would only make the scheduler wait for it.
	rackOf, shunned := map[string]string{}, a.shunnedHosts()
	for _, n := range a.nodes {
		if !slices.Contains(shunned, n.host) {
			rackOf[n.host] = n.rack
		}
	}
	for _, hosts := range a.demand.Hosts {
		places := map[string]bool{}
		for _, host := range hosts {
			if rack, ok := rackOf[host]; ok {
				places[host], places[rack] = true, true
			}
		}
		for place := range places {
			rows[row{kind, place}]++
		}
	}
	return rows
}

// shunnedHosts returns the hosts that have only nodes to avoid, as YARN blacklists
// whole hosts. It returns none if that would leave the job nowhere to run.
func (a *asks) shunnedHosts() []string {
	usable := map[string]bool{}
	for _, n := range a.nodes {
		usable[n.host] = usable[n.host] || !slices.Contains(a.demand.Avoid, n.address)
	}
	hosts := len(usable)
	maps.DeleteFunc(usable, func(_ string, ok bool) bool { return ok })
	if len(usable) == hosts {
		return nil
	}
	return slices.Sorted(maps.Keys(usable))
}

// changedBlacklist returns a ResourceBlacklistRequestProto, and takes it as sent.
func (a *asks) changedBlacklist() (changes hadooprpc.Message) {
	shunned := a.shunnedHosts()
	for _, host := range shunned {
		if !slices.Contains(a.blacklisted, host) {
			changes = changes.Text(blacklistAdd, host)
		}
	}
	for _, host := range a.blacklisted {
		if !slices.Contains(shunned, host) {
			changes = changes.Text(blacklistRemove, host)
		}
	}
	a.blacklisted = shunned
	return changes
}
