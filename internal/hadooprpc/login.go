package hadooprpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gostream/gostream/internal/conf/props"
	"github.com/gostream/gostream/internal/hadooprpc/kerberos"
	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

// HDFSTokenKind is the kind of a NameNode's delegation tokens.
const HDFSTokenKind = "HDFS_DELEGATION_TOKEN"

// A Login is who a process is to Hadoop's servers. It reads tokens and tickets when they are first needed,
// and is safe for concurrent use.
type Login struct {
	Security
	User string // as UserName returns it

	// Credentials returns what the process's token files hold.
	Credentials func() (Credentials, error)

	mu     sync.Mutex
	ticket *kerberos.Login
}

// A loginError is a fault in the user's own ticket, keytab or tokens, whichever server was called. It has no cause
// to unwrap: a keytab that is missing must not pass for a missing file on HDFS.
type loginError string

func (e loginError) Error() string { return string(e) }

// Login returns the login of user, who is s.UserName() where the job is submitted.
func (s Security) Login(user string) *Login {
	files, inline := slices.Concat(splitList(os.Getenv(TokenFileVariable)), s.TokenFiles), splitList(os.Getenv(TokensVariable))
	return &Login{Security: s, User: user, Credentials: sync.OnceValues(func() (held Credentials, _ error) {
		for _, file := range files {
			if strings.HasPrefix(file, "file:") {
				file, _ = props.SplitCacheURI(file)
			}
			// As in Hadoop, a file that is gone is passed over: the launcher that left it may have ended.
			if err := held.ReadFile(strings.TrimPrefix(file, "file:")); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return Credentials{}, loginError("cannot read the tokens: " + err.Error())
			}
		}
		for _, text := range inline {
			token, err := ParseURLString(text)
			if err != nil {
				return Credentials{}, loginError(TokensVariable + ": " + err.Error())
			}
			held.Add(token)
		}
		// Another user's token would make the work that user's.
		held.Tokens = slices.DeleteFunc(held.Tokens, func(t NamedToken) bool { return s.ProxyUser != "" && t.Owner() != s.ProxyUser })
		return held, nil
	})}
}

// kerberos does not remember a failure, so that a program that runs for long profits by a later kinit.
func (l *Login) kerberos() (*kerberos.Login, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ticket == nil {
		opened, err := kerberos.Open(l.Keytab, l.Principal)
		if err != nil {
			return nil, loginError(err.Error())
		}
		l.ticket = opened
	}
	return l.ticket, nil
}

// RealUser returns who has logged in with simple authentication, which differs from User only for a proxy user.
func (l *Login) RealUser() string {
	if l.ProxyUser != "" {
		return accountName()
	}
	return l.User
}

// Token returns the first token of a kind that is for one of the services, or nil. A service that is HOST:PORT
// also stands for IP:PORT. With no service, any token of the kind will do.
func (l *Login) Token(ctx context.Context, kind string, services ...string) (*Token, error) {
	held, err := l.Credentials()
	for _, t := range held.Tokens {
		if t.Kind != kind {
			continue
		}
		named := splitList(strings.ToLower(t.Service))
		isFor := func(service string) bool { return slices.Contains(named, strings.ToLower(service)) }
		isForIP := func(service string) bool { return slices.ContainsFunc(byIP(ctx, service), isFor) }
		if len(services) == 0 || slices.ContainsFunc(services, isFor) || slices.ContainsFunc(services, isForIP) {
			return &t.Token, nil
		}
	}
	return nil, err
}

// byIP returns IP:PORT for each address of HOST:PORT, those of IPv4 first, as Java has them.
func byIP(ctx context.Context, address string) (addresses []string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || strings.Trim(port, "0123456789") != "" {
		return nil
	}
	ips, _ := net.DefaultResolver.LookupHost(ctx, host)
	slices.SortStableFunc(ips, func(a, b string) int { return strings.Count(a, ":") - strings.Count(b, ":") })
	for _, ip := range ips {
		addresses = append(addresses, net.JoinHostPort(ip, port))
	}
	return addresses
}

// TokenService returns the name by which Hadoop's own code looks for the token of the servers at some addresses.
func (s Security) TokenService(ctx context.Context, addresses ...string) string {
	var names []string
	for _, address := range addresses {
		if !s.TokensNameHosts {
			address = cmp.Or(cmp.Or(byIP(ctx, address)...), address)
		}
		names = append(names, strings.ToLower(address))
	}
	return strings.Join(names, ",")
}

