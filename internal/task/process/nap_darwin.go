package process

import "time"

type napTimer struct{ closed chan struct{} }

func newNapTimer() (*napTimer, error) { return &napTimer{make(chan struct{})}, nil }

// sleep waits for d, or until the timer is closed.
func (t *napTimer) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.closed:
	}
}

func (t *napTimer) close() { close(t.closed) }
