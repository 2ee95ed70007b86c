// Package jobflags turns the streaming flags into properties, which are all that a job is planned from.
// A flag sets Hadoop's own property where Hadoop has one.
package jobflags

import (
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/gostream/gostream/genericopts"
	"github.com/gostream/gostream/internal/conf/props"
)

// The properties of -input and -output.
const (
	InputProperty  = "mapreduce.input.fileinputformat.inputdir"
	OutputProperty = "mapreduce.output.fileoutputformat.outputdir"
)

// The properties of -cache and -depends.
const (
	CacheProperty   = "gostream.cache.dir"
	DependsProperty = "gostream.cache.depends"
)

// CmdEnvPrefix starts the property that holds one variable of the commands' environment.
// Hadoop keeps them all in one property, separated by spaces, and so loses a value's own spaces.
const CmdEnvPrefix = "gostream.cmdenv."

// Flags are the streaming flags that describe a job. An empty field sets nothing.
// A parser from package respell can fill the struct.
type Flags struct {
	Input          []string `name:"input" type:"words" placeholder:"PATH" group:"job" help:"Files, folders or globs to read (default: standard input)."`
	Output         string   `name:"output" placeholder:"DIR" group:"job" help:"New folder for the parts (default: standard output)."`
	Overwrite      bool     `name:"overwrite" group:"job" help:"Replace a job's output in DIR, once the new one is complete."`
	Mapper         string   `name:"mapper" placeholder:"COMMAND" group:"job" help:"Command that turns input lines into key<TAB>value lines."`
	Combiner       string   `name:"combiner" mayBeEmpty:"" placeholder:"COMMAND" group:"job" help:"Command that shrinks a mapper's sorted output."`
	Reducer        string   `name:"reducer" mayBeEmpty:"" placeholder:"COMMAND" group:"job" help:"Command that reads them sorted by key; aggregate; or NONE."`
	NumReduceTasks string   `name:"numReduceTasks" placeholder:"N" group:"job" help:"Number of reducers (default 1; 0 skips the sort)."`
	CmdEnv         []string `name:"cmdenv" mayBeEmpty:"" sep:"none" placeholder:"NAME=VALUE" group:"job" help:"Set an environment variable for the commands."`
	BareKeys       bool     `name:"bareKeys" group:"job" help:"Write no tab after a key that has no value."`

	InputFormat  string   `name:"inputformat" placeholder:"CLASS" group:"more" help:"How input is read (default TextInputFormat)."`
	InputReader  string   `name:"inputreader" placeholder:"SPEC" group:"more" help:"Read XML: StreamXmlRecordReader,begin=<a>,end=</a>."`
	OutputFormat string   `name:"outputformat" placeholder:"CLASS" group:"more" help:"How output is written (default TextOutputFormat)."`
	Partitioner  string   `name:"partitioner" placeholder:"CLASS" group:"more" help:"How keys are dealt to reducers (default HashPartitioner)."`
	IO           string   `name:"io" placeholder:"KIND" group:"more" help:"Records on the pipes: text, keyonlytext, typedbytes or rawbytes."`
	LazyOutput   bool     `name:"lazyOutput" group:"more" help:"Leave out empty parts."`
	OutputByKey  bool     `name:"outputByKey" group:"more" help:"Write each value below a folder named by its key."`
	Cache        string   `name:"cache" placeholder:"DIR" group:"more" help:"Keep finished maps here, and reuse those of earlier jobs."`
	Depends      []string `name:"depends" sep:"none" placeholder:"PATH,..." group:"more" help:"Files or folders that the mapper reads; a change runs the maps again."`
	MapDebug     string   `name:"mapdebug" placeholder:"COMMAND" group:"more" help:"Command to run when a map attempt fails."`
	ReduceDebug  string   `name:"reducedebug" placeholder:"COMMAND" group:"more" help:"Command to run when a reduce attempt fails."`

	File               []string `name:"file" type:"words" placeholder:"PATH" group:"more" help:"Old form of -files."`
	CacheFile          []string `name:"cacheFile" type:"words" placeholder:"URI#NAME" group:"more" help:"Old form of -files, on the default file system."`
	CacheArchive       []string `name:"cacheArchive" type:"words" placeholder:"URI#NAME" group:"more" help:"Old form of -archives, on the default file system."`
	JobConf            []string `name:"jobconf" sep:"none" placeholder:"NAME=VALUE" group:"more" help:"Old form of -D."`
	AdditionalConfSpec string   `name:"additionalconfspec" placeholder:"FILE" group:"more" help:"Old form of -conf."`
	DFS                string   `name:"dfs" placeholder:"URI" group:"more" help:"Old form of -fs."`
}

