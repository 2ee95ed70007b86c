package kerberos

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// useProfile makes text the process's krb5.conf, with $DIR for the folder that it returns.
func useProfile(t *testing.T, text string) (dir string) {
	dir = t.TempDir()
	t.Setenv("KRB5_CONFIG", write(t, filepath.Join(dir, "main.cfg"), strings.ReplaceAll(text, "$DIR", dir)))
	return dir
}

func TestKrb5ConfIsReadAsPeopleWriteIt(t *testing.T) {
	const usual = "[libdefaults]\n default_realm = A.COM\n[realms]\n A.COM = {\n  kdc = one\n  kdc = two:750\n }\n"
	for name, text := range map[string]string{
		"usual":            usual,
		"from Windows":     "\ufeff" + strings.TrimSpace(strings.ReplaceAll(usual, "\n", "\r\n")),
		"Red Hat's":        "includedir $DIR/\nincludedir /absent/\n[logging]\n kdc = FILE:/var/log/kdc.log\n[libdefaults]\n dns_canonicalize_hostname = fallback\n",
		"included":         "include $DIR/site.conf\n[libdefaults]\ndefault_realm = LATER.COM\n",
		"with comments":    "# top\n[libdefaults] ; ours\n#default_realm = B.COM\n\tdefault_realm=A.COM  # live\n[realms]\nA.COM = { # x\nkdc = one # old: three\n;kdc = four\nkdc = two:750\n}",
		"brace below":      "[libdefaults]\ndefault_realm = \"A.COM\"\nempty =\n[realms]\nA.COM =\n{\nkdc = tcp/one\nkdc = two:750\n}*\n",
		"realm on a line":  "[LibDefaults]\ndefault_realm* = A.COM\n[realms]\nB.COM = { kdc = other }\nA.COM = { kdc = one two:750 }\n",
		"with a sub-block": "[libdefaults]\ndefault_realm = A.COM\n[realms]\nA.COM = {\nkdc = one\nauth_to_local_names = {\nkdc = x\n}\nkdc = two:750\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			dir := useProfile(t, text)
			write(t, filepath.Join(dir, "site.conf"), usual)
			write(t, filepath.Join(dir, "old.conf.rpmsave"), "[libdefaults]\ndefault_realm = OLD.COM\n")
			p, err := loadProfile()
			if err != nil {
				t.Fatal(err)
			}
			c := p.forLibrary()
			var kdcs []string
			for _, realm := range c.Realms {
				if realm.Realm == c.LibDefaults.DefaultRealm {
					kdcs = realm.KDC
				}
			}
			if c.LibDefaults.DefaultRealm != "A.COM" || !slices.Equal(kdcs, []string{"one:88", "two:750"}) {
				t.Errorf("the realm is %q, with %q", c.LibDefaults.DefaultRealm, kdcs)
			}
		})
	}
}

func FuzzProfile(f *testing.F) {
	f.Add("[realms]\nA = { kdc = a }\n}\n[domain_realm]\n.a = A\ninclude x\n")
	f.Fuzz(func(t *testing.T, text string) {
		p := profile{}
		if p.parse(text, func(string) error { return nil }, func(string) []string { return nil }) != nil {
			return
		}
		for _, realm := range p.forLibrary().Realms {
			if !strings.Contains(text, realm.Realm) && !strings.Contains(strings.ToLower(text), realm.Realm) {
				t.Errorf("the realm %q is not in the file", realm.Realm)
			}
		}
	})
}

func expectLine(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q", err, want)
	}
}

func TestACacheThatCannotBeUsedGetsOneLineOfAdvice(t *testing.T) {
	dir := useProfile(t, "")
	write(t, filepath.Join(dir, "primary"), "tktA\n")
	for name, want := range map[string]string{
		"FILE:" + dir + "/absent":  "no ticket in " + dir + "/absent; run kinit",
		"DIR:" + dir:               "no ticket in " + dir + "/tktA;",
		"KEYRING:persistent:1000":  "export KRB5CCNAME=FILE:",
		"KCM:":                     "export KRB5CCNAME=FILE:",
		"API:":                     "export KRB5CCNAME=FILE:",
		write(t, dir+"/empty", ""): "empty or damaged; run kinit",
		write(t, dir+"/cut", "\x05\x04\x00\x0c0"): "empty or damaged; run kinit",
	} {
		t.Setenv("KRB5CCNAME", name)
		_, err := Open("", "")
		expectLine(t, err, want)
	}
}

