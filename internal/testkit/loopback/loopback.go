// Package loopback keeps tests away from AWS and from the machine's metadata service.
//
// Every HTTP client of the S3 library and of AWS's (S3, STS, SSO, OIDC, sign-in, container and instance roles) asks
// http.ProxyFromEnvironment where to connect, and that never picks a proxy for loopback. So a proxy that cannot
// exist makes every other request fail, before its host is even looked up.
package loopback

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
)

// deadProxy has the one port on which nothing can listen.
const deadProxy = "http://127.0.0.1:0"

var fence = map[string]string{"HTTP_PROXY": deadProxy, "HTTPS_PROXY": deadProxy, "NO_PROXY": "localhost"}

// init fences the process that imports this package. Go reads the variables only once, so they can be put back
// for the test's other children, such as the go command.
func init() {
	for name, value := range fence {
		if old, wasSet := os.LookupEnv(name); wasSet {
			defer os.Setenv(name, old)
		} else {
			defer os.Unsetenv(name)
		}
		os.Setenv(name, value)
	}
	http.ProxyFromEnvironment(&http.Request{URL: &url.URL{}})
}

// HideAWS hides this machine's AWS variables, files and role from the test, and fences the programs that it starts.
func HideAWS(t testing.TB) {
	proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: "https", Host: "example.invalid"}})
	if proxy == nil || proxy.String() != deadProxy {
		t.Fatal("this process can reach other hosts: its proxy was chosen before the fence was put up")
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // so that it comes back after the test
			os.Unsetenv(name)
		}
	}
	for name, value := range fence {
		t.Setenv(name, value)
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
}
