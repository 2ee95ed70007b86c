package hdfs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/gostream/gostream/internal/hadooprpc"
)

const (
	keyTokenKind   = "kms-dt"
	defaultKeyPort = "9600"
	keyTimeout     = time.Minute
)

// keyServer is a client of Hadoop's key management server, the KMS.
//
// In an encryption zone each file has a key of its own, with which clients encrypt it. The NameNode holds that key
// only as encrypted with the zone's key, which never leaves the KMS. So a client asks the KMS to decrypt it.
type keyServer struct {
	uri    string     // such as kms://https@host1;host2:9600/kms
	urls   []*url.URL // one for each of its hosts
	login  *hadooprpc.Login
	client *http.Client // its cookie saves logging in again
}

// keyServer returns nil if the cluster has none.
func (h *FS) keyServer(ctx context.Context) (*keyServer, error) {
	defaults, err := h.serverDefaults(ctx)
	if err != nil || !strings.HasPrefix(defaults.keyProvider, "kms://") {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.keys == nil {
		urls, err := parseKeyProvider(defaults.keyProvider)
		if err != nil {
			return nil, err
		}
		cookies, _ := cookiejar.New(nil)
		client := &http.Client{
			Jar: cookies, Timeout: keyTimeout, Transport: &http.Transport{IdleConnTimeout: keyTimeout},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // tokens go nowhere else
		}
		h.keys = &keyServer{defaults.keyProvider, urls, h.login, client}
	}
	return h.keys, nil
}

func parseKeyProvider(uri string) (urls []*url.URL, _ error) {
	scheme, rest, _ := strings.Cut(strings.TrimPrefix(uri, "kms://"), "@")
	authority, path, _ := strings.Cut(rest, "/")
	hosts, port, _ := strings.Cut(authority, ":")
	for host := range strings.SplitSeq(hosts, ";") {
		address, err := url.Parse(scheme + "://" + net.JoinHostPort(host, cmp.Or(port, defaultKeyPort)) + "/" + path)
		if err != nil || host == "" || scheme != "http" && scheme != "https" {
			return nil, fmt.Errorf("the key server is named %q, which is not like kms://https@HOST:9600/kms", uri)
		}
		urls = append(urls, address)
	}
	return urls, nil
}

// fileCipher returns what encrypts or decrypts a file from offset on. It takes a FileEncryptionInfoProto.
func (h *FS) fileCipher(ctx context.Context, info hadooprpc.Fields, offset int64) (cipher.Stream, error) {
	if info.Int(encryptionSuite) != suiteAESCTR {
		return nil, errors.New("the encryption zone's cipher is not AES, the only one that gostream has")
	}
	keys, err := h.keyServer(ctx)
	if keys == nil {
		return nil, cmp.Or(err, errors.New("the path is in an encryption zone, and hadoop.security.key.provider.path names no kms:// server"))
	}
	request := map[string]any{"name": info.Text(encryptionKeyName), "iv": info.Bytes(encryptionIV), "material": info.Bytes(encryptionKey)}
	var reply struct{ Material string }
	resource := "keyversion/" + url.PathEscape(info.Text(encryptionKeyVersion)) + "/_eek"
	if err := keys.call(ctx, resource, url.Values{"eek_op": {"decrypt"}}, request, &reply); err != nil {
		return nil, err
	}
	key, err := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(reply.Material))
	if err != nil {
		return nil, fmt.Errorf("the key server's reply: %w", err)
	}
	return newCTR(key, info.Bytes(encryptionIV), offset)
}

// token returns the process's delegation token for this server, or nil. Older releases name it by an address.
func (k *keyServer) token(ctx context.Context) (*hadooprpc.Token, error) {
	if !k.login.Kerberos {
		return nil, nil
	}
	services := []string{k.uri}
	for _, address := range k.urls {
		services = append(services, address.Host)
	}
	return k.login.Token(ctx, keyTokenKind, services...)
}

// addToken is hadooprpc.Client.AddDelegationToken for the key server. Name services may share one.
func (k *keyServer) addToken(ctx context.Context, to *hadooprpc.Credentials, renewer string) error {
	for _, t := range to.Tokens {
		if t.Service == k.uri {
			return nil
		}
	}
	if own, err := k.token(ctx); own != nil || err != nil {
		return err
	}
	var reply struct{ Token struct{ URLString string } }
	if err := k.call(ctx, "", url.Values{"op": {"GETDELEGATIONTOKEN"}, "renewer": {renewer}}, nil, &reply); err != nil {
		return fmt.Errorf("cannot get a token for the job: %w", err)
	}
	token, err := hadooprpc.ParseURLString(reply.Token.URLString)
	if token.Service = k.uri; err == nil {
		to.Add(token)
	}
	return err
}

// call posts request as JSON, or with none makes a GET. It tries the hosts in turn, from any one, to spread the load.
func (k *keyServer) call(ctx context.Context, resource string, query url.Values, request, reply any) (err error) {
	token, err := k.token(ctx)
	if err != nil {
		return err
	}
	if !k.login.Kerberos {
		query.Set("user.name", k.login.RealUser())
	}
	if k.login.ProxyUser != "" && token == nil {
		query.Set("doAs", k.login.ProxyUser)
	}
	for _, i := range rand.Perm(len(k.urls)) {
		address := k.urls[i].JoinPath("v1/" + resource)
		address.RawQuery = query.Encode()
		if err = k.callHost(ctx, address, token, request, reply); err == nil {
			return nil
		}
		err = fmt.Errorf("the key server at %s: %w", address.Host, err)
	}
	return err
}

func (k *keyServer) callHost(ctx context.Context, address *url.URL, token *hadooprpc.Token, request, reply any) error {
	header := http.Header{"Content-Type": {"application/json"}}
	if token != nil {
		header.Set("X-Hadoop-Delegation-Token", token.URLString())
	}
	status, body, err := k.send(ctx, address, header, request)
	if status == http.StatusUnauthorized && k.login.Kerberos && token == nil {
		var ticket []byte
		if ticket, err = k.login.Negotiate(ctx, address.Host); err != nil {
			return err
		}
		header.Set("Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(ticket))
		status, body, err = k.send(ctx, address, header, request)
	}
	if err != nil {
		return err
	}
	if status == http.StatusOK {
		return json.Unmarshal(body, reply)
	}
	var failure struct{ RemoteException struct{ Message string } }
	json.Unmarshal(body, &failure)
	return fmt.Errorf("status %d: %s", status, cmp.Or(failure.RemoteException.Message, http.StatusText(status)))
}

func (k *keyServer) send(ctx context.Context, address *url.URL, header http.Header, request any) (status int, body []byte, err error) {
	method := http.MethodGet
	if request != nil {
		method = http.MethodPost
		if body, err = json.Marshal(request); err != nil {
			return 0, nil, err
		}
	}
	call, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	call.Header = header.Clone()
	response, err := k.client.Do(call)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxReplySize))
	return response.StatusCode, body, err
}
