package loopback

import (
	"net/http"
	"testing"
)

// The test asks only where a request would go, and sends none.
func TestOnlyLoopbackIsReachedDirectly(t *testing.T) {
	for url, direct := range map[string]bool{
		"http://127.0.0.2:9000": true, "http://localhost:1": true, "http://[::1]": true,
		"https://sts.example.invalid": false, "http://192.0.2.1": false, "http://169.254.0.1": false,
	} {
		request, _ := http.NewRequest(http.MethodGet, url, nil)
		if proxy, err := http.ProxyFromEnvironment(request); (proxy == nil) != direct || err != nil {
			t.Errorf("%s goes through %v, %v", url, proxy, err)
		}
	}
}
