package hadooprpc

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"
)

// A Token is a credential that a Hadoop server issued: whoever has its password may act as its owner, on that
// server and for a time. YARN's containers need tokens even on a cluster with simple authentication.
type Token struct {
	Identifier, Password []byte
	Kind                 string // such as HDFS_DELEGATION_TOKEN
	Service              string // the server that it is for: IP:PORT, several of those with commas, or ha-hdfs:NAME
}

// Fields of TokenProto, CredentialsProto and CredentialsKVProto.
const (
	tokenIdentifier = 1
	tokenPassword   = 2
	tokenKind       = 3
	tokenService    = 4

	credentialsTokens  = 1
	credentialsSecrets = 2

	credentialAlias  = 1
	credentialToken  = 2
	credentialSecret = 3
)

// ParseToken reads a TokenProto.
func ParseToken(f Fields) Token {
	return Token{f.Bytes(tokenIdentifier), f.Bytes(tokenPassword), f.Text(tokenKind), f.Text(tokenService)}
}

// Message returns t as a TokenProto.
func (t Token) Message() Message {
	return Message{}.Bytes(tokenIdentifier, t.Identifier).Bytes(tokenPassword, t.Password).Text(tokenKind, t.Kind).Text(tokenService, t.Service)
}

// Format prints what the token is for, whatever the verb, so that no log can come to hold its password.
func (t Token) Format(out fmt.State, _ rune) { fmt.Fprintf(out, "%s for %s", t.Kind, t.Service) }

// Owner returns the user or principal of a delegation token. Its identifier starts with a version byte and that name.
func (t Token) Owner() string {
	r := writableReader{data: t.Identifier}
	r.take(1)
	return string(r.field())
}

func (t Token) appendWritable(dst []byte) []byte {
	return appendFields(dst, t.Identifier, t.Password, []byte(t.Kind), []byte(t.Service))
}

// URLString returns the token as Hadoop's HTTP servers take it.
func (t Token) URLString() string { return base64.RawURLEncoding.EncodeToString(t.appendWritable(nil)) }

// ParseURLString is the inverse of URLString.
func ParseURLString(text string) (Token, error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	r := writableReader{data: data, damaged: err != nil}
	if token := r.token(); !r.damaged {
		return token, nil
	}
	return Token{}, errors.New("a token is damaged")
}

// Credentials are what a token file holds. Hadoop's Java code looks some entries up by their alias.
//
// The file starts with "HDTS" and a version byte. Version 1 goes on with a CredentialsProto after its length. Version 0 has
//
//	count, and for each token:  alias, identifier, password, kind, service
//	count, and for each secret: alias, bytes
//
// where each item follows its length, and counts and lengths are Hadoop's variable-length integers.
type Credentials struct {
	Tokens  []NamedToken
	secrets [][2][]byte // alias and bytes, which are only passed on
}

// A NamedToken is a token in a token file.
type NamedToken struct {
	Alias string
	Token
}

const tokenFileMagic = "HDTS"

// Add adds a token under the name of its service, as Hadoop does.
func (c *Credentials) Add(t Token) { c.Tokens = append(c.Tokens, NamedToken{t.Service, t}) }

// Without returns c without the tokens of some kinds.
func (c Credentials) Without(kinds ...string) Credentials {
	c.Tokens = slices.DeleteFunc(slices.Clone(c.Tokens), func(t NamedToken) bool { return slices.Contains(kinds, t.Kind) })
	return c
}

// Encode returns a token file of version 0, which every Hadoop reads.
func (c Credentials) Encode() []byte {
	file := appendVInt([]byte(tokenFileMagic+"\x00"), len(c.Tokens))
	for _, t := range c.Tokens {
		file = t.appendWritable(appendFields(file, []byte(t.Alias)))
	}
	file = appendVInt(file, len(c.secrets))
	for _, secret := range c.secrets {
		file = appendFields(file, secret[0], secret[1])
	}
	return file
}

// ReadFile adds what a token file holds.
func (c *Credentials) ReadFile(path string) error {
	file, err := os.ReadFile(path)
	if err == nil && !c.decode(file) {
		return fmt.Errorf("%s is damaged, or is not a file of Hadoop's tokens", path)
	}
	return err
}

func (c *Credentials) decode(file []byte) (whole bool) {
	if body, ok := bytes.CutPrefix(file, []byte(tokenFileMagic+"\x01")); ok {
		message, _, ok := cutDelimited(body)
		for _, entry := range message.Messages(credentialsTokens) {
			c.Tokens = append(c.Tokens, NamedToken{entry.Text(credentialAlias), ParseToken(entry.Message(credentialToken))})
		}
		for _, entry := range message.Messages(credentialsSecrets) {
			c.secrets = append(c.secrets, [2][]byte{entry.Bytes(credentialAlias), entry.Bytes(credentialSecret)})
		}
		return ok && message.Err() == nil
	}
	body, ok := bytes.CutPrefix(file, []byte(tokenFileMagic+"\x00"))
	r := writableReader{data: body, damaged: !ok}
	for left := r.vint(); left > 0 && !r.damaged; left-- {
		c.Tokens = append(c.Tokens, NamedToken{string(r.field()), r.token()})
	}
	for left := r.vint(); left > 0 && !r.damaged; left-- {
		c.secrets = append(c.secrets, [2][]byte{r.field(), r.field()})
	}
	return !r.damaged
}

// A number up to 127 is one byte. A larger one is n big-endian bytes after the byte vintBase - n.
const vintBase = 0x90

func appendVInt(dst []byte, n int) []byte {
	if n <= 127 {
		return append(dst, byte(n))
	}
	size := (bits.Len(uint(n)) + 7) / 8
	for dst = append(dst, byte(vintBase-size)); size > 0; size-- {
		dst = append(dst, byte(n>>(8*(size-1))))
	}
	return dst
}

func appendFields(dst []byte, fields ...[]byte) []byte {
	for _, field := range fields {
		dst = append(appendVInt(dst, len(field)), field...)
	}
	return dst
}

// writableReader reads Hadoop's Writable encoding. After damage it returns zeros.
type writableReader struct {
	data    []byte
	damaged bool
}

func (r *writableReader) take(n int) (taken []byte) {
	if r.damaged = r.damaged || n > len(r.data); r.damaged {
		return nil
	}
	taken, r.data = r.data[:n], r.data[n:]
	return taken
}

// vint reads a count or a length, which has at most three bytes after the first.
func (r *writableReader) vint() (n int) {
	first := r.take(1)
	switch {
	case r.damaged:
	case first[0] <= 127:
		n = int(first[0])
	case first[0] < vintBase-3 || first[0] >= vintBase:
		r.damaged = true
	default:
		for _, b := range r.take(vintBase - int(first[0])) {
			n = n<<8 | int(b)
		}
	}
	return n
}

func (r *writableReader) field() []byte { return r.take(r.vint()) }

func (r *writableReader) token() Token {
	return Token{r.field(), r.field(), string(r.field()), string(r.field())}
}
