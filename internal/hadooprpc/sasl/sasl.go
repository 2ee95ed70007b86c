// Package sasl is the client's side of SASL (RFC 4422) as Hadoop uses it: a handshake that proves who
// both ends are, and then a layer that signs or encrypts all that follows.
package sasl

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Protection is how well a connection is guarded. Each level includes those before it.
// The values are the bits of RFC 4752.
type Protection uint8

const (
	Authentication Protection = 1 << iota // both ends are known, and the bytes travel as they are
	Integrity                             // every message is signed
	Privacy                               // every message is encrypted too
)

var allLevels = []Protection{Authentication, Integrity, Privacy}

// String returns Hadoop's word for p.
func (p Protection) String() string {
	switch p {
	case Integrity:
		return "integrity"
	case Privacy:
		return "privacy"
	}
	return "authentication"
}

// A Policy is the protection that a property asks for.
type Policy struct {
	Property string
	Levels   []Protection // in order of preference; empty if the property is not set
}

// ParsePolicy reads a list such as "privacy,integrity", in any case.
func ParsePolicy(property, value string) (Policy, error) {
	policy := Policy{Property: property}
	for _, word := range strings.Fields(strings.ReplaceAll(value, ",", " ")) {
		i := slices.IndexFunc(allLevels, func(p Protection) bool { return strings.EqualFold(p.String(), word) })
		if i < 0 {
			return policy, fmt.Errorf("%s is %q, and must list authentication, integrity or privacy", property, value)
		}
		policy.Levels = append(policy.Levels, allLevels[i])
	}
	return policy, nil
}

// Least returns the weakest level that the policy accepts.
func (p Policy) Least() Protection {
	if len(p.Levels) == 0 {
		return Authentication
	}
	return slices.Min(p.Levels)
}

// Choose picks one of the levels whose bits the server offers: the first that the policy lists,
// or else one that is stronger than the policy asks for. It never picks a weaker one.
func (p Policy) Choose(offered Protection) (Protection, error) {
	var names []string
	for _, level := range slices.Concat(p.Levels, allLevels) {
		if offered&level == 0 {
			continue
		}
		if level >= p.Least() {
			return level, nil
		}
		names = append(names, level.String())
	}
	return 0, fmt.Errorf("%s asks for %s, but the server offers only %s; %w",
		p.Property, p.Least(), cmp.Or(strings.Join(names, " and "), "levels that are unknown"), ErrMismatch)
}

// A Mechanism is one handshake.
type Mechanism interface {
	// Answer takes the server's next message and returns the reply to it.
	Answer(challenge []byte) ([]byte, error)
	// Layer fails unless the server has proved itself. It returns nil at the level Authentication.
	Layer() (Layer, error)
}

// A Layer protects the messages of one connection, which must be unwrapped in the order in which they were wrapped.
// One Wrap and one Unwrap may run at the same time.
type Layer interface {
	Wrap(message []byte) ([]byte, error)
	// Unwrap may overwrite wrapped.
	Unwrap(wrapped []byte) ([]byte, error)
}

var (
	// ErrMismatch ends the error for a server that cannot give the protection that is asked for.
	ErrMismatch = errors.New("use the cluster's own configuration")
	// ErrUnproven means that the server ended the handshake without showing that it holds the secret.
	ErrUnproven = errors.New("the server did not prove who it is")
	// ErrTampered means that a message failed its check.
	ErrTampered = errors.New("a message was changed on its way from the server")
)

// maxMessage leaves room for any layer's overhead in the 64 KiB that Java's servers announce as their buffer.
const maxMessage = 64<<10 - 128

// NewStream returns a stream of bytes that travels as wrapped messages, which receive and send carry.
func NewStream(layer Layer, receive func() ([]byte, error), send func([]byte) error) io.ReadWriter {
	return &stream{layer: layer, receive: receive, send: send}
}

type stream struct {
	layer   Layer
	receive func() ([]byte, error)
	send    func([]byte) error
	unread  []byte
}

func (s *stream) Read(data []byte) (int, error) {
	for len(s.unread) == 0 {
		wrapped, err := s.receive()
		if err != nil {
			return 0, err
		}
		if s.unread, err = s.layer.Unwrap(wrapped); err != nil {
			return 0, err
		}
	}
	n := copy(data, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *stream) Write(data []byte) (written int, _ error) {
	for message := range slices.Chunk(data, maxMessage) {
		wrapped, err := s.layer.Wrap(message)
		if err == nil {
			err = s.send(wrapped)
		}
		if err != nil {
			return written, err
		}
		written += len(message)
	}
	return written, nil
}
