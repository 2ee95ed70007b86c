package hadooprpc

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gostream/gostream/internal/hadooprpc/sasl"
)

// Fields and states of RpcSaslProto, and the fields of its SaslAuth.
const (
	saslState   = 2
	saslToken   = 3
	saslMethods = 4

	stateSuccess   = 0
	stateNegotiate = 1
	stateInitiate  = 2
	stateChallenge = 3
	stateResponse  = 4
	stateWrap      = 5

	methodName      = 1
	methodMechanism = 2
	methodService   = 3
	methodServer    = 4
	methodChallenge = 5
)

// Fields of IpcConnectionContextProto and UserInformationProto.
const (
	contextUser     = 2
	contextProtocol = 3

	userEffective = 1
	userReal      = 2
)

var errNeedsKerberos = errors.New("the cluster uses Kerberos; set HADOOP_CONF_DIR to its configuration, where hadoop.security.authentication is kerberos, and run kinit")

// Digest returns the handshake that proves possession of t. uri is SERVICE/SERVER.
func (t Token) Digest(uri string, policy sasl.Policy) *sasl.Digest {
	encode := base64.StdEncoding.EncodeToString
	return &sasl.Digest{User: encode(t.Identifier), Password: encode(t.Password), URI: uri, Policy: policy}
}

// greet logs in on a new connection. It returns the stream that the calls travel on,
// and the bytes to send ahead of the first.
func (c *Client) greet(ctx context.Context, conn io.ReadWriter) (_ io.ReadWriter, ahead []byte, err error) {
	login, token := c.config.Login, c.config.Token
	introduce := func(ahead []byte, user Message) []byte {
		introduction := Message{}.Text(contextProtocol, c.config.Protocol)
		if user != nil {
			introduction = introduction.Bytes(contextUser, user)
		}
		return appendFrame(ahead, requestHeader(contextCallID, c.id[:], 0), introduction)
	}
	if token == nil && !login.Kerberos {
		return conn, introduce([]byte(preamble+authSimple), login.plainUser()), CheckWithoutKerberos(login.Protection)
	}
	if token == nil && c.config.TokenKind != "" {
		if token, err = login.Token(ctx, c.config.TokenKind, c.tokenServices()...); err != nil {
			return nil, nil, err
		}
	}
	if _, err := io.WriteString(conn, preamble+authSASL); err != nil {
		return nil, nil, err
	}
	offer, err := exchangeSASL(conn, Message{}.Int(saslState, stateNegotiate))
	if err != nil {
		return nil, nil, err
	}
	methods := map[string]Fields{}
	for _, method := range offer.Messages(saslMethods) {
		methods[method.Text(methodName)+" "+method.Text(methodMechanism)] = method
	}
	if method, offered := methods["TOKEN DIGEST-MD5"]; offered && token != nil {
		stream, err := authenticate(conn, method, token.Digest(method.Text(methodService)+"/"+method.Text(methodServer), login.Protection))
		if Threw(err, "InvalidToken") && c.config.Token == nil {
			err = fmt.Errorf("the %v has expired or was cancelled; get a new one, or unset %s and run kinit", *token, TokenFileVariable)
		}
		return stream, introduce(nil, nil), err // The token names the user, and the server refuses any other.
	}
	if method, offered := methods["KERBEROS GSSAPI"]; offered && login.Kerberos {
		stream, err := c.logInWithTicket(ctx, conn, method)
		if login.ProxyUser != "" {
			return stream, introduce(nil, Message{}.Text(userEffective, login.ProxyUser)), err
		}
		return stream, introduce(nil, nil), err
	}
	if err := c.checkFallback(); err != nil {
		return nil, nil, err
	}
	if offer.Int(saslState) != stateSuccess { // A server that has no SASL at all says so at once.
		simple := Message{}.Text(methodName, "SIMPLE").Text(methodMechanism, "")
		err = sendSASL(conn, Message{}.Int(saslState, stateInitiate).Bytes(saslMethods, simple))
	}
	return conn, introduce(nil, login.plainUser()), err
}

func (c *Client) tokenServices() []string {
	return append([]string{c.config.TokenAlias}, c.config.Addresses...)
}

