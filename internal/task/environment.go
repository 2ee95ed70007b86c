package task

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/job"
	"github.com/gostream/gostream/internal/plan"
)

// environment is the variables that the commands of one phase share.
type environment struct {
	variables []string
	places    map[string]int // in variables, by name; final for a name that wins over an attempt's own
}

const final = -1

func newEnvironment(planned *plan.Job, phase *plan.Phase) environment {
	e := environment{places: map[string]int{}}
	winning := slices.Concat(phase.Env, planned.CmdEnv)
	for _, variable := range slices.Concat(os.Environ(), planned.Env, plan.Variables("mapreduce.job.id", planned.ID), winning) {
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

// variables returns what tells this attempt from the others.
func (a *attempt) variables() []string {
	id := a.spec.ID
	own := []string{"PWD=" + a.folder}
	set := func(property, value string) { own = append(own, plan.Variables(property, value)...) }
	set("mapreduce.task.id", id.TaskID())
	set("mapreduce.task.attempt.id", id.String())
	set("mapreduce.task.partition", strconv.Itoa(id.Task))
	set("mapreduce.task.ismap", strconv.FormatBool(id.Kind == job.Map))
	set("mapreduce.task.output.dir", a.output.SideDir())
	set("mapreduce.job.local.dir", a.options.Scratch[0])
	if a.spec.Maps > 0 {
		set("mapreduce.job.maps", strconv.Itoa(a.spec.Maps))
	}
	if a.spec.Split.Name != "" {
		own = append(own, "GOSTREAM_FILE="+a.spec.Split.Name)
	}
	// A mapper of `gostream run` may get many files, and must not take them all for the first.
	if pieces := a.spec.Split.Pieces; len(pieces) > 0 && (a.job.Run == nil || a.spec.Split.Name != "") {
		set("mapreduce.map.input.file", pieces[0].Path.String())
		set("mapreduce.map.input.start", strconv.FormatInt(pieces[0].Start, 10))
		set("mapreduce.map.input.length", strconv.FormatInt(pieces[0].Length, 10))
	}
	return own
}
