package hadooprpc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gostream/gostream/internal/conf/props"
)

func sampleToken(service string) Token {
	return Token{[]byte("\x00\x03ann" + strings.Repeat("i", 200)), []byte("swordfish"), HDFSTokenKind, service}
}

// sampleFiles returns one token in a file of each version.
func sampleFiles() (writable, protobuf []byte) {
	token := sampleToken("nn")
	writable = fmt.Appendf(nil, "HDTS\x00\x01\x02nn\x8f\xcd%s\x09swordfish\x15HDFS_DELEGATION_TOKEN\x02nn\x00", token.Identifier)
	message := Message{}.Bytes(credentialsTokens, Message{}.Text(credentialAlias, "nn").Bytes(credentialToken, token.Message()))
	return writable, append(binary.AppendUvarint([]byte("HDTS\x01"), uint64(len(message))), message...)
}

func TestTokenFilesOfBothVersionsAreRead(t *testing.T) {
	writable, protobuf := sampleFiles()
	for _, file := range [][]byte{writable, protobuf} {
		var c Credentials
		if !c.decode(file) || c.Tokens[0].Owner() != "ann" || !bytes.Equal(c.Encode(), writable) {
			t.Errorf("version %d became %q", file[4], c.Encode())
		}
		for length := range file {
			if new(Credentials).decode(file[:length]) {
				t.Errorf("%d bytes of version %d passed for all", length, file[4])
			}
		}
	}
}

func TestALoginHasTheTokensOfEverySource(t *testing.T) {
	file := func(service string) string {
		var c Credentials
		c.Add(sampleToken(service))
		path := filepath.Join(t.TempDir(), "100% "+service)
		if err := os.WriteFile(path, c.Encode(), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	t.Setenv(TokenFileVariable, file("launcher"))
	t.Setenv(TokensVariable, sampleToken("variable").URLString())
	option, _ := props.QualifyCacheURI(file("option"))
	security, err := ReadSecurity(map[string]string{jobTokensProperty: option})
	if err != nil {
		t.Fatal(err)
	}
	for _, service := range []string{"launcher", "variable", "option"} {
		if token, err := security.Login("ann").Token(t.Context(), HDFSTokenKind, service); token == nil || token.Service != service {
			t.Errorf("the token for %s is %v, %v", service, token, err)
		}
	}
	if _, err := ReadSecurity(map[string]string{inlineTokensProperty: "c2VjcmV0"}); err == nil || strings.Contains(err.Error(), "c2VjcmV0") {
		t.Errorf("tokens in a property gave %v", err)
	}
}

func TestNoVerbPrintsAPassword(t *testing.T) {
	var c Credentials
	c.Add(sampleToken("nn"))
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		if got := fmt.Sprintf(verb, c.Tokens[0]); got != "HDFS_DELEGATION_TOKEN for nn" {
			t.Errorf("%s prints %s", verb, got)
		}
	}
}

func FuzzTokenFile(f *testing.F) {
	writable, protobuf := sampleFiles()
	f.Add(writable)
	f.Add(protobuf)
	f.Fuzz(func(t *testing.T, file []byte) {
		var first, second Credentials
		if !first.decode(file) {
			return
		}
		if !second.decode(first.Encode()) || len(second.Tokens) != len(first.Tokens) || !bytes.Equal(second.Encode(), first.Encode()) {
			t.Fatalf("%q does not read back", first.Encode())
		}
		for _, named := range second.Tokens {
			if got, err := ParseURLString(named.URLString()); !reflect.DeepEqual(got, named.Token) || !bytes.Contains(got.Identifier, []byte(got.Owner())) {
				t.Errorf("%v came back as %v, %v", named, got, err)
			}
		}
	})
}