// plainUser returns the UserInformationProto of simple authentication.
func (l *Login) plainUser() Message {
	user := Message{}.Text(userEffective, l.User)
	if l.ProxyUser != "" {
		user = user.Text(userReal, l.RealUser())
	}
	return user
}

// checkFallback says whether a server that has Kerberos off may be called.
func (c *Client) checkFallback() error {
	switch login := c.config.Login; {
	case c.config.Token != nil:
		return errors.New("the server takes no token")
	case login.Protection.Least() != sasl.Authentication:
		return fmt.Errorf("the server has Kerberos off, so it cannot give the %s that %s asks for", login.Protection.Least(), login.Protection.Property)
	case !login.AllowSimple:
		return fmt.Errorf("the server has Kerberos off, so it cannot prove who it is; set %s=true to trust it", fallbackProperty)
	}
	return nil
}

func (c *Client) logInWithTicket(ctx context.Context, conn io.ReadWriter, method Fields) (io.ReadWriter, error) {
	user, err := c.config.Login.kerberos()
	if err != nil {
		return nil, err
	}
	principal, err := c.config.Principal.check(ctx, user, c.config.Addresses[c.current], method.Text(methodService)+"/"+method.Text(methodServer))
	if err != nil {
		return nil, err
	}
	mechanism, err := user.Mechanism(principal, c.config.Login.Protection)
	if err != nil {
		return nil, loginError(err.Error())
	}
	stream, err := authenticate(conn, method, mechanism)
	if e, thrown := errors.AsType[*Exception](err); thrown && strings.Contains(e.Message, "GSS initiate failed") {
		// Only the server's log has the cause.
		err = fmt.Errorf("%s refused the Kerberos ticket of %s; check for clock skew between the two machines, then run kinit", principal, user.Principal)
	}
	return stream, err
}

func exchangeSASL(conn io.ReadWriter, request Message) (Fields, error) {
	if err := sendSASL(conn, request); err != nil {
		return Fields{}, err
	}
	return readReply(conn, saslCallID)
}

func sendSASL(conn io.Writer, request Message) error {
	_, err := conn.Write(appendFrame(nil, requestHeader(saslCallID, nil, 0), request))
	return err
}

// authenticate takes a mechanism through its turns, by one of the methods that the server has offered.
func authenticate(conn io.ReadWriter, method Fields, mechanism sasl.Mechanism) (io.ReadWriter, error) {
	chosen := Message{}.Text(methodName, method.Text(methodName)).Text(methodMechanism, method.Text(methodMechanism)).
		Text(methodService, method.Text(methodService)).Text(methodServer, method.Text(methodServer))
	request, challenge := Message{}.Int(saslState, stateInitiate).Bytes(saslMethods, chosen), method.Bytes(methodChallenge)
	for state := int64(stateChallenge); state == stateChallenge; request = (Message{}).Int(saslState, stateResponse) {
		answer, err := mechanism.Answer(challenge)
		if err != nil {
			return nil, err
		}
		reply, err := exchangeSASL(conn, request.Bytes(saslToken, answer))
		if err != nil {
			return nil, err
		}
		state, challenge = reply.Int(saslState), reply.Bytes(saslToken)
	}
	if len(challenge) > 0 { // DIGEST-MD5's proof comes with the verdict.
		if _, err := mechanism.Answer(challenge); err != nil {
			return nil, err
		}
	}
	layer, err := mechanism.Layer()
	if err != nil || layer == nil {
		return conn, err
	}
	receive := func() ([]byte, error) {
		frame, err := readReply(conn, saslCallID)
		if e, thrown := errors.AsType[*Exception](err); thrown { // Anyone could have sent it, so no caller may act on its class.
			return nil, fmt.Errorf("unsigned reply: %s", e)
		}
		if err != nil {
			return nil, err
		}
		return frame.Bytes(saslToken), nil
	}
	send := func(wrapped []byte) error {
		return sendSASL(conn, Message{}.Int(saslState, stateWrap).Bytes(saslToken, wrapped))
	}
	return sasl.NewStream(layer, receive, send), nil
}
