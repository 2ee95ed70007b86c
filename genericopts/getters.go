package genericopts

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/conf/secret"
)

// Get returns a property's value with each ${name} expanded, or fallback if the property is not set.
//
// A name is that of another property, env.NAME for an environment variable (env.NAME:-default if it
// is unset or empty, env.NAME-default if it is unset), one of Java's system properties such as user.name,
// or one of Hadoop's commoner defaults. As in Hadoop, expansion stops at the first name that has no value.
// Properties that refer to each other in a circle are an error.
func (c *Configuration) Get(name, fallback string) (string, error) {
	raw, ok := c.Raw(name)
	if !ok {
		return fallback, nil
	}
	value, err := c.expand(raw)
	if err != nil {
		return "", fmt.Errorf("%s (from %s): %w", name, c.Origin(name), err)
	}
	return value, nil
}

// Strings returns the items of a comma-separated property, trimmed, without the empty ones.
func (c *Configuration) Strings(name string) ([]string, error) {
	text, err := c.Get(name, "")
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items, err
}

// Bool returns a property that is true or false, in any letter case.
func (c *Configuration) Bool(name string, fallback bool) (bool, error) {
	return typed(c, name, fallback, "true or false", func(text string) (bool, bool) {
		isTrue := strings.EqualFold(text, "true")
		return isTrue, isTrue || strings.EqualFold(text, "false")
	})
}

// Int returns a property that is a decimal number, or a hexadecimal one that starts with 0x.
func (c *Configuration) Int(name string, fallback int64) (int64, error) {
	return typed(c, name, fallback, "a whole number", parseInt)
}

// Float returns a property that is a floating-point number.
func (c *Configuration) Float(name string, fallback float64) (float64, error) {
	return typed(c, name, fallback, "a number", func(text string) (float64, bool) {
		f, err := strconv.ParseFloat(strings.TrimRight(text, "fFdD"), 64) // Java's literals may end so.
		return f, err == nil
	})
}

// Size returns a number of bytes, which may end in k, m, g, t, p or e for a power of 1024.
func (c *Configuration) Size(name string, fallback int64) (int64, error) {
	return typed(c, name, fallback, "a size such as 4096 or 128m", func(text string) (int64, bool) {
		if n, ok := parseInt(text); ok {
			return n, true
		}
		last := len(text) - 1
		power := 1 + strings.Index("kmgtpe", strings.ToLower(text[last:]))
		n, ok := scale(text[:last], 1<<(10*power))
		return n, ok && power > 0
	})
}

// Duration returns a time that ends in ns, us, ms, s, m, h or d. A bare number counts in unit.
func (c *Configuration) Duration(name string, fallback, unit time.Duration) (time.Duration, error) {
	return typed(c, name, fallback, "a time such as 500ms or 10m", func(text string) (time.Duration, bool) {
		text = strings.ToLower(text)
		number := strings.TrimRight(text, "numshd")
		factor, known := map[string]time.Duration{
			"": unit, "ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond,
			"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
		}[text[len(number):]]
		n, ok := scale(number, int64(factor))
		return time.Duration(n), ok && known
	})
}

// typed parses a property's trimmed value. One that is unset or blank gives fallback.
func typed[T any](c *Configuration, name string, fallback T, want string, parse func(string) (T, bool)) (T, error) {
	text, err := c.Get(name, "")
	if text = strings.TrimSpace(text); text == "" {
		return fallback, err
	}
	value, ok := parse(text)
	if !ok {
		if secret.IsName(name) {
			text = secret.Mask
		}
		return fallback, fmt.Errorf("%s (from %s) is %q, which is not %s", name, c.Origin(name), text, want)
	}
	return value, nil
}

func parseInt(text string) (int64, bool) {
	base := 10
	if lower := strings.ToLower(text); strings.HasPrefix(strings.TrimPrefix(lower, "-"), "0x") {
		text, base = strings.Replace(lower, "0x", "", 1), 16
	}
	n, err := strconv.ParseInt(text, base, 64)
	return n, err == nil
}

// scale multiplies a number by factor, unless that overflows.
func scale(number string, factor int64) (int64, bool) {
	n, ok := parseInt(strings.TrimSpace(number))
	return n * factor, ok && factor > 0 && n <= math.MaxInt64/factor && n >= math.MinInt64/factor
}
