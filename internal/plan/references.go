package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/plan/jobflags"
)

// Hadoop expands ${name} each time that a property is read, so a task's variables may refer to what
// nobody knew on the command line. Here that takes three steps:
//
//	when the settings are read   other properties, Hadoop's defaults    ${fs.defaultFS}
//	when the job is planned      the job's facts                        ${mapreduce.job.reduces}
//	when an attempt starts       the attempt's facts                    ${mapreduce.task.partition}
//
// Expansion stops at the first name that has no value, so each step leaves the rest to the next.

func hasReference(text string) bool { return strings.Contains(text, "${") }

// jobFacts returns the properties whose values planning decides, whatever the user has set.
func (b *builder) jobFacts() map[string]string {
	planned := b.job
	facts := map[string]string{
		"mapreduce.framework.name": planned.Engine.String(),
		"mapreduce.job.name":       planned.Name,
		"mapreduce.job.user.name":  planned.User,
		"mapreduce.job.reduces":    strconv.Itoa(planned.Reduces),
	}
	if dir, err := planned.Files.Qualify("."); err == nil {
		facts["mapreduce.job.working.dir"] = dir.String()
	}
	if len(b.inputNames) > 0 {
		facts[jobflags.InputProperty] = strings.Join(b.inputNames, ",")
	}
	if !planned.Commit.Stdout {
		facts[jobflags.OutputProperty] = planned.Commit.Output.String()
	}
	return facts
}

// expandJobFacts expands the properties again, now that the job's facts are known.
func (b *builder) expandJobFacts() {
	facts := b.jobFacts()
	var withFacts *genericopts.Configuration
	for name := range b.values {
		_, isFact := facts[name]
		if raw, _ := b.conf.Raw(name); isFact || !hasReference(raw) {
			continue
		}
		if withFacts == nil {
			withFacts = b.conf.Clone()
			setAll(withFacts, facts)
		}
		b.expand(withFacts, name)
	}
}

// keepReferences keeps the properties for the attempts, if a variable of theirs is not yet fully expanded.
func (b *builder) keepReferences() {
	planned := b.job
	if slices.ContainsFunc(slices.Concat(planned.Env, planned.CmdEnv, planned.Map.Env, planned.Reduce.Env), hasReference) {
		planned.References = b.exportedProperties()
	}
}

// ExpandForAttempt expands ${name} in an attempt's variables, in place, given the facts of that attempt by property.
func (j *Job) ExpandForAttempt(variables []string, facts map[string]string) error {
	if j.References == nil {
		return nil
	}
	conf := genericopts.New()
	setAll(conf, j.References)
	setAll(conf, facts)
	for i, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); hasReference(value) {
			property := "the variable " + name // No reference can name it, as it has spaces.
			conf.Set(property, value)
			expanded, err := conf.Get(property, "")
			if err != nil {
				return err
			}
			variables[i] = name + "=" + expanded
		}
	}
	return nil
}

func setAll(conf *genericopts.Configuration, properties map[string]string) {
	for name, value := range properties {
		conf.Set(name, value)
	}
}
