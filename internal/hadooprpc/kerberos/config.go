package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

const (
	maxIncludeDepth = 8 // ends a file that includes itself
	maxScopeDepth   = 16
)

// A profile holds the values of krb5.conf, under keys such as "realms EXAMPLE.COM kdc", in the order of the files.
//
// gokrb5's own reader will not do: it skips include and includedir, where Red Hat and SSSD keep the realms,
// and it refuses values that MIT Kerberos takes, such as dns_canonicalize_hostname = fallback.
type profile map[string][]string

func profilePaths() string { return cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf") }

// loadProfile reads the files of $KRB5_CONFIG. A missing one is skipped, since DNS can name the KDCs.
func loadProfile() (profile, error) {
	p := profile{}
	for _, name := range filepath.SplitList(profilePaths()) {
		if err := p.readFile(name, 0); err != nil {
			return nil, fmt.Errorf("cannot read the Kerberos configuration: %w", err)
		}
	}
	return p, nil
}

func (p profile) readFile(name string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", name)
	}
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return p.parse(string(text), func(included string) error { return p.readFile(included, depth+1) }, filesToInclude)
}

// filesToInclude lists a folder as includedir does: names that end in .conf, or that have no dot.
func filesToInclude(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && name[0] != '.' && (strings.HasSuffix(name, ".conf") || !strings.ContainsAny(name, ".~#")) {
			names = append(names, filepath.Join(dir, name))
		}
	}
	return names
}

// statements returns the lines of a file without their comments, and with each brace on a line of its own.
// That also takes what only Java's reader does: a comment after a value, and a realm that is written on one line.
func statements(text string) iter.Seq[string] {
	text = regexp.MustCompile(`(?m)(^|[ \t])[#;].*`).ReplaceAllString(strings.TrimPrefix(text, "\ufeff"), "")
	text = regexp.MustCompile(`=\s*\{`).ReplaceAllString(text, "={\n")
	return strings.Lines(regexp.MustCompile(`[ \t]\}`).ReplaceAllString(text, "\n}"))
}

// parse calls include for each file that text includes, and list for the files of each such folder.
func (p profile) parse(text string, include func(file string) error, list func(dir string) []string) error {
	var scope []string // the section, and then each open brace's name
	for line := range statements(text) {
		line = strings.TrimSpace(line)
		name, value, assigns := strings.Cut(line, "=")
		name, value = strings.TrimRight(name, " \t*"), strings.Trim(strings.TrimSpace(value), `"`)
		var included []string
		switch {
		case line == "":
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			scope = []string{strings.ToLower(strings.TrimSpace(section))}
		case line[0] == '}' && len(scope) > 1:
			scope = scope[:len(scope)-1]
		case assigns && value == "{":
			if scope = append(scope, name); len(scope) > maxScopeDepth {
				return fmt.Errorf("a closing brace is missing before %s", name)
			}
		case assigns:
			key := strings.Join(append(scope, name), " ")
			p[key] = append(p[key], value)
		case strings.HasPrefix(line, "includedir"):
			included = list(strings.TrimSpace(strings.TrimPrefix(line, "includedir")))
		case strings.HasPrefix(line, "include"):
			included = []string{strings.TrimSpace(strings.TrimPrefix(line, "include"))}
		}
		for _, file := range included {
			if err := include(file); err != nil {
				return err
			}
		}
	}
	return nil
}

// setting returns a value of [libdefaults]. As in MIT Kerberos, the first one wins.
func (p profile) setting(name string) string { return cmp.Or(p["libdefaults "+name]...) }

// forLibrary returns what gokrb5 needs to find the KDCs and ask them for tickets.
func (p profile) forLibrary() *config.Config {
	c := config.New()
	c.LibDefaults.DefaultRealm = p.setting("default_realm")
	c.LibDefaults.DNSLookupKDC = !slices.Contains([]string{"false", "no", "off", "n", "0"}, strings.ToLower(p.setting("dns_lookup_kdc")))
	c.LibDefaults.UDPPreferenceLimit = 2 // TCP first, and UDP if that fails: gokrb5 cuts a long datagram short
	// A service ticket's session key must be one for which RFC 4121 defines the wrapping of messages.
	c.LibDefaults.DefaultTGSEnctypeIDs = []int32{
		etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
	}
	for key, values := range p {
		switch words := strings.Fields(key); {
		case len(words) == 2 && words[0] == "domain_realm":
			c.DomainRealm[strings.ToLower(words[1])] = values[0]
		case len(words) == 3 && words[0] == "realms" && words[2] == "kdc":
			realm := config.Realm{Realm: words[1]}
			for _, address := range strings.Fields(strings.ReplaceAll(strings.Join(values, " "), ",", " ")) {
				address = strings.TrimPrefix(strings.TrimPrefix(address, "tcp/"), "udp/")
				if _, _, err := net.SplitHostPort(address); err != nil {
					address += ":88"
				}
				realm.KDC = append(realm.KDC, address)
			}
			c.Realms = append(c.Realms, realm)
		}
	}
	return c
}
