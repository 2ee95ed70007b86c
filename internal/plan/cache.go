package plan

// A map's result is known by two digests. The recipe covers all that the maps of one mapper share, and is made here.
// The key adds the split, and is made when the map starts. A stale result is worse than a map that runs again,
// so whatever might matter goes in: the rules below list what is left out, and never what is put in.

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/conf/props"
	"github.com/gostream/gostream/internal/format/input"
	"github.com/gostream/gostream/internal/fsys"
	"github.com/gostream/gostream/internal/plan/jobflags"
	"github.com/gostream/gostream/internal/shuffle/keyfield"
	"github.com/gostream/gostream/internal/shuffle/mapcache"
	"github.com/gostream/gostream/internal/shuffle/partition"
)

// recipeVersion must be raised when gostream comes to give a mapper other bytes for the same split and settings.
const recipeVersion = 1

// Cache says where a job's maps are kept for later jobs, and by what they are known.
type Cache struct {
	Dir     fsys.Path
	Recipes []Recipe // by input.Split.Mapper
	// Combined means that what the combiner prints is kept. Otherwise it is what the mapper prints.
	Combined bool

	// The files whose content is in a recipe: those that the commands read where they lie, and those that are copied for them.
	Watched, Shipped  []WatchedFile
	ChangedInShipping string // set by AfterShipping
	Planned           time.Time
}

// Recipe stands for a mapper and all that it depends on, but for its split.
type Recipe struct {
	Digest  mapcache.Digest // empty if this mapper's maps are not kept
	Program string          // tells a person which mapper it is
	Facts   []string        // the properties that differ between maps, and that the mapper mentions
}

// ingredients is what a recipe is the digest of.
type ingredients struct {
	Version    int
	IsRun      bool
	Reading    input.Config
	Mapper     Step
	LaunchDir  string            // if the commands run there
	Variables  []string          // that the job sets
	Inherited  map[string]string // the variables of this process that the commands' text uses
	Properties map[string]string
	Files      map[string]mapcache.Digest

	// These decide what a combiner is given, and are set only if its output is kept.
	Combiner  *Step
	Order     *keyfield.Spec
	LineOrder keyfield.LineOrder
	Partition partition.Config
	Reduces   int
}

// notForMappers lists the properties that say where a job runs, or what happens after its maps. Every command has
// them in its environment, but they are part of a recipe only if the mapper mentions them.
// Those that change what gostream itself does in a map reach the recipe through the plan's own fields.
const notForMappers = `
dfs.*
fs.*
gostream.*
hadoop.*
yarn.*
mapred.output.*
mapred.partitioner.class
mapred.reducer.class
mapreduce.am.*
mapreduce.cluster.local.dir
mapreduce.fileoutputcommitter.*
mapreduce.framework.name
mapreduce.input.fileinputformat.inputdir
mapreduce.job.cache.*
mapreduce.job.name
mapreduce.job.output.*
mapreduce.job.priority
mapreduce.job.queuename
mapreduce.job.reduces
mapreduce.job.running.*
mapreduce.job.tags
mapreduce.job.user.name
mapreduce.job.working.dir
mapreduce.local.*
mapreduce.map.cpu.vcores
mapreduce.map.debug.script
mapreduce.map.failures.maxpercent
mapreduce.map.maxattempts
mapreduce.map.memory.mb
mapreduce.map.output.compress*
mapreduce.map.skip.*
mapreduce.map.speculative
mapreduce.output.*
mapreduce.partition.*
mapreduce.reduce.*
mapreduce.task.timeout
stream.num.reduce.*
stream.reduce.*
tmparchives
tmpfiles
`

// The facts of an attempt that a mapper may print: those that a later job can repeat, and those that none does.
const (
	repeatableFacts = "mapreduce.task.partition mapreduce.job.maps"
	uniqueFacts     = "mapreduce.job.id mapreduce.task.id mapreduce.task.attempt.id"
)

