package task

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gostream/gostream/internal/plan"
)

// A command talks to the job through lines on its standard error:
//
//	reporter:counter:GROUP,NAME,AMOUNT   adds to a counter
//	reporter:status:TEXT                 says what it is doing
//
// Secrets are masked only after such a line is parsed. A password such as "report" or "100000" would else spoil it.

// maxStatusBytes is where a status is cut.
const maxStatusBytes = 512

func redact(planned *plan.Job, text []byte) []byte {
	if len(planned.Secrets) == 0 {
		return text
	}
	return []byte(planned.Redact(string(text)))
}

// report obeys a reporter line, given without its prefix. Its error is that of too many counters.
func (m *Monitor) report(line []byte, planned *plan.Job) error {
	if status, ok := bytes.CutPrefix(line, []byte("status:")); ok {
		status = bytes.TrimSpace(redact(planned, status))
		m.mu.Lock()
		defer m.mu.Unlock()
		m.status = string(status[:min(len(status), maxStatusBytes)])
		return nil
	}
	key, amount, ok := parseCounter(line)
	if !ok {
		m.warn(fmt.Sprintf("ignored a reporter line that is neither counter:GROUP,NAME,INTEGER nor status:TEXT: %.100q", redact(planned, line)))
		return nil
	}
	if m.addToKnownCounter(key, amount) {
		return nil
	}
	group, name, _ := strings.Cut(string(key), ",")
	group = m.shorten(planned.Redact(group), planned.MaxCounterGroup, "group")
	name = m.shorten(planned.Redact(name), planned.MaxCounterName, "counter")
	return m.addToCounter(group+","+name, amount, planned.MaxCounters)
}

// addToKnownCounter is the way of most lines, and allocates nothing.
func (m *Monitor) addToKnownCounter(key []byte, amount int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	count := m.counts[string(key)]
	if count != nil {
		*count += amount
	}
	return count != nil
}

func (m *Monitor) addToCounter(key string, amount int64, maxCounters int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.counts[key] == nil {
		if len(m.counts) >= maxCounters {
			return fmt.Errorf("the task made more than %d counters, the last %.100q; if that is intended, raise mapreduce.job.counters.max", maxCounters, key)
		}
		if m.counts == nil {
			m.counts = map[string]*int64{}
		}
		m.counts[key] = new(int64)
	}
	*m.counts[key] += amount
	return nil
}

// shorten cuts a name that has more than limit characters as Hadoop does, to one fewer than the limit.
func (m *Monitor) shorten(name string, limit int, kind string) string {
	if limit == 0 || utf8.RuneCountInString(name) <= limit {
		return name
	}
	m.warn(fmt.Sprintf("%s names of more than %d characters are cut, as on Hadoop, so some counters may be added together; mapreduce.job.counters.%[1]s.name.max sets the limit", kind, limit))
	return fmt.Sprintf("%.*s", limit-1, name)
}

// parseCounter reads counter:GROUP,NAME,AMOUNT, and returns GROUP,NAME as the key.
// As in Java's split, empty fields at the end do not count.
func parseCounter(line []byte) (key []byte, amount int64, ok bool) {
	fields, ok := bytes.CutPrefix(line, []byte("counter:"))
	fields = bytes.TrimRight(bytes.TrimSpace(fields), ",")
	if !ok || bytes.Count(fields, []byte{','}) != 2 {
		return nil, 0, false
	}
	last := bytes.LastIndexByte(fields, ',')
	amount, err := strconv.ParseInt(string(fields[last+1:]), 10, 64)
	return fields[:last], amount, err == nil
}