// Apply sets the flags' properties. Call it after the generic options have been applied, since flags win over those.
func (f *Flags) Apply(conf *genericopts.Configuration) error {
	if err := f.applyOldGenerics(conf); err != nil {
		return err
	}
	// Commands are URL-encoded, as in Hadoop, which keeps a shell's ${name} from being expanded as a property.
	for _, s := range []struct{ option, property, value string }{
		{"-input", InputProperty, strings.Join(f.Input, ",")},
		{"-output", OutputProperty, f.Output},
		{"-overwrite", "gostream.output.overwrite", trueOrEmpty(f.Overwrite)},
		{"-mapper", "stream.map.streamprocessor", url.QueryEscape(f.Mapper)},
		{"-combiner", "stream.combine.streamprocessor", url.QueryEscape(f.Combiner)},
		{"-reducer", "stream.reduce.streamprocessor", url.QueryEscape(f.Reducer)},
		{"-numReduceTasks", "mapreduce.job.reduces", f.NumReduceTasks},
		{"-inputformat", "mapred.input.format.class", f.InputFormat},
		{"-outputformat", "mapred.output.format.class", f.OutputFormat},
		{"-partitioner", "mapred.partitioner.class", f.Partitioner},
		{"-io", "stream.map.input", f.IO},
		{"-io", "stream.map.output", f.IO},
		{"-io", "stream.reduce.input", f.IO},
		{"-io", "stream.reduce.output", f.IO},
		{"-cache", CacheProperty, f.Cache},
		{"-mapdebug", "mapreduce.map.debug.script", f.MapDebug},
		{"-reducedebug", "mapreduce.reduce.debug.script", f.ReduceDebug},
		{"-lazyOutput", "gostream.output.lazy", trueOrEmpty(f.LazyOutput)},
		{"-outputByKey", "gostream.output.bykey", trueOrEmpty(f.OutputByKey)},
		{"-bareKeys", "gostream.barekeys", trueOrEmpty(f.BareKeys)},
	} {
		if s.value != "" {
			conf.SetFrom(s.property, s.value, genericopts.Origin{Option: s.option})
		}
	}
	f.applyInputReader(conf)
	f.applyCmdEnv(conf)
	return f.applyFiles(conf)
}

// applyCmdEnv gives a name with no value the one that it has here. Hadoop skips such a name,
// which comes to the same for a local job.
func (f *Flags) applyCmdEnv(conf *genericopts.Configuration) {
	for _, pair := range f.CmdEnv {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			value, found = os.LookupEnv(name)
		}
		if found && name != "" {
			conf.SetFrom(CmdEnvPrefix+name, value, genericopts.Origin{Option: "-cmdenv"})
		}
	}
}

func trueOrEmpty(set bool) string {
	if set {
		return "true"
	}
	return ""
}

func (f *Flags) applyOldGenerics(conf *genericopts.Configuration) error {
	if err := (&genericopts.Options{FS: f.DFS}).Apply(conf); err != nil {
		return err
	}
	if f.AdditionalConfSpec != "" {
		if err := conf.AddResource(f.AdditionalConfSpec); err != nil {
			return fmt.Errorf("-additionalconfspec: %w", err)
		}
	}
	for _, pair := range f.JobConf {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return fmt.Errorf("-jobconf %s: the form is -jobconf name=value", name)
		}
		conf.SetFrom(name, value, genericopts.Origin{Option: "-jobconf"})
	}
	return nil
}

func (f *Flags) applyInputReader(conf *genericopts.Configuration) {
	if f.InputReader == "" {
		return
	}
	for setting := range strings.SplitSeq("class="+f.InputReader, ",") {
		name, value, _ := strings.Cut(setting, "=")
		conf.SetFrom("stream.recordreader."+strings.TrimSpace(name), value, genericopts.Origin{Option: "-inputreader"})
	}
}

func (f *Flags) applyFiles(conf *genericopts.Configuration) error {
	var files []string
	for _, path := range f.File {
		uri, err := props.QualifyCacheURI(path)
		if err != nil {
			return fmt.Errorf("-file: %w", err)
		}
		files = append(files, uri)
	}
	appendList(conf, "-file", "tmpfiles", files)
	appendList(conf, "-depends", DependsProperty, f.Depends)
	appendList(conf, "-cacheFile", "mapreduce.job.cache.files", f.CacheFile)
	appendList(conf, "-cacheArchive", "mapreduce.job.cache.archives", f.CacheArchive)
	return nil
}

func appendList(conf *genericopts.Configuration, option, property string, items []string) {
	if len(items) == 0 {
		return
	}
	list := strings.Join(items, ",")
	if earlier, _ := conf.Raw(property); earlier != "" {
		list = earlier + "," + list
	}
	conf.SetFrom(property, list, genericopts.Origin{Option: option})
}