func TestAKeytabOrKDCThatCannotBeUsedGetsOneLineOfAdvice(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	closed.Close()
	dir := useProfile(t, "[libdefaults]\ndns_lookup_kdc = false\n[realms]\nA.COM = {\nkdc = "+closed.Addr().String()+"\n}\n")
	keys := keytab.New()
	for _, realm := range []string{"A.COM", "B.COM"} {
		if err := keys.AddEntry("ann", realm, "password", time.Now(), 1, etypeID.AES128_CTS_HMAC_SHA1_96); err != nil {
			t.Fatal(err)
		}
	}
	encoded, _ := keys.Marshal()
	path := write(t, dir+"/keytab", string(encoded))
	for _, c := range []struct{ keytab, principal, want string }{
		{path, "bob", "name one of its principals: ann@A.COM, ann@B.COM"},
		{write(t, dir+"/text", "ann's password"), "", "is no keytab"},
		{path, "ann", "no answer from the Kerberos KDC at " + closed.Addr().String()},
		{path, "ann@B.COM", "name its kdc under [realms] in " + dir},
	} {
		login, err := Open(c.keytab, c.principal)
		if err == nil {
			_, err = login.Mechanism("nn/host@A.COM", sasl.Policy{})
		}
		expectLine(t, err, c.want)
	}
}

func TestNameRulesGiveTheUser(t *testing.T) {
	const site = `
		RULE:[2:$1/$2@$0]([nd]n/.*@A\.COM)s/.*/hdfs/
		RULE:[1:$1@$0](.*@\QCORP.COM\E$)s/@\QCORP.COM\E$///L
		RULE:[1:$1@$0](.*@B\.COM)s/(.*)@.*/$1_b/ RULE:[2:$2](.*-.*)s/-/_/g
		DEFAULT`
	rules, err := ParseNameRules(strings.ReplaceAll(site, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for principal, want := range map[string]string{
		"nn/host@A.COM": "hdfs", "Ann@CORP.COM": "ann", "ann@B.COM": "ann_b", "x/a-b-c@A.COM": "a_b_c", "Ann/host@A.COM": "Ann", "ann": "ann",
	} {
		if got := rules.UserName(principal, "A.COM"); got != want {
			t.Errorf("%s is %s, want %s", principal, got, want)
		}
	}
	_, err = ParseNameRules("RULE:[1:$1] DEFUALT")
	expectLine(t, err, "this is no rule: DEFUALT")
}

func FuzzNameRules(f *testing.F) {
	f.Add(`RULE:[2:$1@$0](e.*)s/(.)@.*/$1x/g/L DEFAULT`, "etl/host@A.COM")
	f.Fuzz(func(t *testing.T, text, principal string) {
		if rules, err := ParseNameRules(text); err == nil && strings.ContainsAny(rules.UserName(principal, "A.COM"), "/@") {
			t.Errorf("%q is no plain name", rules.UserName(principal, "A.COM"))
		}
	})
}

// The server of this test has not got our key, so nothing that it sends may be taken for its proof, or for a message.
func FuzzServerWithoutTheKey(f *testing.F) {
	f.Add([]byte("\x60\x0f" + mechanismOID + kindReply + "\x6f\x00"))
	for _, flags := range []string{"\x01", "\x03"} {
		f.Add([]byte(wrapID + flags + "\xff\x00\x0c\x00\x1c" + strings.Repeat("\x00", 60)))
	}
	key := types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: []byte("0123456789abcdef")}
	f.Fuzz(func(t *testing.T, token []byte) {
		if (&gssapi{ticket: ticket{key: key}}).checkServer(token) == nil {
			t.Error("the server passed")
		}
		for _, sealed := range []bool{false, true} {
			if _, err := (&wrapper{key: key, sealed: sealed}).Unwrap(bytes.Clone(token)); err == nil {
				t.Error("the message passed")
			}
		}
	})
}
