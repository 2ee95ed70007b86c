package sasl

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

// The example in section 4 of RFC 2831.
func TestDigestAnswersAsTheRFCDoes(t *testing.T) {
	d := &Digest{User: "chris", Password: "secret", URI: "imap/elwood.innosoft.com"}
	answer, err := d.respond(parseDirectives(`realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`), "OA6MHXh6VqTrRk")
	if err != nil || parseDirectives(string(answer))["response"] != "d388dad90d4bbd760a152321f2143af7" {
		t.Errorf("got %s, %v", answer, err)
	}
	if _, err := d.Layer(); !errors.Is(err, ErrUnproven) {
		t.Errorf("before the server's proof: %v", err)
	}
	if _, err := d.Answer([]byte("rspauth=ea40f60335c427b5527b84dbabcdfffd")); err != nil {
		t.Error(err)
	}
}

func TestAPolicyNeverChoosesLessThanItAsksFor(t *testing.T) {
	for _, c := range []struct {
		value         string
		offered, want Protection
	}{
		{"", Authentication | Privacy, Authentication},
		{"", Privacy, Privacy},
		{" Privacy,\n authentication ", Authentication | Privacy, Privacy},
		{"privacy,authentication", Authentication, Authentication},
		{"integrity", Authentication | Privacy, Privacy},
		{"privacy", Authentication | Integrity, 0},
	} {
		policy, err := ParsePolicy("p", c.value)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := policy.Choose(c.offered); got != c.want || errors.Is(err, ErrMismatch) != (c.want == 0) {
			t.Errorf("%+v gave %d, %v", c, got, err)
		}
	}
	if _, err := ParsePolicy("p", "auth-conf"); err == nil {
		t.Error("an unknown level was taken")
	}
}

// layers returns the two ends of a connection.
func layers(t *testing.T, cipherName string) (client, server Layer) {
	client, clientErr := newDigestLayer([]byte("key"), cipherName, "client-to-server", "server-to-client")
	server, serverErr := newDigestLayer([]byte("key"), cipherName, "server-to-client", "client-to-server")
	if err := errors.Join(clientErr, serverErr); err != nil {
		t.Fatal(err)
	}
	return client, server
}

func TestAStreamCarriesLongWritesAndNoticesAReplay(t *testing.T) {
	text := strings.Repeat("a record\n", 20_000)
	for _, cipherName := range []string{"", cipherRC4, cipher3DES} {
		client, server := layers(t, cipherName)
		var sent [][]byte
		io.WriteString(NewStream(server, nil, func(wrapped []byte) error { sent = append(sent, wrapped); return nil }), text)
		if bytes.Contains(sent[0], []byte("a record")) != (cipherName == "") {
			t.Errorf("cipher %q sent %.20q", cipherName, sent[0])
		}
		sent = append(sent, bytes.Clone(sent[0]))
		got, err := io.ReadAll(NewStream(client, func() (next []byte, _ error) { next, sent = sent[0], sent[1:]; return next, nil }, nil))
		if string(got) != text || !errors.Is(err, ErrTampered) {
			t.Errorf("cipher %q gave %d bytes, %v", cipherName, len(got), err)
		}
	}
}

func FuzzServerWithoutThePassword(f *testing.F) {
	f.Add(`realm="0",nonce="n",qop="auth-conf,auth",cipher="3des,rc4"`, []byte("rspauth=00"))
	f.Add(`nonce=n,qop=auth-int`, bytes.Repeat([]byte{8}, 30))
	f.Fuzz(func(t *testing.T, challenge string, next []byte) {
		d := &Digest{User: "u", Password: "p", Policy: Policy{Levels: []Protection{Integrity}}}
		if _, err := d.Answer([]byte(challenge)); err == nil && d.Level() < Integrity {
			t.Errorf("%s was chosen", d.Level())
		}
		d.Answer(next)
		if _, err := d.Layer(); err == nil {
			t.Error("the server passed")
		}
		for _, cipherName := range []string{"", cipherRC4, cipher3DES} {
			client, _ := layers(t, cipherName)
			if _, err := client.Unwrap(bytes.Clone(next)); err == nil {
				t.Error("the message passed")
			}
		}
	})
}
