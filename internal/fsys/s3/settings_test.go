package s3

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/minio/minio-go/v7"

	"github.com/gostream/gostream/internal/testkit/loopback"
)

// isolate hides this machine's AWS variables, files and role.
func isolate(t *testing.T) {
	loopback.HideAWS(t)
	t.Setenv("HOME", t.TempDir())
}

// setFile makes a file, and sets a variable to its name.
func setFile(t *testing.T, variable, text string) {
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(variable, name)
}

// properties reads words such as "access.key=a", which are short of fs.s3a.
func properties(words string) map[string]string {
	all := map[string]string{}
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(word, "=")
		all[prefix+name] = value
	}
	return all
}

// planned returns a bucket's settings as a job's plan has them.
func planned(t *testing.T, words string) (Settings, error) {
	s, err := ReadSettings("bkt", properties(words))
	if err != nil {
		return s, err
	}
	err = s.Identity.FetchKeys(t.Context())
	return s, err
}

func TestPropertiesComeBeforeVariablesAndFiles(t *testing.T) {
	isolate(t)
	setFile(t, "AWS_SHARED_CREDENTIALS_FILE", "[work]\r\naws_access_key_id = file\r\naws_secret_access_key = file-secret\r\n")
	setFile(t, "AWS_CONFIG_FILE", "[profile work]\nregion = eu-file-1\nendpoint_url = http://file.invalid\n")
	expect := func(words, want string) {
		t.Helper()
		s, err := planned(t, words)
		keys := s.Identity.Keys
		if got := fmt.Sprint(keys.AccessKeyID, " ", keys.SecretAccessKey, " ", keys.SessionToken, " ", s.Region, " ", s.Server, " ", s.Secure); got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	t.Setenv("AWS_PROFILE", "work")
	expect("", "file file-secret  eu-file-1 file.invalid false")

	t.Setenv("AWS_ACCESS_KEY_ID", "env")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "env-secret")
	t.Setenv("AWS_SESSION_TOKEN", "env-token")
	t.Setenv("AWS_ENDPOINT_URL", "https://env.invalid")
	expect("", "env env-secret env-token eu-file-1 env.invalid true")
	expect("session.token=all-token bucket.bkt.access.key=own bucket.bkt.secret.key=own-secret", "own own-secret  eu-file-1 env.invalid true")
	expect("access.key=all secret.key=all-secret endpoint.region=eu-all-1 endpoint=all.invalid:9000 connection.ssl.enabled=false",
		"all all-secret  eu-all-1 all.invalid:9000 false")
}

func TestTheListOfProvidersPicksTheSourceOfKeys(t *testing.T) {
	isolate(t)
	const instance = "org.apache.hadoop.fs.s3a.auth.IAMInstanceCredentialsProvider"
	for list, want := range map[string]KeySource{
		"": FromChain, instance: FromMachine, "com.amazonaws.auth.InstanceProfileCredentialsProvider": FromMachine,
		"org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider," + instance: FromChain, "AnonymousAWSCredentialsProvider": Anonymous,
	} {
		if s, err := ReadSettings("bkt", properties("aws.credentials.provider="+list)); s.Identity.Source != want || err != nil || s.Warnings != nil {
			t.Errorf("%q gives %v, %v, %q", list, s.Identity.Source, err, s.Warnings)
		}
	}
}

func TestTheBucketGoesInTheHostsNameOnRequest(t *testing.T) {
	isolate(t)
	for words, want := range map[string]minio.BucketLookupType{
		"endpoint=store.invalid": minio.BucketLookupAuto, "endpoint=store.invalid path.style.access=false": minio.BucketLookupDNS,
		"endpoint=127.0.0.1:1 path.style.access=false": minio.BucketLookupAuto, "path.style.access=true": minio.BucketLookupPath,
	} {
		if s, err := ReadSettings("bkt", properties(words)); s.Addressing != want || err != nil {
			t.Errorf("%s gives %v, %v", words, s.Addressing, err)
		}
	}
}

