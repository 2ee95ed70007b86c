package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// renewEarly is how long before they expire temporary keys are renewed.
const renewEarly = time.Minute

// Identity says whose keys sign the requests.
type Identity struct {
	Source KeySource
	// Keys are those of the properties, or those that FetchKeys has got from AWS's chain.
	Keys aws.Credentials
	// Role, if it has an ARN, is assumed with those keys.
	Role Role
}

// KeySource is where keys come from.
type KeySource int

const (
	// FromChain is AWS's own search: variables, web identity, the profile (keys, a role, SSO or a process), and the machine's role.
	FromChain KeySource = iota
	FromProperties
	FromMachine // the role of the instance or container, and nothing else
	Anonymous
)

// Role is what fs.s3a.assumed.role.* ask of STS.
type Role struct {
	ARN, SessionName, ExternalID, Policy string
	Duration                             time.Duration
	Endpoint, Region                     string // of STS; empty for AWS's settings
}

func (r *settingsReader) identity() Identity {
	var id Identity
	listProperty, classes := r.providers("aws.credentials.provider")
	roleProperty, arn := r.find("assumed.role.arn")
	wantsRole := slices.ContainsFunc(classes, namedFor("AssumedRole"))
	switch {
	case arn != "" && (wantsRole || len(classes) == 0):
		id.Role = r.role(arn)
		_, classes = r.providers("assumed.role.credentials.provider")
	case arn != "":
		r.warn("%s has no effect, because %s does not name AssumedRoleCredentialProvider", roleProperty, listProperty)
	case wantsRole:
		r.fail("%s names AssumedRoleCredentialProvider, so %s must be set", listProperty, roleProperty)
	}
	for _, name := range []string{"delegation.token.binding", "security.credential.provider.path"} {
		if property, value := r.find(name); value != "" {
			r.warn("%s has no effect: keys come from the properties, or from AWS's variables, files and roles", property)
		}
	}

	// Hadoop's default list has the machine's provider among others, which does not ask for it alone.
	allAre := func(words ...string) bool {
		return len(classes) > 0 && !slices.ContainsFunc(classes, func(class string) bool { return !namedFor(words...)(class) })
	}
	accessProperty, access := r.find("access.key")
	secretProperty, secret := r.find("secret.key")
	switch {
	case allAre("IAMInstance", "InstanceProfile", "Container"):
		id.Source = FromMachine
	case allAre("Anonymous"):
		id.Source = Anonymous
	case access != "" && secret != "":
		tokenProperty, token := r.find("session.token")
		if own := r.bucketPrefix(); strings.HasPrefix(accessProperty, own) && !strings.HasPrefix(tokenProperty, own) {
			token = "" // another key's token would be refused
		}
		id.Source, id.Keys = FromProperties, aws.Credentials{AccessKeyID: access, SecretAccessKey: secret, SessionToken: token}
	case access != "" || secret != "":
		r.fail("%s and %s must both be set, or neither", accessProperty, secretProperty)
	}
	return id
}

// providers returns a list of Hadoop's credential providers, and warns of those that gostream has nothing like.
func (r *settingsReader) providers(name string) (property string, classes []string) {
	property, list := r.find(name)
	classes = strings.Fields(strings.ReplaceAll(list, ",", " "))
	isKnown := namedFor("SimpleAWS", "TemporaryAWS", "EnvironmentVariable", "Profile", "Default", "WebIdentity", "IAMInstance", "Container", "Anonymous", "AssumedRole")
	for _, class := range classes {
		if !isKnown(class) {
			r.warn("%s in %s has no effect: keys come from the properties, or from AWS's variables, files and roles", class, property)
		}
	}
	return property, classes
}

// namedFor returns a test of whether a Java class has one of the words in its name.
func namedFor(words ...string) func(class string) bool {
	return func(class string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(class, word) })
	}
}

func (r *settingsReader) role(arn string) Role {
	get := func(name string) string { return r.get("assumed.role." + name) }
	role := Role{
		ARN: arn, SessionName: cmp.Or(get("session.name"), "gostream"), ExternalID: get("external.id"), Policy: get("policy"),
		Endpoint: get("sts.endpoint"), Region: get("sts.endpoint.region"),
	}
	if role.Endpoint != "" && !strings.Contains(role.Endpoint, "://") {
		role.Endpoint = "https://" + role.Endpoint
	}
	property, text := r.find("assumed.role.session.duration")
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	var err error
	if role.Duration, err = time.ParseDuration(cmp.Or(text, "1h")); err != nil {
		r.fail("%s is %q, but must be like 900s, 30m or 1h", property, text)
	}
	return role
}

// FetchKeys checks that the identity can get keys, which may take a call to STS or SSO. It keeps those that AWS's
// chain gave, for machines that lack this one's variables and files; but a machine's own role stays with that machine.
func (id *Identity) FetchKeys(ctx context.Context) (err error) {
	if id.Source == FromChain {
		if id.Keys, err = fromChain(ctx); err != nil {
			return err
		}
	}
	if id.Role.ARN != "" || id.Source == FromMachine {
		_, err = id.provider().Retrieve(ctx)
	}
	if id.Keys.Source == ec2rolecreds.ProviderName || id.Keys.Source == endpointcreds.ProviderName {
		id.Keys = aws.Credentials{}
	}
	return err
}

// provider returns the source of the keys that sign requests. It renews temporary ones.
func (id Identity) provider() aws.CredentialsProvider {
	cached := func(p aws.CredentialsProvider) aws.CredentialsProvider {
		return aws.NewCredentialsCache(p, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewEarly })
	}
	own := cached(aws.CredentialsProviderFunc(id.ownKeys))
	if id.Role.ARN == "" {
		return own
	}
	return cached(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) { return id.Role.assume(ctx, own) }))
}

