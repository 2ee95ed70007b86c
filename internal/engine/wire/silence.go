package wire

import (
	"errors"
	"net"
	"os"
	"time"
)

// watchedConn fails a read or a write once the peer has let nothing move for the time of silence.
//
// It counts short waits and does not look at the clock. When Slurm suspends a job, all its processes stop together,
// and an hour of that must not look like an hour of silence. Here it uses up one wait.
type watchedConn struct {
	net.Conn
	silence time.Duration
}

func (c watchedConn) Read(data []byte) (n int, err error) {
	for waited := time.Duration(0); waited < c.silence; waited += Heartbeat {
		c.SetReadDeadline(time.Now().Add(Heartbeat))
		if n, err = c.Conn.Read(data); !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return n, err
}

func (c watchedConn) Write(data []byte) (written int, err error) {
	for waited := time.Duration(0); waited < c.silence; waited += Heartbeat {
		c.SetWriteDeadline(time.Now().Add(Heartbeat))
		var n int
		n, err = c.Conn.Write(data[written:])
		if written += n; !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if n > 0 {
			waited = 0
		}
	}
	return written, err
}
