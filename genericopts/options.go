package genericopts

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gostream/gostream/internal/conf/props"
)

// Options are Hadoop's generic options. The tags let a Kong grammar embed the struct.
type Options struct {
	// Define holds name=value pairs, which win over all the other options.
	Define []string `name:"D" sep:"none" placeholder:"NAME=VALUE" group:"generic" help:"Set a property."`
	// Conf holds the paths of XML resources.
	Conf []string `name:"conf" sep:"none" placeholder:"FILE" group:"generic" help:"Read properties from an XML file."`
	// Files, Archives and LibJars hold comma-separated lists of local paths or URIs, each with an optional
	// #name. They are added to the properties tmpfiles, tmparchives and tmpjars.
	Files    []string `name:"files" sep:"none" placeholder:"PATH[#NAME],..." group:"generic" help:"Ship files or folders to the tasks."`
	Archives []string `name:"archives" sep:"none" placeholder:"PATH[#NAME],..." group:"generic" help:"Ship and unpack zip, jar or tar archives."`
	LibJars  []string `name:"libjars" sep:"none" placeholder:"JAR,..." group:"more" help:"Accepted and checked; no Java code is loaded."`
	// FS is the default file system: a URI, a NameNode's host:port, or "local".
	FS string `name:"fs" placeholder:"URI" group:"generic" help:"Default file system: local, hdfs://HOST:PORT or s3a://BUCKET."`
	// JT is where jobs run: "local", "slurm", "yarn", or a ResourceManager's host:port.
	JT string `name:"jt" placeholder:"WHERE" group:"generic" help:"Where to run: local, slurm, or YARN's HOST:PORT."`
	// TokenCacheFile is the path of a Hadoop credentials file.
	TokenCacheFile string `name:"tokenCacheFile" placeholder:"FILE" group:"more" help:"Log in to a Kerberos cluster with the delegation tokens in this file."`
}

// Apply sets the properties that the options stand for. Local files that they name must exist.
func (o *Options) Apply(conf *Configuration) error {
	if o.FS != "" {
		conf.SetFrom("fs.defaultFS", fileSystemURI(o.FS), Origin{Option: "-fs"})
	}
	o.applyTracker(conf)
	for _, path := range o.Conf {
		if err := conf.AddResource(path); err != nil {
			return fmt.Errorf("-conf: %w", err)
		}
	}
	o.applyDefinitions(conf)
	for _, list := range []struct {
		option, property string
		values           []string
	}{
		{"-files", "tmpfiles", o.Files},
		{"-archives", "tmparchives", o.Archives},
		{"-libjars", "tmpjars", o.LibJars},
	} {
		if err := addFiles(conf, list.option, list.property, list.values); err != nil {
			return fmt.Errorf("%s: %w", list.option, err)
		}
	}
	if o.TokenCacheFile != "" {
		uri, err := props.QualifyCacheURI(o.TokenCacheFile)
		if err != nil {
			return fmt.Errorf("-tokenCacheFile: %w", err)
		}
		conf.SetFrom("mapreduce.job.credentials.binary", uri, Origin{Option: "-tokenCacheFile"})
	}
	return nil
}

func fileSystemURI(name string) string {
	switch {
	case name == "local":
		return "file:///"
	case !strings.Contains(name, "/"):
		return "hdfs://" + name
	}
	return name
}

func (o *Options) applyTracker(conf *Configuration) {
	origin := Origin{Option: "-jt"}
	switch framework := strings.ToLower(o.JT); framework {
	case "":
	case "local", "slurm", "yarn":
		conf.SetFrom("mapreduce.framework.name", framework, origin)
	default:
		// Hadoop sets only the address, and so may run the job locally.
		conf.SetFrom("mapreduce.framework.name", "yarn", origin)
		conf.SetFrom("yarn.resourcemanager.address", o.JT, origin)
		conf.SetFrom("yarn.resourcemanager.ha.enabled", "false", origin) // Or a site's standby list would win.
	}
}

func (o *Options) applyDefinitions(conf *Configuration) {
	type spelling struct{ name, value string }
	given := map[string]spelling{} // by current name
	for _, definition := range o.Define {
		name, value, found := strings.Cut(definition, "=")
		name = strings.TrimSpace(name)
		current := props.CurrentName(name)
		switch {
		case !found || name == "":
			conf.warn("-D %s is ignored: the form is -D name=value", name)
			continue
		case value == "" && strings.HasSuffix(name, ".separator"):
			conf.warn("-D %s= is ignored, as Hadoop drops an empty value; -bareKeys leaves out the tab after a key that has no value", name)
			continue
		case value == "":
			conf.warn("-D %s= is ignored, as Hadoop drops an empty value", name)
			continue
		}
		if earlier, ok := given[current]; ok && earlier.name != name {
			loser := earlier.name
			if earlier.name == current {
				loser = name
			}
			if earlier.value != value {
				conf.warn("-D %s is ignored: it is an old name of %s, which is also set", loser, current)
			}
			if loser == name {
				continue
			}
		}
		given[current] = spelling{name, value}
		conf.SetFrom(name, value, Origin{Option: "-D"})
	}
}

// addFiles appends the items of comma-separated lists to a property, as URIs.
func addFiles(conf *Configuration, option, property string, lists []string) error {
	if len(lists) == 0 {
		return nil
	}
	var uris []string
	if earlier, _ := conf.Raw(property); earlier != "" {
		uris = append(uris, earlier)
	}
	for item := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		items := []string{strings.TrimSpace(item)}
		if items[0] == "" {
			continue
		}
		if option == "-libjars" && filepath.Base(item) == "*" && !props.HasScheme(item) {
			var err error
			if items, err = filepath.Glob(item + ".[jJ][aA][rR]"); err != nil {
				return fmt.Errorf("%s: %w", item, err)
			}
		}
		for _, item := range items {
			uri, err := props.QualifyCacheURI(item)
			if err != nil {
				return err
			}
			uris = append(uris, uri)
		}
	}
	conf.SetFrom(property, strings.Join(uris, ","), Origin{Option: option})
	return nil
}
