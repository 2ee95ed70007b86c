package builtin

import (
	"fmt"
	"strconv"

	"github.com/gostream/gostream/internal/format/writable"
)

// A groupReducer is given the same key throughout a group.
type groupReducer interface {
	Add(key, value writable.Value) error
	End(key writable.Value) error
}

// grouped keeps a group's key for its end.
type grouped struct {
	reducer groupReducer
	key     writable.Value
	open    bool
}

func (g *grouped) Write(key, value writable.Value) error {
	if !g.open {
		g.key, g.open = writable.Value{Type: key.Type, Data: append(g.key.Data[:0], key.Data...)}, true
	}
	return g.reducer.Add(g.key, value)
}

func (g *grouped) EndGroup() error {
	if !g.open {
		return nil
	}
	g.open = false
	return g.reducer.End(g.key)
}

type identityReducer struct{ out writable.Writer }

func (r identityReducer) Add(key, value writable.Value) error { return r.out.Write(key, value) }
func (r identityReducer) End(writable.Value) error            { return nil }

// sumReducer adds numbers of its class's type. Unlike Hadoop's it also adds
// decimal text, which is what commands print, and then gives text.
type sumReducer struct {
	class     Class
	out       writable.Writer
	sum       exactSum
	valueType writable.Type
	number    [8]byte
	text      []byte
}

func (r *sumReducer) Add(key, value writable.Value) error {
	switch r.valueType = value.Type; {
	case value.Type == writable.Text:
		n, err := parseLong(value.Data)
		if err != nil {
			return r.failure(key, err)
		}
		r.sum.Add(n)
	case value.Type == writable.Long && r.class == LongSum, value.Type == writable.Int && r.class == IntSum:
		r.sum.Add(value.Integer())
	default:
		return r.failure(key, fmt.Errorf("cannot add a %s", value.Type))
	}
	return nil
}

func (r *sumReducer) End(key writable.Value) error {
	bits := 64
	if r.class == IntSum {
		bits = 32
	}
	total, err := r.sum.Total(bits)
	if err != nil {
		return r.failure(key, err)
	}
	r.sum = exactSum{}
	switch r.valueType {
	case writable.Long:
		return r.out.Write(key, writable.LongOf(&r.number, total))
	case writable.Int:
		return r.out.Write(key, writable.IntOf(&r.number, int32(total)))
	default:
		r.text = strconv.AppendInt(r.text[:0], total, 10)
		return r.out.Write(key, writable.TextOf(r.text))
	}
}

func (r *sumReducer) failure(key writable.Value, err error) error {
	return fmt.Errorf("%s, key %s: %w", r.class, key.Quote(), err)
}
