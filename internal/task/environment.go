package task

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// environment is the variables that the commands of one phase share.
type environment struct {
	variables []string
	places    map[string]int // each name's index in variables, or final
}

// final marks a variable that the user set by name, as with -cmdenv, and that wins over an attempt's own.
const final = -1

func newEnvironment(planned *plan.Job, phase *plan.Phase) environment {
	e := environment{places: map[string]int{}}
	winning := slices.Concat(phase.Env, planned.CmdEnv)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return nameOf(variable) == hadooprpc.TokensVariable })
	for _, variable := range slices.Concat(inherited, planned.Env, winning) {
		if place, known := e.places[nameOf(variable)]; known {
			e.variables[place] = variable
		} else {
			e.places[nameOf(variable)], e.variables = len(e.variables), append(e.variables, variable)
		}
	}
	for _, variable := range winning {
		e.places[nameOf(variable)] = final
	}
	return e
}

func nameOf(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}

// with returns the whole environment of an attempt, given its own variables, whose names differ.
func (e environment) with(own []string) []string {
	all := append(make([]string, 0, len(e.variables)+len(own)), e.variables...)
	for _, variable := range own {
		if place, known := e.places[nameOf(variable)]; !known {
			all = append(all, variable)
		} else if place != final {
			all[place] = variable
		}
	}
	return all
}

// variables returns the whole environment of the attempt's commands.
func (a *attempt) variables() ([]string, error) {
	own, facts := []string{"PWD=" + a.folder}, a.facts()
	if a.tempFolder != "" {
		own = append(own, "TMPDIR="+a.tempFolder)
	}
	if a.spec.Split.Name != "" {
		own = append(own, "GOSTREAM_FILE="+a.spec.Split.Name)
	}
	for _, property := range slices.Sorted(maps.Keys(facts)) {
		own = append(own, plan.Variables(property, facts[property])...)
	}
	if a.job.References == nil {
		return a.environment[a.spec.ID.Kind].with(own), nil
	}
	// A ${name} is expanded in the job's variables, and not in those that gostream inherited.
	planned, phase := *a.job, *a.phase(a.spec.ID.Kind)
	for _, list := range []*[]string{&planned.Env, &planned.CmdEnv, &phase.Env} {
		*list = slices.Clone(*list)
		if err := a.job.ExpandForAttempt(*list, facts); err != nil {
			return nil, err
		}
	}
	return newEnvironment(&planned, &phase).with(own), nil
}

// facts returns the properties that tell this attempt from the others.
func (a *attempt) facts() map[string]string {
	id := a.spec.ID
	facts := map[string]string{
		"mapreduce.job.id":          a.job.ID,
		"mapreduce.job.local.dir":   a.options.Scratch[0],
		"mapreduce.task.id":         id.TaskID(),
		"mapreduce.task.attempt.id": id.String(),
		"mapreduce.task.partition":  strconv.Itoa(id.Task),
		"mapreduce.task.ismap":      strconv.FormatBool(id.Kind == job.Map),
		"mapreduce.task.output.dir": a.output.SideDir(),
	}
	if a.spec.Maps > 0 {
		facts["mapreduce.job.maps"] = strconv.Itoa(a.spec.Maps)
	}
	// A mapper of `gostream run` may get many files, and must not take them all for the first.
	if pieces := a.spec.Split.Pieces; len(pieces) > 0 && (a.job.Run == nil || a.spec.Split.Name != "") {
		facts["mapreduce.map.input.file"] = pieces[0].Path.String()
		facts["mapreduce.map.input.start"] = strconv.FormatInt(pieces[0].Start, 10)
		facts["mapreduce.map.input.length"] = strconv.FormatInt(pieces[0].Length, 10)
	}
	return facts
}
