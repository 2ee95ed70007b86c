package plan

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/conf/props"
	"github.com/gostream/gostream/internal/conf/secret"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan/jobflags"
)

// Linux refuses a variable of 128 KiB, and macOS a megabyte of arguments and variables in all.
const (
	maxVariableBytes    = 127 << 10
	maxEnvironmentBytes = 512 << 10
)

const maxSecrets = 1000

// Variables returns NAME=value for a property under its current name and each old one, as tasks see it.
func Variables(property, value string) []string {
	variables := []string{variableName(property) + "=" + value}
	for _, old := range props.OldNames(property) {
		variables = append(variables, variableName(old)+"="+value)
	}
	return variables
}

func variableName(property string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, property)
}

// environment sets the commands' variables. It comes last, because they may refer to any fact of the job.
func (b *builder) environment() {
	planned := b.job
	b.expandJobFacts()
	planned.Env, planned.CmdEnv = b.propertyVariables(), b.commandEnvironment()
	planned.Map.Env, planned.Reduce.Env = b.phaseEnvironment(job.Map), b.phaseEnvironment(job.Reduce)
	b.keepReferences()
}

// propertyVariables exports the properties, leaving out the longest if they would keep a command from starting.
func (b *builder) propertyVariables() []string {
	values := b.exportedProperties()
	truncateAt := b.number("stream.jobconf.truncate.limit", -1, -1)
	for name, value := range values {
		values[name] = truncate(value, truncateAt)
	}
	names := slices.SortedFunc(maps.Keys(values), func(x, y string) int {
		return cmp.Or(cmp.Compare(len(values[x]), len(values[y])), cmp.Compare(x, y))
	})
	var env []string
	room := maxEnvironmentBytes
	for _, name := range names {
		variables := Variables(name, values[name])
		size := len(strings.Join(variables, "\x00")) + 8*len(variables) // Each also costs a pointer.
		switch {
		case len(variables[0]) < maxVariableBytes && size <= room && !strings.Contains(values[name], "\x00"):
			env, room = append(env, variables...), room-size
		case name != jobflags.InputProperty: // A long list of inputs is common, and tasks have their own in mapreduce_map_input_file.
			b.warn("%s is left out of the commands' environment, which cannot hold its value", name)
		}
	}
	return env
}

// truncate keeps the first limit characters of value; a negative limit keeps all.
func truncate(value string, limit int) string {
	if limit < 0 {
		return value
	}
	for offset := range value {
		if limit--; limit < 0 {
			return value[:offset]
		}
	}
	return value
}

// exportedProperties returns the properties that become variables: those that were set, the job's facts,
// and those of Hadoop's defaults that scripts read.
func (b *builder) exportedProperties() map[string]string {
	planned := b.job
	values := map[string]string{
		"fs.defaultFS":            "file:///",
		"mapreduce.job.queuename": "default",
		"mapreduce.task.timeout":  strconv.FormatInt(planned.Timeout.Milliseconds(), 10),
	}
	for name, value := range b.values {
		// Access keys for file systems are for gostream alone, and a script that prints its environment would log them.
		isStorageKey := strings.HasPrefix(name, "fs.") && secret.IsName(name)
		if value != "" && !isStorageKey && !strings.HasPrefix(name, jobflags.CmdEnvPrefix) {
			values[name] = value
		}
	}
	maps.Copy(values, b.jobFacts())
	return values
}

// commandEnvironment returns the variables of -cmdenv.
func (b *builder) commandEnvironment() []string {
	// Hadoop clears this, so that a hadoop command inside a task logs to its own stderr.
	return append([]string{"HADOOP_ROOT_LOGGER="}, b.variablesBelow(jobflags.CmdEnvPrefix)...)
}

// variablesBelow returns NAME=value for each property called prefix+NAME.
func (b *builder) variablesBelow(prefix string) []string {
	var variables []string
	for property, value := range b.values {
		if name, ok := strings.CutPrefix(property, prefix); ok {
			if len(name)+len(value) >= maxVariableBytes || strings.Contains(name+value, "\x00") {
				b.fail("the variable %s cannot be passed to a command: it must be under %d bytes, with no NUL", name, maxVariableBytes)
			}
			variables = append(variables, name+"="+value)
		}
	}
	slices.Sort(variables)
	return variables
}

// phaseEnvironment reads mapreduce.map.env or mapreduce.reduce.env: A=1,PATH=$PATH:bin.
// A $NAME is that variable of the submitting process.
func (b *builder) phaseEnvironment(kind job.TaskKind) []string {
	property := "mapreduce." + kind.String() + ".env"
	var variables []string
	for item := range strings.SplitSeq(b.text(property, b.text("mapred.child.env", "")), ",") {
		if strings.Contains(item, "=") {
			variables = append(variables, strings.TrimSpace(item))
		} else if len(variables) > 0 { // A comma inside a value.
			variables[len(variables)-1] += "," + item
		}
	}
	variables = append(variables, b.variablesBelow(property+".")...)
	for i, variable := range variables {
		variables[i] = os.Expand(variable, func(name string) string {
			if name == "PWD" { // On a cluster, the task's own folder.
				return "."
			}
			if strings.Contains(name, ".") { // A property, which may be a fact of the attempt.
				return "${" + name + "}"
			}
			return os.Getenv(name)
		})
	}
	return variables
}

// secrets gathers the values that must not be shown.
func (b *builder) secrets() secret.Values {
	var secrets secret.Values
	for name, value := range b.job.Files.Properties {
		if secret.IsName(name) {
			secrets.Add(strings.TrimSpace(value))
		}
		secrets.Add(secret.InURL(value))
		if len(secrets) > maxSecrets {
			b.fail("more than %d properties look like secrets, each of which must be masked in every message", maxSecrets)
			break
		}
	}
	for _, variable := range slices.Concat(b.job.Map.Env, b.job.Reduce.Env) {
		if name, value, _ := strings.Cut(variable, "="); secret.IsName(name) {
			secrets.Add(value)
		}
	}
	for _, name := range []string{"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		secrets.Add(os.Getenv(name))
	}
	return secrets
}

// shownSettings lists the properties with their origins, and without their secrets.
func (b *builder) shownSettings() []Setting {
	var shown []Setting
	for _, name := range b.conf.Names() {
		value := b.values[name]
		if strings.HasSuffix(name, commandSuffix) {
			value = decodeCommand(value)
		}
		if secret.IsName(name) {
			value = secret.Mask
		}
		shown = append(shown, Setting{name, b.job.Redact(value), b.conf.Origin(name).String()})
	}
	return shown
}
