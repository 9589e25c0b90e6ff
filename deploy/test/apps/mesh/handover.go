package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"os"
	"syscall"
	"time"
)

// A handover is two exchanges of one byte on the old copy's control socket:
//
//  1. The new copy asks, and is sent the listening socket. The old one still accepts.
//  2. The new copy says that it is ready, and is told once the old one has stopped accepting.
//
// The socket is never closed on the way, so a client that connects meanwhile only waits in its
// queue. The new copy then keeps the line open. If it dies, the old one sees that and serves again.

const answerLimit = 10 * time.Second

// predecessor is the control connection to the old copy, from which the listening socket came.
type predecessor struct{ *net.UnixConn }

// acquire returns the listening socket: the peer's if there is a live one, or else a new one.
func acquire(ctx context.Context, own settings) (*os.File, *predecessor, error) {
	if own.peer > 0 {
		socket, old, err := borrow(ctx, own.controlPath(own.peer))
		if err == nil {
			return socket, old, nil
		}
		// If the peer is in fact alive, it still has the port, and this copy fails to start.
		log.Printf("starting afresh, since version %d does not answer: %v", own.peer, err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", own.address)
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	raw, err := listener.(*net.TCPListener).SyscallConn()
	if err != nil {
		return nil, nil, err
	}
	// The listener's own File would turn the socket blocking, for every copy, each time it is used.
	var fd int
	var dupErr error
	if err := errors.Join(raw.Control(func(own uintptr) { fd, dupErr = syscall.Dup(int(own)) }), dupErr); err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(fd), "listener"), nil, nil
}

func borrow(ctx context.Context, path string) (*os.File, *predecessor, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, nil, err
	}
	old := &predecessor{conn.(*net.UnixConn)}
	rights, err := old.exchange()
	if err == nil && len(rights) != 1 {
		err = errors.New("it sent no socket")
	}
	var fds []int
	if err == nil {
		fds, err = syscall.ParseUnixRights(&rights[0])
	}
	if err != nil {
		return nil, nil, errors.Join(err, old.Close())
	}
	return os.NewFile(uintptr(fds[0]), "listener"), old, nil
}

// relieve tells the old copy to stop accepting. Errors do not matter: a copy that has died has stopped accepting too.
func (p *predecessor) relieve() {
	if _, err := p.exchange(); err != nil {
		log.Printf("the old copy did not confirm the handover: %v", err)
	}
}

func (p *predecessor) exchange() ([]syscall.SocketControlMessage, error) {
	if err := p.SetDeadline(time.Now().Add(answerLimit)); err != nil {
		return nil, err
	}
	if _, err := p.Write([]byte{0}); err != nil {
		return nil, err
	}
	extra := make([]byte, syscall.CmsgSpace(4))
	n, extraLen, _, _, err := p.ReadMsgUnix(make([]byte, 1), extra)
	if err != nil {
		return nil, err
	}
	if n == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	return syscall.ParseSocketControlMessage(extra[:extraLen])
}

// offer hands the server's socket to any successor that asks at path, until ctx ends.
func offer(ctx context.Context, path string, server *server) error {
	// A copy that was killed leaves its file behind.
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	control, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err != nil {
		return fmt.Errorf("opening the control socket: %w", err)
	}
	defer control.Close()
	failed := make(chan error, 1)
	go func() {
		for {
			conn, err := control.Accept()
			if err != nil {
				failed <- err
				return
			}
			go func() {
				defer conn.Close()
				// The postStart hook connects and closes without sending anything, which is not an error.
				if err := handOver(conn.(*net.UnixConn), server); err != nil && !errors.Is(err, io.EOF) {
					log.Printf("handing over: %v", err)
				}
			}()
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

func handOver(successor *net.UnixConn, server *server) error {
	word := make([]byte, 1)
	if _, err := successor.Read(word); err != nil {
		return err
	}
	if _, _, err := successor.WriteMsgUnix(word, syscall.UnixRights(int(server.socket.Fd())), nil); err != nil {
		return err
	}
	if _, err := successor.Read(word); err != nil {
		return err
	}
	server.pause()
	log.Print("a successor has taken over")
	_, err := successor.Write(word)
	if err == nil {
		_, err = successor.Read(word)
	}
	log.Printf("the successor is gone: %v", err)
	return server.resume()
}
