package hadooprpc

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"

	"github.com/gostream/gostream/internal/hadooprpc/kerberos"
	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

const (
	// TokenFileVariable names the token file of a container, or of a launcher such as Oozie.
	TokenFileVariable = "HADOOP_TOKEN_FILE_LOCATION"
	// TokensVariable holds tokens themselves, as Token.URLString gives them, with commas between.
	TokensVariable = "HADOOP_TOKEN"
)

const (
	methodProperty       = "hadoop.security.authentication"
	protectionProperty   = "hadoop.rpc.protection"
	inlineTokensProperty = "hadoop.tokens"
	proxyUserProperty    = "gostream.proxy.user"
	keytabProperty       = "gostream.kerberos.keytab"
	principalProperty    = "gostream.kerberos.principal"
	jobTokensProperty    = "mapreduce.job.credentials.binary" // which -tokenCacheFile sets
	tokenFilesProperty   = "hadoop.token.files"
	fallbackProperty     = "ipc.client.fallback-to-simple-auth-allowed"
	nameRulesProperty    = "hadoop.security.auth_to_local"
)

// Security says how a client proves who it is, and how its connections are protected.
// It names files and holds no secret, so it may travel with a job.
type Security struct {
	Kerberos        bool
	Protection      sasl.Policy
	AllowSimple     bool   // with Kerberos on, a server that has it off may still be called
	NameRules       string // see kerberos.NameRules
	TokensNameHosts bool   // a token's service is HOST:PORT, and not IP:PORT

	// The rest holds only on the machine where the job is submitted.
	ProxyUser         string // whom the user who has logged in acts as
	Keytab, Principal string // with no keytab, the ticket cache is used
	TokenFiles        []string
}

// ReadSecurity checks the properties and the environment's variables. It opens no file.
func ReadSecurity(properties map[string]string) (s Security, err error) {
	text := func(name string) string { return strings.TrimSpace(properties[name]) }
	s = Security{
		Kerberos:        strings.EqualFold(text(methodProperty), "kerberos"),
		AllowSimple:     strings.EqualFold(text(fallbackProperty), "true"),
		NameRules:       text(nameRulesProperty),
		TokensNameHosts: strings.EqualFold(text("hadoop.security.token.service.use_ip"), "false"),
		ProxyUser:       cmp.Or(text(proxyUserProperty), os.Getenv("HADOOP_PROXY_USER")),
		Keytab:          cmp.Or(text(keytabProperty), os.Getenv("KRB5KEYTAB"), os.Getenv("KRB5_CLIENT_KTNAME")),
		Principal:       cmp.Or(text(principalProperty), os.Getenv("KRB5PRINCIPAL")),
		TokenFiles:      splitList(text(jobTokensProperty) + "," + text(tokenFilesProperty)),
	}
	if !s.Kerberos && !strings.EqualFold(cmp.Or(text(methodProperty), "simple"), "simple") {
		return s, fmt.Errorf("%s is %q, and must be simple or kerberos", methodProperty, text(methodProperty))
	}
	if text(inlineTokensProperty) != "" {
		return s, fmt.Errorf("%s is refused, as a job's properties are stored and shown; put the tokens in a file, and name it with -tokenCacheFile", inlineTokensProperty)
	}
	if s.Kerberos {
		if _, err := kerberos.ParseNameRules(s.NameRules); err != nil {
			return s, fmt.Errorf("%s: %w", nameRulesProperty, err)
		}
	}
	s.Protection, err = sasl.ParsePolicy(protectionProperty, text(protectionProperty))
	return s, err
}

// CheckWithoutKerberos fails if a connection with simple authentication, which has no key to sign or encrypt with,
// gives less than the policy asks for. Hadoop's own client goes on in clear.
func CheckWithoutKerberos(policy sasl.Policy) error {
	if policy.Least() == sasl.Authentication {
		return nil
	}
	return fmt.Errorf("%s asks for %s, which needs Kerberos, and %s is simple; go on without it by -D %[1]s=authentication, or %[4]w",
		policy.Property, policy.Least(), methodProperty, sasl.ErrMismatch)
}

// OnNode returns s for a job's coordinator and workers, which act as the job's user, with the tokens that they were given.
func (s Security) OnNode() Security {
	s.ProxyUser, s.Keytab, s.Principal, s.TokenFiles = "", "", "", nil
	return s
}

// SubmitterProperties returns the properties behind what OnNode leaves out.
func SubmitterProperties() []string {
	return []string{proxyUserProperty, keytabProperty, principalProperty, jobTokensProperty, tokenFilesProperty}
}

// UserName returns the name under which the cluster knows this process's work.
// If Kerberos has no answer it is the account's: the lack of a ticket shows when a server is called.
func (s Security) UserName() string {
	if s.ProxyUser != "" {
		return s.ProxyUser
	}
	if !s.Kerberos {
		return accountName()
	}
	login := s.Login("")
	held, _ := login.Credentials()
	rules, _ := kerberos.ParseNameRules(s.NameRules)
	for _, t := range held.Tokens { // A token is used before a ticket.
		if t.Kind == HDFSTokenKind {
			_, realm, _ := strings.Cut(t.Owner(), "@")
			return rules.UserName(t.Owner(), realm)
		}
	}
	if user, err := login.kerberos(); err == nil {
		return rules.UserName(user.Principal, user.DefaultRealm())
	}
	return accountName()
}

// accountName returns whom a server with simple authentication is told that it is talking to.
func accountName() string {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	// A static binary sees only /etc/passwd. id(1) sees the accounts of LDAP and SSSD too.
	if name, err := exec.Command("id", "-un").Output(); err == nil {
		return strings.TrimSpace(string(name))
	}
	return cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME"), strconv.Itoa(os.Getuid()))
}

func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