// cache plans the cache, if the job has one. It follows the commands' environment, which is part of each recipe.
func (b *builder) cache(ctx context.Context) {
	planned, dir := b.job, b.cacheDir
	if dir.IsZero() || b.err != nil {
		return
	}
	if _, below := planned.Commit.Output.Rel(dir); !planned.Commit.Stdout && (below || dir == planned.Commit.Output) {
		b.fail("the cache %s lies in the output folder, which is removed if the job fails: name a folder outside it", dir)
		return
	}
	if info, err := b.files.Stat(ctx, dir); err == nil && !info.IsDir {
		b.fail("the cache %s is a file: name a folder, or a new path", dir)
		return
	}
	c := &Cache{Dir: dir, Planned: time.Now(), Combined: planned.Combiner != nil && planned.Combiner.Stages != nil}
	switch {
	case len(planned.Input.Paths) == 0:
		b.warn("the cache is not used, as standard input is never kept")
		return
	case c.Combined && planned.ShuffleSeed != nil:
		b.warn("the cache is not used, as the job has both a combiner and gostream.values.shuffle")
		return
	}
	mappers := []Step{planned.Mapper}
	if planned.Run != nil {
		mappers = planned.Run.Mappers
	}
	properties := b.exportedProperties()
	for _, mapper := range mappers {
		c.Recipes = append(c.Recipes, b.recipe(ctx, c, mapper, properties))
	}
	if slices.ContainsFunc(c.Recipes, func(r Recipe) bool { return r.Digest != "" }) {
		planned.Cache = c
		planned.Input.MakeStable()
	}
}

// cachePaths sets b.cacheDir and b.depends.
func (b *builder) cachePaths(flags *jobflags.RunFlags) {
	typedDir, typedDepends := b.text(jobflags.CacheProperty, ""), b.list(jobflags.DependsProperty)
	if flags != nil {
		if flags.Cache != "" {
			typedDir = flags.Cache
		}
		typedDepends = append(typedDepends, flags.Depends...)
	}
	if typedDir == "" {
		if len(typedDepends) > 0 {
			b.warn("what the mapper depends on does not matter, as the job has no cache")
		}
		return
	}
	files := b.job.Files
	if flags != nil {
		files, typedDir = b.asTyped(typedDir)
	}
	var err error
	b.cacheDir, err = files.Qualify(typedDir)
	b.check(err)
	for _, typed := range typedDepends { // As with shipped files, a path with no scheme is a local one.
		files := b.job.Files
		if !props.HasScheme(typed) {
			files = files.OnLocalDisk()
		}
		path, err := files.Qualify(typed)
		b.check(err)
		b.depends = append(b.depends, path)
	}
}

// recipe returns that of one mapper, and has c watch the files in it.
func (b *builder) recipe(ctx context.Context, c *Cache, mapper Step, properties map[string]string) Recipe {
	planned := b.job
	if mapper.Stages == nil && !c.Combined {
		b.warn("the cache is not used for maps that run no command")
		return Recipe{}
	}
	in := ingredients{
		Version: recipeVersion, IsRun: planned.Run != nil, Reading: planned.Input.Reading(), Mapper: mapper,
		Variables: slices.Concat(planned.Map.Env, planned.CmdEnv), Inherited: map[string]string{}, Properties: map[string]string{},
	}
	if !planned.Isolate {
		in.LaunchDir = planned.LaunchDir
	}
	commands := mapper.Text
	if c.Combined {
		commands += "\n" + planned.Combiner.Text
		in.Combiner, in.Order = planned.Combiner, planned.Order
		if planned.Run != nil {
			in.LineOrder = planned.Run.Order
		}
		if planned.Reduces > 1 && planned.Partition.Kind != partition.Sampled {
			in.Partition, in.Reduces = planned.Partition, planned.Reduces
		}
	}

	// First the properties that count in any case, and then those that some text mentions.
	exempt, unmentioned := namesIn(notForMappers), strings.Fields(repeatableFacts+" "+uniqueFacts)
	for name, value := range properties {
		if matches(exempt, name) {
			unmentioned = append(unmentioned, name)
		} else {
			in.Properties[name] = value
		}
	}
	found := newDependencies(b, unmentioned)
	for _, text := range slices.Concat([]string{commands}, in.Variables, slices.Collect(maps.Values(in.Properties))) {
		found.noteMentions([]byte(text))
	}
	program := found.addNamedBy(ctx, commands, func(name string) string {
		in.Inherited[name] = os.Getenv(name)
		for _, variable := range slices.Backward(in.Variables) {
			if value, ok := strings.CutPrefix(variable, name+"="); ok {
				return value
			}
		}
		return in.Inherited[name]
	})
	found.addShippedAnd(ctx, b.depends)
	in.Files = found.contents(ctx, c)

	recipe := Recipe{Program: planned.Redact(program)}
	for _, name := range slices.Sorted(maps.Keys(found.mentioned)) {
		switch {
		case slices.Contains(strings.Fields(uniqueFacts), name):
			b.warn("the cache is not used, as the mapper or a file of its mentions %s, which is new in every job", variableName(name))
			return Recipe{}
		case slices.Contains(strings.Fields(repeatableFacts), name):
			recipe.Facts = append(recipe.Facts, name)
		default:
			in.Properties[name] = properties[name]
		}
	}
	recipe.Digest = mapcache.DigestOf(in)
	return recipe
}
