package sasl

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"slices"
	"strings"
)

// Digest is the mechanism DIGEST-MD5 (RFC 2831), by which Hadoop checks every kind of token.
// The server sends a nonce, the client answers with a hash of it and of the password, and the server
// then sends a hash of its own. The password never travels.
type Digest struct {
	User, Password string
	URI            string // SERVICE/SERVER
	Policy         Policy
	Cipher         string // the one to use at the level Privacy if the server has it; otherwise 3des or rc4

	level      Protection
	cipher     string
	sessionKey []byte // H(A1)
	wantProof  string
	proven     bool
}

// qopName returns RFC 2831's word for a level.
func qopName(level Protection) string {
	return map[Protection]string{Authentication: "auth", Integrity: "auth-int", Privacy: "auth-conf"}[level]
}

// Level returns the protection that was chosen.
func (d *Digest) Level() Protection { return d.level }

func (d *Digest) Answer(challenge []byte) ([]byte, error) {
	directives := parseDirectives(string(challenge))
	if d.wantProof == "" {
		return d.respond(directives, rand.Text())
	}
	if d.proven = subtle.ConstantTimeCompare([]byte(directives["rspauth"]), []byte(d.wantProof)) == 1; !d.proven {
		return nil, ErrUnproven
	}
	return nil, nil
}

func (d *Digest) respond(challenge map[string]string, clientNonce string) (_ []byte, err error) {
	if err := d.choose(challenge); err != nil {
		return nil, err
	}
	realm, nonce, qop := challenge["realm"], challenge["nonce"], qopName(d.level)
	d.sessionKey = hashf("%s:%s:%s", hashf("%s:%s:%s", d.User, realm, d.Password), nonce, clientNonce)
	target := d.URI
	if d.level != Authentication {
		target += ":00000000000000000000000000000000"
	}
	proof := func(method string) string {
		return fmt.Sprintf("%x", hashf("%x:%s:00000001:%s:%s:%x", d.sessionKey, nonce, clientNonce, qop, hashf("%s:%s", method, target)))
	}
	d.wantProof = proof("")
	response := fmt.Appendf(nil, `charset=utf-8,username=%q,realm=%q,nonce=%q,nc=00000001,cnonce=%q,digest-uri=%q,response=%s,qop=%s`,
		d.User, realm, nonce, clientNonce, d.URI, proof("AUTHENTICATE"), qop)
	if d.level == Privacy {
		response = fmt.Appendf(response, ",cipher=%q", d.cipher)
	}
	return response, nil
}

// choose picks the level, and for Privacy the cipher. Single DES and the short keys of RC4 are never taken.
func (d *Digest) choose(challenge map[string]string) (err error) {
	list := func(name string) []string { return strings.Fields(strings.ReplaceAll(challenge[name], ",", " ")) }
	var offered Protection
	for _, level := range allLevels {
		if slices.Contains(list("qop"), qopName(level)) || level == Authentication && challenge["qop"] == "" {
			offered |= level
		}
	}
	if d.level, err = d.Policy.Choose(offered); err != nil || d.level != Privacy {
		return err
	}
	for _, d.cipher = range []string{d.Cipher, cipher3DES, cipherRC4} {
		if (d.cipher == cipher3DES || d.cipher == cipherRC4) && slices.Contains(list("cipher"), d.cipher) {
			return nil
		}
	}
	return fmt.Errorf("the server encrypts only with %q, and neither with 3des nor rc4", challenge["cipher"])
}

func (d *Digest) Layer() (Layer, error) {
	switch {
	case !d.proven:
		return nil, ErrUnproven
	case d.level == Authentication:
		return nil, nil
	}
	return newDigestLayer(d.sessionKey, d.cipher, "client-to-server", "server-to-client")
}

func hashf(format string, args ...any) []byte {
	sum := md5.Sum(fmt.Appendf(nil, format, args...))
	return sum[:]
}

// parseDirectives reads a list such as `realm="default",charset=utf-8`.
func parseDirectives(text string) map[string]string {
	directives := map[string]string{}
	for text != "" {
		name, rest, _ := strings.Cut(text, "=")
		end := ","
		if strings.HasPrefix(rest, `"`) {
			rest, end = rest[1:], `"`
		}
		directives[strings.Trim(name, ", \t")], text, _ = strings.Cut(rest, end)
	}
	return directives
}
