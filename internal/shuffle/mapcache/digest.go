package mapcache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
)

// Digest is the first 128 bits of a SHA-256, in hexadecimal.
type Digest string

// DigestOf returns a digest of plain data, which is the same in every process.
//
// It covers every field of a struct, so that a setting which is added to one cannot be forgotten. Fields that
// are zero are left out, so that adding one does not cost users their caches. JSON would not do, as it spoils
// text that is not UTF-8, nor would gob, whose bytes vary.
func DigestOf(values ...any) Digest {
	hash := sha256.New()
	spell(hash, reflect.ValueOf(values))
	return Digest(hex.EncodeToString(hash.Sum(nil)[:16]))
}

// spell writes a value so that no other of its type gives the same text.
func spell(w io.Writer, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			io.WriteString(w, "nil")
		} else {
			spell(w, v.Elem())
		}
	case reflect.Struct:
		io.WriteString(w, "{")
		for i := range v.NumField() {
			if field := v.Field(i); !isEmpty(field) {
				io.WriteString(w, v.Type().Field(i).Name+":")
				spell(w, field)
			}
		}
		io.WriteString(w, "}")
	case reflect.Slice, reflect.Array:
		io.WriteString(w, "[")
		for i := range v.Len() {
			spell(w, v.Index(i))
		}
		io.WriteString(w, "]")
	case reflect.Map:
		var pairs []string
		for key, value := range v.Seq2() {
			var pair strings.Builder
			spell(&pair, key)
			spell(&pair, value)
			pairs = append(pairs, pair.String())
		}
		slices.Sort(pairs)
		spell(w, reflect.ValueOf(pairs))
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		panic("mapcache: " + v.Type().String() + " is not plain data")
	default:
		fmt.Fprintf(w, "%#v,", v)
	}
}

// isEmpty takes an empty list for none, as gob does when a plan travels.
func isEmpty(v reflect.Value) bool {
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}
