// Package secret keeps passwords and keys out of what is shown or stored.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Mask stands in for a secret.
const Mask = "<redacted>"

// minLength is the length below which a value is too common a string to be masked wherever it occurs.
const minLength = 6

// IsName reports whether a property or environment variable of this name is likely to hold a secret.
func IsName(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '.' || r == '_' || r == '-' })
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	if slices.Contains([]string{"pass", "pwd", "auth"}, last) && len(words) > 1 {
		return true
	}
	for _, ending := range []string{"token", "credential", "credentials"} {
		if strings.HasSuffix(last, ending) {
			return true
		}
	}
	joined := strings.Join(words, "")
	return slices.ContainsFunc([]string{
		"secret", "password", "passwd", "passphrase", "accesskey", "apikey", "privatekey", "accountkey", "encryptionkey",
	}, func(part string) bool { return strings.Contains(joined, part) })
}

// Values are the secrets of one job.
type Values []string

// Add remembers a secret.
func (v *Values) Add(value string) {
	// Longest first, so that a secret which holds another is masked whole.
	place, known := slices.BinarySearchFunc(*v, value, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	if len(value) >= minLength && !known {
		*v = slices.Insert(*v, place, value)
	}
}

// Redact masks each of the secrets wherever it occurs in text.
func (v Values) Redact(text string) string {
	for _, value := range v {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return text
}

// InURL returns the password of a URL such as s3a://key:password@bucket/, or "" if text holds none.
func InURL(text string) string {
	_, rest, _ := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(authority, '@')
	_, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	return password
}
