package jobflags

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gostream/gostream/genericopts"
)

// runProperty carries the RunFlags whole to the planner. Properties of their own would not keep them
// as typed, since those are cut at commas and have their ${names} expanded.
const runProperty = "gostream.run"

// The properties that make a job look for bad records: the one that --skip-bad sets, and Hadoop's.
const (
	SkipProperty       = "gostream.skip.bad.records"
	HadoopSkipProperty = "mapreduce.map.skip.maxrecords"
)

// MaxSkips is the highest limit on bad records.
const MaxSkips = math.MaxInt32

// RunFlags are the options of `gostream run` that describe a job. A parser from package respell can fill the struct.
type RunFlags struct {
	Map       []string `short:"m" type:"exact" placeholder:"CMD" group:"job" help:"Shell command that maps each piece of the input."`
	Combine   string   `short:"c" type:"exact" placeholder:"CMD" group:"job" help:"Shell command that shrinks a mapper's sorted output."`
	Reduce    string   `short:"r" type:"exact" placeholder:"CMD" group:"job" help:"Shell command that reads the sorted lines."`
	Key       []string `short:"k" type:"exact" placeholder:"KEY" group:"job" help:"Sort by this key, as in sort: 2,2nr. The letters are b f g h n r V."`
	Separator string   `short:"t" type:"exact" placeholder:"CHAR" group:"job" help:"What separates the fields (default: a tab)."`
	Sort      bool     `group:"job" help:"Sort whole lines, with no reducer."`
	Input     []string `short:"i" type:"exact" placeholder:"PATH" group:"job" help:"A path to read. Several -m each read the -i of their rank."`
	Output    string   `short:"o" type:"exact" placeholder:"DIR" group:"job" help:"Write part files to this new folder."`
	Overwrite bool     `group:"job" help:"Replace an earlier job's output, once the new one is complete."`

	Reducers int      `short:"n" type:"count" placeholder:"N" group:"work" help:"Share the keys among N reducers, in ranges (default: 1)."`
	Jobs     int      `short:"j" type:"count" placeholder:"N" group:"work" help:"Run N commands at once (default: the cores)."`
	Maps     int      `type:"count" placeholder:"N" group:"work" help:"Start just N mappers, for one that is slow to start."`
	PerFile  bool     `group:"work" help:"Start a mapper for each file, and name it in $$GOSTREAM_FILE."`
	Memory   string   `short:"S" type:"exact" placeholder:"SIZE" group:"work" help:"Memory for the sort, as in sort: 500M, 4G, 30%."`
	Temp     []string `short:"T" type:"exact" placeholder:"DIR" group:"work" help:"Keep temporary files here."`
	Limit    int      `type:"count" placeholder:"N" group:"work" help:"Read only the first N records, to try a job."`

	Header      string `type:"exact" placeholder:"MODE" group:"records" help:"A file's first record is a header: repeat it, skip it, or none."`
	RecordStart string `type:"exact" placeholder:"TEXT" group:"records" help:"Cut only before a line that starts with TEXT."`
	RecordLines int    `type:"count" placeholder:"N" group:"records" help:"Cut only after a multiple of N lines."`
	Format      string `type:"exact" placeholder:"NAME" group:"records" help:"Read all input as lines, csv, parquet or avro."`
	Columns     string `type:"exact" placeholder:"NAME,..." group:"records" help:"Give these columns of Parquet or Avro, with tabs between them."`

	Cache   string   `type:"exact" placeholder:"DIR" group:"kept" help:"Keep finished maps here, and reuse those of earlier jobs."`
	Depends []string `type:"exact" placeholder:"PATH" group:"kept" help:"A file or folder that the mapper reads; a change runs the maps again."`
	SkipBad string   `type:"exact" placeholder:"N" group:"kept" help:"Leave out up to N records that make the mapper fail; 0 only names the first."`

	On       string   `type:"exact" placeholder:"ENGINE" group:"cluster" help:"Where to run: local, slurm, yarn, or YARN's HOST:PORT."`
	Files    []string `type:"exact" placeholder:"PATH[#NAME],..." group:"cluster" help:"Ship files or folders to the commands."`
	Archives []string `type:"exact" placeholder:"PATH[#NAME],..." group:"cluster" help:"Ship and unpack zip, jar or tar archives."`
	Define   []string `short:"D" type:"exact" placeholder:"NAME=VALUE" group:"cluster" help:"Set a property."`
}