func TestBadSettingsAreNamedAndNotShown(t *testing.T) {
	isolate(t)
	if _, err := planned(t, ""); err == nil || !strings.Contains(err.Error(), "AWS_ACCESS_KEY_ID") {
		t.Errorf("no keys gave %v", err)
	}
	for bad := range strings.FieldsSeq(`endpoint=http://me:hunter2@host.invalid multipart.size=1m bucket.bkt.block.size=big acl.default=Mine
		encryption.algorithm=CSE-KMS bucket.bkt.encryption.algorithm=SSE-C aws.credentials.provider=AssumedRoleCredentialProvider secret.key=`) {
		name, _, _ := strings.Cut(bad, "=")
		if _, err := planned(t, "access.key=a secret.key=hunter2 "+bad); err == nil || !strings.Contains(err.Error(), prefix+name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", bad, err)
		}
	}
}

func TestAProtectionThatIsNotGivenIsNamed(t *testing.T) {
	isolate(t)
	for _, words := range []string{
		"bucket.bkt.encryption.key=hunter2", "encryption.context=a=1", "aws.credentials.provider=com.example.Vault", "delegation.token.binding=x",
		"assumed.role.arn=arn:aws:iam::1:role/r aws.credentials.provider=SimpleAWSCredentialsProvider",
	} {
		name, _, _ := strings.Cut(words, "=")
		s, err := planned(t, "access.key=a secret.key=b "+words)
		if err != nil || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], prefix+name) || strings.Contains(s.Warnings[0], "hunter2") {
			t.Errorf("%s gave %q, %v", words, s.Warnings, err)
		}
	}
}

// startSTS starts a mock of STS, and sends every call of AWS's library there. The keys that it gives say what was asked, and by whom.
func startSTS(t *testing.T) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, caller, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		caller, _, _ = strings.Cut(caller, "/")
		name := fmt.Sprintf("%s by %s%s", r.FormValue("RoleArn"), cmp.Or(caller, r.FormValue("WebIdentityToken")), r.FormValue("ExternalId"))
		fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>t</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
			r.FormValue("Action"), name, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	}))
	t.Cleanup(server.Close)
	for _, service := range []string{"STS", "SSO", "SSO_OIDC"} {
		t.Setenv("AWS_ENDPOINT_URL_"+service, server.URL)
	}
	return server.URL
}

const roleProfile = "[default]\nrole_arn = of-profile\nsource_profile = base\n[profile base]\naws_access_key_id = base\naws_secret_access_key = s\n"

func TestRolesAreAssumed(t *testing.T) {
	for want, c := range map[string]struct{ config, webToken, words string }{
		"of-profile by base":                {config: roleProfile},
		"of-web by token":                   {webToken: "token"},
		"of-property by a+id":               {words: "access.key=a secret.key=b assumed.role.arn=of-property assumed.role.external.id=+id"},
		"of-property by of-profile by base": {config: roleProfile, words: "bucket.bkt.assumed.role.arn=of-property aws.credentials.provider=AssumedRoleCredentialProvider"},
	} {
		t.Run(want, func(t *testing.T) {
			isolate(t)
			startSTS(t)
			setFile(t, "AWS_CONFIG_FILE", c.config)
			if c.webToken != "" {
				setFile(t, "AWS_WEB_IDENTITY_TOKEN_FILE", c.webToken)
				t.Setenv("AWS_ROLE_ARN", "of-web")
			}
			s, err := planned(t, c.words)
			if err != nil {
				t.Fatal(err)
			}
			t.Setenv("AWS_CONFIG_FILE", os.DevNull) // as on a cluster's node
			t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "")
			if keys, err := s.Identity.provider().Retrieve(t.Context()); keys.AccessKeyID != want {
				t.Errorf("got %q, %v", keys.AccessKeyID, err)
			}
		})
	}
}

