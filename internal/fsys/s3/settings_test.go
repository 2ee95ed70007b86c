package s3

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// isolate hides this machine's AWS variables and files, and returns the new home.
func isolate(t *testing.T) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	return home
}

func TestPropertiesComeBeforeVariablesAndFiles(t *testing.T) {
	dir := filepath.Join(isolate(t), ".aws")
	os.Mkdir(dir, 0o700)
	for name, text := range map[string]string{
		"credentials": "[work]\r\naws_access_key_id = file\r\naws_secret_access_key = file-secret\r\n",
		"config":      "[profile work]\nregion = eu-file-1\nendpoint_url = http://file.invalid\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	properties := map[string]string{}
	expect := func(want string) {
		t.Helper()
		s := settings{WithEnvironment(properties), "b"}
		keys, err := s.keys()
		if err != nil {
			t.Fatal(err)
		}
		value, _ := keys.credentials().GetWithContext(nil)
		server, _ := s.server()
		if got := strings.Join([]string{value.AccessKeyID, value.SecretAccessKey, value.SessionToken, s.get(region), server.String()}, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	t.Setenv("AWS_PROFILE", "work")
	expect("file file-secret  eu-file-1 http://file.invalid")

	t.Setenv("AWS_ACCESS_KEY_ID", "env")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "env-secret")
	t.Setenv("AWS_SESSION_TOKEN", "env-token")
	t.Setenv("AWS_ENDPOINT_URL", "https://env.invalid")
	expect("env env-secret env-token eu-file-1 https://env.invalid")

	properties["fs.s3a.bucket.b.access.key"], properties["fs.s3a.bucket.b.secret.key"] = "own", "own-secret"
	expect("own own-secret  eu-file-1 https://env.invalid")

	properties = map[string]string{
		"fs.s3a.access.key": "all", "fs.s3a.secret.key": " all-secret\n", "fs.s3a.endpoint.region": "eu-all-1",
		"fs.s3a.endpoint": "all.invalid:9000", "fs.s3a.connection.ssl.enabled": "false",
	}
	expect("all all-secret  eu-all-1 http://all.invalid:9000")
}

func TestInstanceCredentialsAreUsedOnlyWhenAskedFor(t *testing.T) {
	const instance = "org.apache.hadoop.fs.s3a.auth.IAMInstanceCredentialsProvider"
	for list, want := range map[string]bool{
		"":       false,
		instance: true,
		"com.amazonaws.auth.InstanceProfileCredentialsProvider":                   true,
		"\n org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider,\n " + instance: false,
	} {
		if got := (settings{properties: map[string]string{prefix + providers: list}}).usesInstance(); got != want {
			t.Errorf("%q gave %v", list, got)
		}
	}
}

func TestBadSettingsAreNamedAndNotShown(t *testing.T) {
	isolate(t)
	if _, err := ReadSettings("bucket", nil); err == nil || !strings.Contains(err.Error(), "AWS_ACCESS_KEY_ID") {
		t.Errorf("no keys gave %v", err)
	}
	for name, value := range map[string]string{"fs.s3a.endpoint": "http://me:hunter2@host.invalid", "fs.s3a.multipart.size": "1m", "fs.s3a.block.size": "big"} {
		_, err := ReadSettings("bucket", map[string]string{"fs.s3a.access.key": "a", "fs.s3a.secret.key": "hunter2", name: value})
		if err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s=%s gave %v", name, value, err)
		}
	}
}
