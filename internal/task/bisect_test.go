package task

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// modelMapper fails at its first bad record, having read ahead by so many. Each record has ten bytes.
type modelMapper struct {
	bad          []int64 // in order
	readsAhead   int64
	work, starts int64
}

func (m *modelMapper) try(records span) (read span, fails bool, err error) {
	read = records
	next, _ := slices.BinarySearch(m.bad, records.from)
	if fails = next < len(m.bad) && m.bad[next] < records.to; fails {
		read.to = min(m.bad[next]+1+m.readsAhead, records.to)
	}
	m.work += read.length()
	m.starts++
	return read, fails, nil
}

func (m *modelMapper) lastBytes(records span, n int64) (span, error) {
	return span{max(records.to-(n+9)/10, records.from), records.to}, nil
}

func TestTheSearchForOneRecordCostsAtMostOneRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		all := span{0, 1 + random.Int64N(1<<random.IntN(21))}
		for name, find := range map[string]func(trials, span) (int64, error){"findAny": findAny, "findFirst": findFirst} {
			m := &modelMapper{bad: []int64{random.Int64N(all.to)}, readsAhead: random.Int64N(1 << random.IntN(23))}
			suspects, _, _ := m.try(all)
			m.work = 0
			if got, err := find(m, suspects); err != nil || got != m.bad[0] || m.work > all.length() || m.starts > 30 {
				t.Fatalf("%s in %v with %+v gave %d, %v", name, all, m, got, err)
			}
		}
	}
}

func TestManyRecordsAreFoundInOrderWithLinearWork(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		all := span{0, 1 + random.Int64N(1<<random.IntN(21))}
		m := &modelMapper{readsAhead: random.Int64N(1 << random.IntN(23))}
		for range random.IntN(200) {
			m.bad = append(m.bad, random.Int64N(1+random.Int64N(all.to)))
		}
		slices.Sort(m.bad)
		m.bad = slices.Compact(m.bad)
		var found []int64
		err := findEach(m, all, func(index int64) error {
			found = append(found, index)
			return nil
		})
		if err != nil || !slices.Equal(found, m.bad) || m.work > 8*all.length() {
			t.Fatalf("in %v with %+v, found %v, %v", all, m, found, err)
		}
	}
}

func TestARecordThatPassesAloneIsNotBlamed(t *testing.T) {
	for _, suspects := range []span{{0, 0}, {0, 1}, {5, 100_000}} {
		if index, err := findAny(&modelMapper{}, suspects); err != errNoSingleRecord {
			t.Errorf("in %v, got %d, %v", suspects, index, err)
		}
	}
}
