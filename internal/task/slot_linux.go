package task

import "golang.org/x/sys/unix"

// reserveName reports whether no other process of this machine holds a name, and holds it until release or exit.
// The name is that of an abstract socket, which accepts no connection and leaves no file behind.
// If the system gives no socket, the name counts as free.
func reserveName(name string) (release func(), ok bool) {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return func() {}, true
	}
	if unix.Bind(socket, &unix.SockaddrUnix{Name: "@" + name}) == unix.EADDRINUSE {
		unix.Close(socket)
		return nil, false
	}
	return func() { unix.Close(socket) }, true
}
