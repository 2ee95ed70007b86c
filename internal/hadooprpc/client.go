// Package hadooprpc calls Hadoop's servers over their protobuf RPC: as a named user,
// with a Kerberos ticket, or with a token.
package hadooprpc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/gostream/gostream/internal/conf/backoff"
)

const (
	dialTimeout = 10 * time.Second
	callTimeout = time.Minute
	// leastTimeout is what an impatient client still gives a server to answer.
	leastTimeout = 15 * time.Second
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
)

// Config says whom a Client calls, and as whom.
type Config struct {
	Addresses []string // host:port of a server and its standbys
	Protocol  string   // the Java interface, such as org.apache.hadoop.hdfs.protocol.ClientProtocol
	Login     *Login   // nil for this account, with simple authentication
	Token     *Token   // used in place of the login's own name, ticket or tokens if set

	// With Kerberos on, a token of the login's is used if it has this kind, and is for the alias or
	// for one of the addresses. Otherwise its ticket is used, and the server must be the principal.
	TokenKind, TokenAlias string
	Principal             Principal

	// Patience is how long a call is repeated while no server answers.
	// Each address is tried at least once.
	Patience time.Duration
	// FirstPatience, if shorter, stands for Patience until a call has succeeded,
	// so that a wrong address soon shows. Zero is the same as Patience.
	FirstPatience time.Duration
}

// A Client makes one call at a time, on a connection that it opens when needed.
// It is safe for concurrent use.
type Client struct {
	mu      sync.Mutex
	config  Config
	id      [16]byte
	current int // index of the address in use
	conn    net.Conn
	stream  io.ReadWriter // conn, or what signs or encrypts on top of it
	callID  int32
}

// NewClient returns a client that has not connected yet.
func NewClient(c Config) *Client {
	if c.Login == nil {
		c.Login = Security{}.Login(accountName())
	}
	client := &Client{config: c}
	rand.Read(client.id[:])
	return client
}

// SetToken replaces the token for later connections.
func (c *Client) SetToken(token Token) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.config.Token = &token
}

// Close drops the connection. A later call would open another.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.disconnect()
	return nil
}

func (c *Client) disconnect() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// Call returns the response to a request. After a network error or a standby's
// refusal it sends the request again under the same id, by which a NameNode knows a change
// that it has already made. Another server's method must be safe to repeat.
// Errors name the address; what the server threw is an *Exception.
func (c *Client) Call(ctx context.Context, method string, request Message) (Fields, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	addresses := c.config.Addresses
	giveUp := time.Now().Add(min(c.config.Patience, cmp.Or(c.config.FirstPatience, c.config.Patience)))
	c.callID = (c.callID + 1) & (1<<31 - 1) // negative ids are reserved
	var repeats int32
	for range backoff.Tries(ctx, firstPause, longestPause) {
		var err error
		for untried := len(addresses); untried > 0; repeats++ {
			reused := c.conn != nil
			var response Fields
			if response, err = c.try(ctx, method, request, repeats, min(max(time.Until(giveUp), leastTimeout), callTimeout)); err == nil {
				c.config.FirstPatience = 0
				return response, nil
			}
			if ctx.Err() != nil {
				c.disconnect()
				return Fields{}, context.Cause(ctx)
			}
			if _, ours := errors.AsType[loginError](err); ours {
				return Fields{}, err
			}
			if !isTransient(err) {
				return Fields{}, fmt.Errorf("%s at %s: %w", method, addresses[c.current], err)
			}
			c.disconnect()
			if !reused { // Servers close idle connections, so the failure of an old one says nothing.
				c.current, untried = (c.current+1)%len(addresses), untried-1
			}
		}
		if time.Now().After(giveUp) {
			return Fields{}, &UnreachableError{addresses, err}
		}
	}
	return Fields{}, context.Cause(ctx)
}

// An UnreachableError says that no active server answered in time.
type UnreachableError struct {
	Addresses []string
	Last      error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("no answer from %s: %v", strings.Join(e.Addresses, " or "), e.Last)
}

func (e *UnreachableError) Unwrap() error { return e.Last }

func isTransient(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		Threw(err, "StandbyException") || Threw(err, "RetriableException") ||
		Threw(err, "ObserverRetryOnActiveException") // from a NameNode that serves only the reads of clients that ask for that
}

// Fields of RequestHeaderProto.
const (
	callMethod   = 1
	callProtocol = 2
	callVersion  = 3
)

// try makes the call once. It drops the connection after any error but an exception that the method threw.
func (c *Client) try(ctx context.Context, method string, request Message, repeats int32, timeout time.Duration) (_ Fields, err error) {
	if c.conn == nil {
		dialer := net.Dialer{Timeout: min(timeout, dialTimeout)}
		if c.conn, err = dialer.DialContext(ctx, "tcp", c.config.Addresses[c.current]); err != nil {
			return Fields{}, err
		}
		c.stream = nil
	}
	conn := c.conn
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	conn.SetDeadline(time.Now().Add(timeout))
	var frames []byte
	if c.stream == nil {
		if c.stream, frames, err = c.greet(ctx, conn); err != nil {
			c.disconnect()
			return Fields{}, err
		}
	}
	call := Message{}.Text(callMethod, method).Text(callProtocol, c.config.Protocol).Int(callVersion, 1)
	if _, err := c.stream.Write(appendFrame(frames, requestHeader(c.callID, c.id[:], repeats), call, request)); err != nil {
		c.disconnect()
		return Fields{}, err
	}
	response, err := readReply(c.stream, c.callID)
	e, thrown := errors.AsType[*Exception](err)
	if err != nil && (!thrown || e.fatal) {
		c.disconnect()
	}
	if thrown && e.fatal && strings.Contains(e.Message, "KERBEROS") && !c.config.Login.Kerberos {
		err = errNeedsKerberos
	}
	return response, err
}
