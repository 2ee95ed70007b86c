package console

import "strings"

// InRunTerms respells a message that both command lines share, where it names a setting that `gostream run` has an option for.
func InRunTerms(message string) string {
	return strings.NewReplacer(
		"mapreduce.local.map.tasks.maximum and mapreduce.local.reduce.tasks.maximum", "-j",
		"gostream.memory.mb", "-S",
		"gostream.skip.bad.records", "--skip-bad",
		"mapreduce.cluster.local.dir", "-T",
		" -output ", " -o ",
		" -overwrite", " --overwrite",
		" -files ", " --files ",
		" -report ", " --report ",
		" -replay ", " --replay ",
	).Replace(" " + message)[1:]
}

func (j Job) inOwnTerms(message string) string {
	if j.IsRun {
		return InRunTerms(message)
	}
	return message
}
