// Package kerberos logs in from a ticket cache or a keytab, and proves that login to Hadoop's servers.
// gokrb5 talks to the KDC and does the cryptography.
package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// renewalMargin is how long before its end a service ticket is replaced.
const renewalMargin = time.Minute

// A Login is one user's standing with Kerberos. It is safe for concurrent use.
type Login struct {
	Principal string // NAME[/INSTANCE]@REALM

	config    *config.Config
	cachePath string         // read again for each new ticket, so that a later kinit counts
	keytab    *keytab.Keytab // used in place of the cache if set

	mu      sync.Mutex
	tickets map[string]ticket // by service principal
}

type ticket struct {
	messages.Ticket
	key types.EncryptionKey
	end time.Time
}

// Open finds out who the user is, and does not call the KDC yet. With no keytab it reads the ticket cache.
// With a keytab and no principal it takes the keytab's first.
func Open(keytabPath, principal string) (*Login, error) {
	settings, err := loadProfile()
	if err != nil {
		return nil, err
	}
	l := &Login{config: settings.forLibrary(), tickets: map[string]ticket{}}
	if keytabPath != "" {
		return l, l.openKeytab(strings.TrimPrefix(keytabPath, "FILE:"), principal)
	}
	if l.cachePath, err = findCache(settings); err != nil {
		return nil, err
	}
	cache, err := readCache(l.cachePath)
	if err != nil {
		return nil, err
	}
	l.Principal = owner(cache)
	return l, nil
}

// DefaultRealm returns krb5.conf's default realm, or else the user's own.
func (l *Login) DefaultRealm() string {
	_, realm := types.ParseSPNString(l.Principal)
	return cmp.Or(l.config.LibDefaults.DefaultRealm, realm)
}

// RealmOf returns the realm of a server's host.
func (l *Login) RealmOf(host string) string {
	return cmp.Or(l.config.ResolveRealm(host), l.DefaultRealm())
}

func (l *Login) openKeytab(path, principal string) (err error) {
	if l.keytab, err = keytab.Load(path); err != nil {
		if _, unreadable := errors.AsType[*fs.PathError](err); !unreadable {
			err = fmt.Errorf("%s is damaged, or is no keytab", path) // gokrb5's text quotes the keys
		}
		return fmt.Errorf("cannot log in from a keytab: %w", err)
	}
	var held []string
	for _, entry := range l.keytab.Entries {
		name := strings.Join(entry.Principal.Components, "/")
		full := name + "@" + entry.Principal.Realm
		if l.Principal == "" && (principal == "" || principal == name || principal == full) {
			l.Principal, l.config.LibDefaults.DefaultTktEnctypeIDs = full, nil
		}
		if full == l.Principal { // The KDC must answer with a key that we have.
			l.config.LibDefaults.DefaultTktEnctypeIDs = append(l.config.LibDefaults.DefaultTktEnctypeIDs, entry.Key.KeyType)
		}
		held = append(held, full)
	}
	if l.Principal == "" {
		slices.Sort(held)
		return fmt.Errorf("the keytab %s has no key for %q; name one of its principals: %s", path, principal, strings.Join(slices.Compact(held), ", "))
	}
	return nil
}

// findCache returns the file that kinit writes.
func findCache(settings profile) (string, error) {
	uid := strconv.Itoa(os.Getuid())
	usual := "/tmp/krb5cc_" + uid
	name := os.Getenv("KRB5CCNAME")
	if name == "" {
		name = strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{TEMP}", os.TempDir()).
			Replace(cmp.Or(settings.setting("default_ccache_name"), usual))
	}
	kind, path, hasKind := strings.Cut(name, ":")
	switch {
	case !hasKind || strings.Contains(kind, "/"):
		return name, nil
	case kind == "FILE":
		return path, nil
	case kind == "DIR" && strings.HasPrefix(path, ":"):
		return path[1:], nil
	case kind == "DIR":
		primary, _ := os.ReadFile(filepath.Join(path, "primary"))
		return filepath.Join(path, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	}
	if _, err := os.Stat(usual); err == nil && os.Getenv("KRB5CCNAME") == "" {
		return usual, nil // where Hadoop's own client looks, whatever krb5.conf says
	}
	return "", fmt.Errorf("the Kerberos ticket cache is %s, and only a file can be read; run: export KRB5CCNAME=FILE:%s; kinit", name, usual)
}

func readCache(path string) (cache *credentials.CCache, err error) {
	damaged := fmt.Errorf("the Kerberos ticket cache %s is empty or damaged; run kinit", path)
	defer func() {
		if recover() != nil { // gokrb5 reads past the end of a file that is cut short
			cache, err = nil, damaged
		}
	}()
	cache, err = credentials.LoadCCache(path)
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the cluster uses Kerberos, and there is no ticket in %s; run kinit", path)
	case unreadable:
		return nil, fmt.Errorf("cannot read the Kerberos ticket cache: %w; set KRB5CCNAME to a file of your own, and run kinit", err)
	case err != nil:
		return nil, damaged
	}
	return cache, nil
}

