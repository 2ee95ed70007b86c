// Package wire connects a cluster job's coordinator with its workers and clients.
//
// Messages are gob values over TLS. Both ends derive one key pair from the job's secret and accept
// no peer with another, so nothing is read from, or told to, a process that lacks the secret.
package wire

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/gob"
	"errors"
	"net"
	"sync"
	"time"
)

// Heartbeat is how often each end sends something, if only an empty message.
const Heartbeat = 500 * time.Millisecond

const dialLimit = 10 * time.Second

// Key lets a process take part in one job.
type Key struct {
	Secret  [ed25519.SeedSize]byte
	Silence time.Duration // after this long without a message the peer is taken for dead
}

// NewKey returns a key with a random secret.
func NewKey(silence time.Duration) Key {
	k := Key{Silence: silence}
	rand.Read(k.Secret[:])
	return k
}

func (k Key) tlsConfig() (*tls.Config, error) {
	private := ed25519.NewKeyFromSeed(k.Secret[:])
	public := private.Public().(ed25519.PublicKey)
	blank := &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, blank, blank, public, private)
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // there is no authority: the key itself is checked below
		VerifyConnection: func(state tls.ConnectionState) error {
			if !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the peer belongs to another job")
			}
			return nil
		},
	}, err
}

// Conn carries messages. Send and Close are safe for concurrent use; one goroutine may Receive.
type Conn struct {
	conn    *tls.Conn
	decoder *gob.Decoder

	sending sync.Mutex
	encoder *gob.Encoder
}

func newConn(conn *tls.Conn) *Conn {
	return &Conn{conn: conn, decoder: gob.NewDecoder(conn), encoder: gob.NewEncoder(conn)}
}

// Dial connects to a coordinator and introduces the caller.
func Dial(ctx context.Context, address string, key Key, hello Hello) (*Conn, error) {
	config, err := key.tlsConfig()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := newConn(tls.Client(watchedConn{conn, key.Silence}, config))
	if err = c.conn.HandshakeContext(ctx); err == nil {
		err = c.Send(hello)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Send writes one message.
func (c *Conn) Send(message any) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.encoder.Encode(message)
}

// Receive reads the next message into a zero value.
func (c *Conn) Receive(message any) error {
	return c.decoder.Decode(message)
}

// Close drops the connection without waiting for the peer.
func (c *Conn) Close() { c.conn.NetConn().Close() }