// Sorts reports whether the job has a sort.
func (f *RunFlags) Sorts() bool { return f.Reduce != "" || f.Sort || len(f.Key) > 0 }

// ReadsStdin reports whether standard input is among the inputs.
func (f *RunFlags) ReadsStdin() bool { return len(f.Input) == 0 || slices.Contains(f.Input, "-") }

// Apply turns a site's configuration into the job's. Call Check first.
func (f *RunFlags) Apply(conf *genericopts.Configuration) error {
	options := genericopts.Options{Define: f.Define, Files: f.Files, Archives: f.Archives, JT: f.On}
	if err := options.Apply(conf); err != nil {
		return errors.New(strings.NewReplacer("-files:", "--files:", "-archives:", "--archives:").Replace(err.Error()))
	}
	dropSiteSettings(conf)
	set := func(option string, n int, properties ...string) {
		for _, property := range properties {
			if n > 0 {
				conf.SetFrom(property, strconv.Itoa(n), genericopts.Origin{Option: option})
			}
		}
	}
	set("-n", f.Reducers, "mapreduce.job.reduces")
	set("-j", f.Jobs, "mapreduce.local.map.tasks.maximum", "mapreduce.local.reduce.tasks.maximum",
		"mapreduce.job.running.map.limit", "mapreduce.job.running.reduce.limit")
	if f.SkipBad != "" {
		conf.SetFrom(SkipProperty, f.SkipBad, genericopts.Origin{Option: "--skip-bad"})
	}

	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(f); err != nil {
		return err
	}
	conf.Set(runProperty, base64.StdEncoding.EncodeToString(encoded.Bytes()))
	return nil
}

// dropSiteSettings keeps a cluster's files from changing what `gostream run` does. They may say how to reach
// its file systems, and, if the command line asks for the cluster, how jobs run there; never what a job prints.
func dropSiteSettings(conf *genericopts.Configuration) {
	dropped := []string{"mapred.", "mapreduce.", "stream.", "yarn.", SkipProperty, "gostream.cache."}
	for _, name := range conf.Names() {
		value, _ := conf.Raw(name)
		if conf.Origin(name).File == "" && (name == "mapreduce.framework.name" && value != "local" || strings.HasPrefix(name, "yarn.resourcemanager.")) {
			dropped = []string{"stream.", "mapreduce.job.reduces", "mapreduce.task.timeout", "mapreduce.input.", "mapreduce.output.",
				"mapreduce.fileoutputcommitter.", "mapreduce.map.failures.", "mapreduce.reduce.failures.", "mapreduce.map.skip.", SkipProperty, "gostream.cache."}
		}
	}
	for _, name := range conf.Names() {
		if conf.Origin(name).File != "" && slices.ContainsFunc(dropped, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			conf.Unset(name)
		}
	}
}

// TakeRunFlags returns the flags that Apply has put in conf, and a copy of conf without them.
// For a job of the streaming flags it returns nil and conf itself.
func TakeRunFlags(conf *genericopts.Configuration) (*RunFlags, *genericopts.Configuration, error) {
	encoded, ok := conf.Raw(runProperty)
	if !ok {
		return nil, conf, nil
	}
	var flags RunFlags
	if err := gob.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))).Decode(&flags); err != nil {
		return nil, nil, fmt.Errorf("%s is not a property that may be set", runProperty)
	}
	conf = conf.Clone()
	conf.Unset(runProperty)
	return &flags, conf, flags.Check()
}

// ColumnNames returns the names in --columns, without the spaces around them.
func (f *RunFlags) ColumnNames() (names []string) {
	if f.Columns == "" {
		return nil
	}
	for name := range strings.SplitSeq(f.Columns, ",") {
		names = append(names, strings.TrimSpace(name))
	}
	return names
}
