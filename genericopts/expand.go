package genericopts

import (
	"fmt"
	"os"
	"os/user"
	"runtime"
	"strings"

	"github.com/gostream/gostream/internal/conf/props"
)

const (
	maxSubstitutions = 256
	maxGrowth        = 1 << 20 // bytes that expansion may add to a value
)

// expand replaces the leftmost innermost ${name} until none is left or one has no value.
func (c *Configuration) expand(raw string) (string, error) {
	text := raw
	for substitutions := 0; ; substitutions++ {
		start, end, found := findReference(text)
		if !found {
			return text, nil
		}
		reference := text[start:end]
		value, bound := c.variable(reference[len("${") : len(reference)-len("}")])
		switch {
		case !bound:
			return text, nil
		case strings.Contains(value, reference): // Hadoop leaves a value that names itself as it was written.
			return raw, nil
		case substitutions == maxSubstitutions:
			return "", fmt.Errorf("%s is still unexpanded after %d substitutions: do properties refer to each other in a circle?", reference, maxSubstitutions)
		case len(text)+len(value) > len(raw)+maxGrowth:
			return "", fmt.Errorf("expanding %s makes the value grow by more than %d bytes", reference, maxGrowth)
		}
		text = text[:start] + value + text[end:]
	}
}

// findReference returns the bounds of the first ${name} whose name holds no space and no dollar sign.
func findReference(text string) (start, end int, found bool) {
	for from := 0; ; {
		open := strings.Index(text[from:], "${")
		if open < 0 {
			return 0, 0, false
		}
		name := from + open + len("${")
		length := strings.IndexAny(text[name:], "} $")
		if length < 0 {
			return 0, 0, false
		}
		if length > 0 && text[name+length] == '}' {
			return from + open, name + length + 1, true
		}
		from = name + length
	}
}

func (c *Configuration) variable(name string) (string, bool) {
	if value, ok := systemVariable(name); ok {
		return value, true
	}
	if value, ok := c.Raw(name); ok {
		return value, true
	}
	return props.Default(name)
}

// systemVariable looks up the environment, and what a JVM would have among its system properties.
func systemVariable(name string) (string, bool) {
	if spec, ok := strings.CutPrefix(name, "env."); ok {
		return environmentVariable(spec)
	}
	var value string
	var err error
	switch name {
	case "user.name":
		account, err := user.Current()
		if err != nil {
			return "", false
		}
		value = account.Username
	case "user.home":
		if value, err = os.UserHomeDir(); err != nil { // as under cron, with no $HOME
			if account, err := user.Current(); err == nil {
				return account.HomeDir, true
			}
		}
	case "user.dir":
		value, err = os.Getwd()
	case "java.io.tmpdir":
		value = os.TempDir()
	case "file.separator":
		value = "/"
	case "path.separator":
		value = ":"
	case "line.separator":
		value = "\n"
	case "file.encoding":
		value = "UTF-8"
	case "os.name":
		value = map[string]string{"linux": "Linux", "darwin": "Mac OS X"}[runtime.GOOS]
	case "os.arch":
		value = strings.Replace(runtime.GOARCH, "arm64", "aarch64", 1)
	default:
		return "", false
	}
	return value, err == nil
}

// environmentVariable resolves NAME, NAME-default or NAME:-default.
func environmentVariable(spec string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(spec, "-")
	if !hasFallback {
		return os.LookupEnv(name)
	}
	name, emptyIsUnset := strings.CutSuffix(name, ":")
	if value, ok := os.LookupEnv(name); ok && (value != "" || !emptyIsUnset) {
		return value, true
	}
	return fallback, true
}