// A Principal is the Kerberos name that a server must have.
type Principal struct {
	Property string // such as dfs.namenode.kerberos.principal
	Name     string // SERVICE/HOST@REALM, where _HOST stands for the server's own
	Pattern  string // a glob that, if set, is used in place of Name
}

// ReadPrincipal reads a property and its ".pattern".
func ReadPrincipal(properties map[string]string, property string) Principal {
	return Principal{property, strings.TrimSpace(properties[property]), strings.TrimSpace(properties[property+".pattern"])}
}

func (p Principal) on(host string) string {
	return strings.Replace(p.Name, "/_HOST", "/"+strings.ToLower(strings.TrimSuffix(host, ".")), 1)
}

// At returns the principal of the server at HOST:PORT. As in Hadoop, _HOST is the name that DNS has for the host's address.
func (p Principal) At(ctx context.Context, address string) string {
	host, _, _ := net.SplitHostPort(address)
	if !strings.Contains(p.Name, "/_HOST") {
		return p.Name
	}
	if ip, _, err := net.SplitHostPort(cmp.Or(byIP(ctx, address)...)); err == nil {
		names, _ := net.DefaultResolver.LookupAddr(ctx, ip)
		host = cmp.Or(cmp.Or(names...), host)
	}
	return p.on(host)
}

// check returns the principal to ask a ticket for, if the server at address may be the SERVICE/HOST that it claims to be.
// The handshake then shows whether it is.
func (p Principal) check(ctx context.Context, user *kerberos.Login, address, claimed string) (string, error) {
	_, claimedHost, _ := strings.Cut(claimed, "/")
	_, realm, _ := strings.Cut(p.Name, "@")
	if p.Pattern != "" {
		for _, realm := range []string{realm, user.RealmOf(claimedHost)} {
			if realm != "" && matchesGlob(p.Pattern, claimed+"@"+realm) {
				return claimed + "@" + realm, nil
			}
		}
		return "", fmt.Errorf("the server's Kerberos principal is %s, which %s.pattern (%s) does not allow; check the address and that property", claimed, p.Property, p.Pattern)
	}
	if p.Name == "" {
		return "", fmt.Errorf("%s is not set, so the server, which says it is %s, cannot be checked; use the cluster's own configuration", p.Property, claimed)
	}
	isClaimed := func(principal string) bool {
		name, _, _ := strings.Cut(principal, "@")
		return name == claimed
	}
	if host, _, _ := net.SplitHostPort(address); !isClaimed(p.on(host)) {
		if expected := p.At(ctx, address); !isClaimed(expected) {
			return "", fmt.Errorf("the server's Kerberos principal is %s, but %s expects %s; check the address and that property", claimed, p.Property, expected)
		}
	}
	return claimed + "@" + cmp.Or(realm, user.RealmOf(claimedHost)), nil
}

// matchesGlob knows *, ? and {a,b}. Unlike in a path, * also matches a slash.
func matchesGlob(pattern, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".", `\{`, "(", ",", "|", `\}`, ")", `\[!`, "[^", `\[`, "[", `\]`, "]").Replace(regexp.QuoteMeta(pattern))
	matched, _ := regexp.MatchString("^(?:"+expression+")$", text)
	return matched
}

// Negotiate returns the Kerberos token that logs in to the HTTP server at HOST:PORT.
func (l *Login) Negotiate(ctx context.Context, address string) ([]byte, error) {
	user, err := l.kerberos()
	if err != nil {
		return nil, err
	}
	// The host's name in the URL comes first, as a load balancer's does. Then comes the one in DNS.
	web := Principal{Name: "HTTP/_HOST"}
	host, _, _ := net.SplitHostPort(address)
	mechanism, err := user.Mechanism(web.on(host)+"@"+user.RealmOf(host), sasl.Policy{})
	if err != nil {
		name := web.At(ctx, address)
		mechanism, err = user.Mechanism(name+"@"+user.RealmOf(strings.TrimPrefix(name, "HTTP/")), sasl.Policy{})
	}
	if err != nil {
		return nil, err
	}
	return mechanism.Answer(nil)
}