// ownKeys returns the keys from before any role is assumed.
func (id Identity) ownKeys(ctx context.Context) (aws.Credentials, error) {
	switch {
	case id.Source == Anonymous:
		return aws.Credentials{}, nil
	case id.Source == FromMachine:
		return fromMachine(ctx)
	case !id.Keys.HasKeys():
		return fromChain(ctx)
	case !id.Keys.CanExpire || time.Until(id.Keys.Expires) > renewEarly:
		return id.Keys, nil
	}
	// On a cluster's node the chain may end at the node's own role, which is somebody else.
	renewed, err := fromChain(ctx)
	if err == nil && renewed.Source != id.Keys.Source {
		err = fmt.Errorf("the keys here come from %s, and not from %s", renewed.Source, id.Keys.Source)
	}
	if err != nil {
		return aws.Credentials{}, fmt.Errorf("the job's temporary S3 keys end at %s, and cannot be renewed on this machine: %w", id.Keys.Expires.Format(time.RFC3339), err)
	}
	return renewed, nil
}

func fromChain(ctx context.Context) (aws.Credentials, error) {
	variables, _ := config.NewEnvConfig()
	if variables.Credentials.HasKeys() { // whatever is wrong with the profile
		return variables.Credentials, nil
	}
	// The library makes the chain's STS clients before it reads AWS_ENDPOINT_URL, so they would call AWS itself.
	redirected := func(client *sts.Client) *sts.Client {
		return sts.New(client.Options(), func(o *sts.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, optional(variables.BaseEndpoint)) })
	}
	loaded, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(defaultRegion),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = redirected(client)
			}
		}),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = redirected(client)
			}
		}))
	if err != nil {
		return aws.Credentials{}, fmt.Errorf("cannot read AWS's configuration: %w", err)
	}
	keys, err := loaded.Credentials.Retrieve(ctx)
	switch {
	case err == nil || ctx.Err() != nil:
		return keys, cmp.Or(context.Cause(ctx), err)
	case aws.IsCredentialsProvider(loaded.Credentials, (*ec2rolecreds.Provider)(nil)): // the chain's last resort
		return keys, errors.New("no S3 keys were found, and this machine has no role: set fs.s3a.access.key and fs.s3a.secret.key, or AWS_ACCESS_KEY_ID and " +
			"AWS_SECRET_ACCESS_KEY, or fill in the profile in ~/.aws; for a public bucket, set fs.s3a.aws.credentials.provider to AnonymousAWSCredentialsProvider")
	}
	// After these words the library quotes what a credential_process printed.
	text, _, _ := strings.Cut(err.Error(), " of process output")
	return keys, errors.New("cannot get S3 keys: " + text)
}

// fromMachine returns the keys of the container's role if there is one, and else those of the instance's.
func fromMachine(ctx context.Context) (aws.Credentials, error) {
	variables, _ := config.NewEnvConfig()
	endpoint := variables.ContainerCredentialsEndpoint
	if path := variables.ContainerCredentialsRelativePath; path != "" {
		endpoint = credentials.DefaultECSRoleEndpoint + path
	}
	if endpoint == "" {
		return ec2rolecreds.New().Retrieve(ctx)
	}
	token := variables.ContainerAuthorizationToken
	if file := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); file != "" {
		content, err := os.ReadFile(file)
		if err != nil {
			return aws.Credentials{}, err
		}
		token = string(content)
	}
	return endpointcreds.New(endpoint, func(o *endpointcreds.Options) { o.AuthorizationToken = token }).Retrieve(ctx)
}

// optional returns text as AWS's library takes a value that may be absent.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (r Role) assume(ctx context.Context, keys aws.CredentialsProvider) (aws.Credentials, error) {
	loaded, err := config.LoadDefaultConfig(ctx, config.WithCredentialsProvider(keys), config.WithRegion(r.Region), config.WithDefaultRegion(defaultRegion))
	if err != nil {
		return aws.Credentials{}, fmt.Errorf("cannot read AWS's configuration: %w", err)
	}
	client := sts.NewFromConfig(loaded, func(o *sts.Options) { o.BaseEndpoint = cmp.Or(optional(r.Endpoint), o.BaseEndpoint) })
	assumed, err := stscreds.NewAssumeRoleProvider(client, r.ARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration, o.ExternalID, o.Policy = r.SessionName, r.Duration, optional(r.ExternalID), optional(r.Policy)
	}).Retrieve(ctx)
	if err != nil {
		return assumed, fmt.Errorf("cannot assume the role %s (%sassumed.role.arn): %v", r.ARN, prefix, err) // not wrapped: the library has retried
	}
	return assumed, nil
}

// signingKeys lets the S3 library sign with an AWS provider's keys, which that provider caches.
type signingKeys struct{ aws.CredentialsProvider }

func (k signingKeys) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return k.Retrieve()
}

func (signingKeys) IsExpired() bool { return true }

func (k signingKeys) Retrieve() (credentials.Value, error) {
	keys, err := k.CredentialsProvider.Retrieve(context.Background())
	if err != nil {
		return credentials.Value{}, cmp.Or(errors.Unwrap(err), err) // less the cache's "failed to refresh"
	}
	value := credentials.Value{AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, SignerType: credentials.SignatureV4}
	if !keys.HasKeys() {
		value.SignerType = credentials.SignatureAnonymous
	}
	return value, nil
}
