// Package remote holds what the file systems that are reached over a network have in common.
package remote

import (
	"context"
	"net"
	"time"

	"github.com/gostream/gostream/internal/conf/backoff"
)

const (
	dialTimeout = 10 * time.Second
	// stallTimeout is longer than the minute that a DataNode may wait for the next in its pipeline.
	stallTimeout = 90 * time.Second
	firstPause   = 100 * time.Millisecond
	longestPause = 4 * time.Second
)

// Dial opens a connection on which a read or write fails if nothing moves for a long time.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

type watchedConn struct{ net.Conn }

func (c watchedConn) Read(data []byte) (int, error) {
	c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Read(data)
}

func (c watchedConn) Write(data []byte) (int, error) {
	c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(data)
}

// Retry calls try until it succeeds or says that another try is no use, at most tries times,
// with pauses that double from a tenth of a second to four seconds.
func Retry(ctx context.Context, tries int, try func() (again bool, err error)) error {
	for done := range backoff.Tries(ctx, firstPause, longestPause) {
		again, err := try()
		if err != nil && ctx.Err() != nil {
			break
		}
		if err == nil || !again || done+1 >= tries {
			return err
		}
	}
	return context.Cause(ctx)
}