func TestKeysThatEndAreRenewedOnlyAsTheSameIdentity(t *testing.T) {
	isolate(t)
	startSTS(t)
	setFile(t, "AWS_CONFIG_FILE", roleProfile)
	s, err := planned(t, "")
	if err != nil {
		t.Fatal(err)
	}
	s.Identity.Keys.AccessKeyID, s.Identity.Keys.Expires = "old", time.Now()
	renew := func() (aws.Credentials, error) { return s.Identity.provider().Retrieve(t.Context()) }
	if keys, err := renew(); keys.AccessKeyID != "of-profile by base" {
		t.Errorf("got %q, %v", keys.AccessKeyID, err)
	}
	setFile(t, "AWS_CONFIG_FILE", "[default]\naws_access_key_id = node\naws_secret_access_key = s\n")
	if keys, err := renew(); err == nil || !strings.Contains(err.Error(), "cannot be renewed") {
		t.Errorf("a node with keys of its own got %q, %v", keys.AccessKeyID, err)
	}
}

func TestTheChainsOwnErrorIsShown(t *testing.T) {
	for want, profile := range map[string]string{
		"SSO session has expired": "sso_start_url = https://sso.invalid\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = r",
		"parse failed":            "credential_process = echo hunter2",
	} {
		isolate(t)
		startSTS(t)
		setFile(t, "AWS_CONFIG_FILE", "[default]\n"+profile)
		if _, err := planned(t, ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheEndpointOfAllServicesHoldsForRolesToo(t *testing.T) {
	for want, profile := range map[string]string{"of-profile by base": roleProfile, "of-web by token": ""} {
		t.Run(want, func(t *testing.T) {
			isolate(t)
			t.Setenv("AWS_ENDPOINT_URL", startSTS(t))
			os.Unsetenv("AWS_ENDPOINT_URL_STS")
			setFile(t, "AWS_CONFIG_FILE", profile)
			if profile == "" {
				setFile(t, "AWS_WEB_IDENTITY_TOKEN_FILE", "token")
				t.Setenv("AWS_ROLE_ARN", "of-web")
			}
			if s, err := planned(t, ""); s.Identity.Keys.AccessKeyID != want {
				t.Errorf("got %q, %v", s.Identity.Keys.AccessKeyID, err)
			}
		})
	}
}

// startMetadata starts a mock that answers as an instance's metadata service, and at /container as a container's.
func startMetadata(t *testing.T) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const keys = `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": "s", "Token": "t", "Expiration": %q}`
		end := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
		switch r.URL.Path {
		case "/latest/api/token":
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
			fmt.Fprint(w, "session")
		case "/latest/meta-data/iam/security-credentials/":
			fmt.Fprint(w, "role")
		case "/container":
			fmt.Fprintf(w, keys, "container by "+r.Header.Get("Authorization"), end)
		default:
			fmt.Fprintf(w, keys, "instance", end)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.URL)
	return server.URL
}

func TestAMachinesRoleIsUsedAndNotSentToOthers(t *testing.T) {
	for _, words := range []string{"", "aws.credentials.provider=IAMInstanceCredentialsProvider"} {
		t.Run(words, func(t *testing.T) {
			isolate(t)
			url := startMetadata(t)
			if s, err := planned(t, words); err == nil {
				t.Errorf("with the metadata service off, got %+v", s.Identity)
			}
			expect := func(want string) {
				t.Helper()
				s, planErr := planned(t, words)
				keys, err := s.Identity.provider().Retrieve(t.Context())
				if keys.AccessKeyID != want || s.Identity.Keys.HasKeys() || planErr != nil {
					t.Errorf("got %q, %v; the plan has %q", keys.AccessKeyID, cmp.Or(planErr, err), s.Identity.Keys.AccessKeyID)
				}
			}
			t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
			expect("instance")
			t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url+"/container")
			setFile(t, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "pod")
			expect("container by pod")
		})
	}
}
