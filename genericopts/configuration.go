// Package genericopts gives Go programs Hadoop's configuration and its generic command-line options.
//
// A property is a name and a value, such as mapreduce.job.reduces=8, and a resource is an XML file of them.
// A [Configuration] holds properties by Hadoop's rules: a resource may include others and mark a property
// final, ${name} in a value stands for another property, and a property's old and new names mean the same.
// [Parse] applies the generic
// options (-conf, -D, -fs, -jt, -files, -libjars, -archives, -tokenCacheFile) to one, and [Run] is the
// counterpart of Hadoop's ToolRunner.
package genericopts

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gostream/gostream/internal/conf/props"
)

// A Configuration is a set of properties. Every method takes a property's old or new name alike.
//
// A value given to Set wins over every resource, whenever that is added. Among resources the later
// wins, unless an earlier one marked the property final.
//
// The zero value is empty and ready to use. Several goroutines may read a Configuration that none changes.
type Configuration struct {
	properties map[string]property
	final      map[string]bool
	warnings   []string
}

type property struct {
	value  string
	origin Origin
}

// An Origin says where a property's value came from. One of its fields is set, or neither for a value given to Set.
type Origin struct {
	File   string // the path of a resource
	Option string // a command-line option, such as "-D"
}

// String returns the file, the option or "program".
func (o Origin) String() string {
	if o == (Origin{}) {
		return "program"
	}
	return o.File + o.Option
}

// New returns an empty Configuration.
func New() *Configuration {
	return &Configuration{}
}

// Load returns the Configuration of the folder that $HADOOP_CONF_DIR names, or an empty one if that is not set.
func Load() (*Configuration, error) {
	dir := os.Getenv("HADOOP_CONF_DIR")
	if dir == "" {
		return New(), nil
	}
	c, err := LoadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("HADOOP_CONF_DIR: %w", err)
	}
	return c, nil
}

// LoadDir reads those of core-site.xml, hdfs-site.xml, mapred-site.xml and yarn-site.xml that dir holds, in that order.
// A folder with none of them gives a warning.
func LoadDir(dir string) (*Configuration, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	c, found := New(), false
	for _, name := range []string{"core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := c.AddResource(path); err != nil {
			return nil, err
		}
		found = true
	}
	if !found {
		c.warn("the configuration folder %s has no core-site.xml or other site file, so it names no cluster", dir)
	}
	return c, nil
}

// AddResource reads an XML file of properties. If it fails, c is unchanged.
func (c *Configuration) AddResource(path string) error {
	var loader resourceLoader
	if err := loader.load(path); err != nil {
		return err
	}
	for _, d := range loader.definitions {
		c.define(d)
	}
	return nil
}

func (c *Configuration) define(d definition) {
	name := props.CurrentName(d.name)
	old, exists := c.properties[name]
	switch {
	case d.value == "": // Hadoop reads an empty value as none.
	case exists && old.origin.File == "":
	case !c.final[name]:
		c.SetFrom(name, d.value, Origin{File: d.file})
	case old.value != d.value:
		c.warn("%s: %s is final in an earlier resource, so this value is ignored", d.file, d.name)
	}
	if d.final {
		if c.final == nil {
			c.final = map[string]bool{}
		}
		c.final[name] = true
	}
}

// Set gives a property a value.
func (c *Configuration) Set(name, value string) {
	c.SetFrom(name, value, Origin{})
}

// SetFrom is Set with the value's origin. A value whose origin is a file yields to resources that are added later.
func (c *Configuration) SetFrom(name, value string, origin Origin) {
	if c.properties == nil {
		c.properties = map[string]property{}
	}
	c.properties[props.CurrentName(name)] = property{value, origin}
}

// Unset removes a property.
func (c *Configuration) Unset(name string) {
	delete(c.properties, props.CurrentName(name))
}

// Raw returns a property's value without expanding ${name}, and whether it is set.
func (c *Configuration) Raw(name string) (value string, ok bool) {
	p, ok := c.properties[props.CurrentName(name)]
	return p.value, ok
}

// Origin returns where a property's value came from.
func (c *Configuration) Origin(name string) Origin {
	return c.properties[props.CurrentName(name)].origin
}

// Names returns the new names of the properties that are set, sorted.
func (c *Configuration) Names() []string {
	return slices.Sorted(maps.Keys(c.properties))
}

// Clone returns a copy that shares nothing with c.
func (c *Configuration) Clone() *Configuration {
	return &Configuration{maps.Clone(c.properties), maps.Clone(c.final), slices.Clone(c.warnings)}
}

// Warnings describes the settings that were given but had no effect. They hold no values.
func (c *Configuration) Warnings() []string {
	return slices.Clone(c.warnings)
}

func (c *Configuration) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}
