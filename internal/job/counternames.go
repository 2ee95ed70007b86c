package job

import "strings"

// Find returns a counter's value, or 0 if there is no such counter. It takes the names that the log shows,
// and for built-in counters also Java's, such as org.apache.hadoop.mapreduce.TaskCounter and MAP_INPUT_RECORDS.
func (s Counters) Find(group, name string) int64 {
	if n, ok := s[group][name]; ok {
		return n
	}
	if shown, ok := shownNames()[group[strings.LastIndexByte(group, '.')+1:]]; ok {
		group = shown
	}
	if shown, ok := shownNames()[name]; ok {
		name = shown
	}
	for _, builtIn := range []string{FrameworkGroup, JobGroup, FileInputGroup, FileOutputGroup} {
		if strings.TrimSpace(builtIn) != strings.TrimSpace(group) {
			continue
		}
		for shown, n := range s[builtIn] {
			if strings.EqualFold(shown, strings.ReplaceAll(name, "_", " ")) {
				return n
			}
		}
	}
	return 0
}

// shownNames holds Java's names of groups, and of the counters whose shown name has other words.
func shownNames() map[string]string {
	return map[string]string{
		"TaskCounter":             FrameworkGroup,
		"Task$Counter":            FrameworkGroup,
		"JobCounter":              JobGroup,
		"FileInputFormatCounter":  FileInputGroup,
		"FileOutputFormatCounter": FileOutputGroup,
		"TOTAL_LAUNCHED_MAPS":     "Launched map tasks",
		"TOTAL_LAUNCHED_REDUCES":  "Launched reduce tasks",
		"NUM_FAILED_MAPS":         "Failed map tasks",
		"NUM_FAILED_REDUCES":      "Failed reduce tasks",
		"NUM_KILLED_MAPS":         "Killed map tasks",
		"NUM_KILLED_REDUCES":      "Killed reduce tasks",
	}
}
