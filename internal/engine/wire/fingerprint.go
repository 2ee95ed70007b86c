package wire

import (
	"crypto/sha256"
	"fmt"
	"io"
	"reflect"
	"time"
)

// version must rise when a message or a staged file changes its meaning while its Go type stays the same,
// as when constants are renumbered. Fingerprint sees any change of type by itself.
const version = 2

// Fingerprint returns a short text that is the same in two builds only if they agree on this package's
// messages and on the types of the given values. Gob cannot tell that: it drops the fields that the receiver lacks.
func Fingerprint(values ...any) string {
	hash := sha256.New()
	seen := map[reflect.Type]bool{reflect.TypeFor[time.Time](): true}
	for _, value := range append(values, Hello{}, Welcome{}, Order{}, Report{}, Update{}) {
		describe(hash, reflect.TypeOf(value), seen)
	}
	return fmt.Sprintf("%d.%x", version, hash.Sum(nil)[:8])
}

// describe writes what gob sends of a type: the names and kinds of its exported fields, at any depth.
func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	fmt.Fprint(w, t.Kind(), "{")
	defer fmt.Fprint(w, "}")
	switch t.Kind() {
	case reflect.Map:
		describe(w, t.Key(), seen)
		describe(w, t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		describe(w, t.Elem(), seen)
	case reflect.Struct:
		if seen[t] {
			fmt.Fprint(w, t.Name())
			return
		}
		seen[t] = true
		for field := range t.Fields() {
			if field.IsExported() {
				fmt.Fprint(w, field.Name, " ")
				describe(w, field.Type, seen)
			}
		}
	}
}