func owner(cache *credentials.CCache) string {
	return cache.GetClientPrincipalName().PrincipalNameString() + "@" + cache.GetClientRealm()
}

func grantingService(realm string) types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm)
}

// grantingTicket returns the ticket with which others are asked for.
func (l *Login) grantingTicket(kdc *client.Client) (ticket, error) {
	realm := kdc.Credentials.Domain()
	if l.keytab != nil {
		request, err := messages.NewASReqForTGT(realm, l.config, kdc.Credentials.CName())
		if err != nil {
			return ticket{}, err
		}
		reply, err := kdc.ASExchange(realm, request, 0)
		return ticket{reply.Ticket, reply.DecryptedEncPart.Key, reply.DecryptedEncPart.EndTime}, l.explain(err, l.Principal, realm)
	}
	cache, err := readCache(l.cachePath)
	if err != nil {
		return ticket{}, err
	}
	entry, found := cache.GetEntry(grantingService(realm))
	granting := ticket{key: entry.Key, end: entry.EndTime}
	switch {
	case !found || owner(cache) != l.Principal || granting.Unmarshal(entry.Ticket) != nil:
		return ticket{}, fmt.Errorf("%s has no Kerberos ticket for %s; run kinit", l.cachePath, l.Principal)
	case time.Now().After(granting.end):
		return ticket{}, fmt.Errorf("the Kerberos ticket of %s expired at %s; run kinit", l.Principal, granting.end.Format(time.DateTime))
	}
	return granting, nil
}

// serviceTicket returns a ticket for SERVICE/HOST@REALM.
func (l *Login) serviceTicket(service string) (ticket, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.tickets[service]; time.Until(known.end) > renewalMargin {
		return known, nil
	}
	user, realm := types.ParseSPNString(l.Principal)
	kdc := client.NewWithKeytab(user.PrincipalNameString(), realm, cmp.Or(l.keytab, keytab.New()), l.config, client.DisablePAFXFAST(true))
	defer kdc.Destroy()
	held, err := l.grantingTicket(kdc)
	ask := func(name types.PrincipalName, inRealm string) {
		if err == nil {
			_, reply, refusal := kdc.TGSREQGenerateAndExchange(name, inRealm, held.Ticket, held.key, false)
			held, err = ticket{reply.Ticket, reply.DecryptedEncPart.Key, reply.DecryptedEncPart.EndTime}, l.explain(refusal, service, inRealm)
		}
	}
	name, serviceRealm := types.ParseSPNString(service)
	if serviceRealm != realm { // The user's realm vouches for the user to the cluster's.
		ask(grantingService(serviceRealm), realm)
	}
	ask(name, serviceRealm)
	if err == nil {
		l.tickets[service] = held
	}
	return held, err
}

// explain turns what gokrb5 says of a request to a realm's KDC into one line that tells what to do.
// gokrb5 keeps only the text of the KDC's error.
func (l *Login) explain(err error, wanted, realm string) error {
	if err == nil {
		return nil
	}
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(err.Error(), word) })
	}
	switch {
	case says("KRB_AP_ERR_SKEW", "KRB_AP_ERR_TKT_NYV", "clock skew"):
		return errors.New("clock skew: this machine's clock is too far from the Kerberos KDC's; set it right, as with NTP, and run kinit")
	case says("KRB_AP_ERR_TKT_EXPIRED"):
		return fmt.Errorf("the Kerberos ticket of %s has expired; run kinit", l.Principal)
	case says("KDC_ERR_S_PRINCIPAL_UNKNOWN", "KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return fmt.Errorf("the Kerberos KDC knows no principal %s; check its name and realm in the configuration", wanted)
	case says("KDC_ERR_ETYPE_NOSUPP"):
		return fmt.Errorf("the Kerberos KDC has no AES key for %s; ask its administrator for one", wanted)
	case l.keytab != nil && says("KDC_ERR_PREAUTH_FAILED", "KRB_AP_ERR_BAD_INTEGRITY", "keytab"):
		return fmt.Errorf("the Kerberos KDC does not accept the keytab's key for %s; check for clock skew, or get a new keytab", l.Principal)
	case says("Networking_Error"):
		return l.unreachable(realm)
	}
	return fmt.Errorf("no Kerberos ticket for %s; run kinit: %s", wanted, err)
}

func (l *Login) unreachable(realm string) error {
	for _, known := range l.config.Realms {
		if known.Realm == realm {
			return fmt.Errorf("no answer from the Kerberos KDC at %s; check the kdc of %s in %s", strings.Join(known.KDC, " or "), realm, profilePaths())
		}
	}
	return fmt.Errorf("no Kerberos KDC of %s is to be found; name its kdc under [realms] in %s, or set KRB5_CONFIG to the cluster's krb5.conf", realm, profilePaths())
}
