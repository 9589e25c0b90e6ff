package main

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// server is the proxy. It can stop and start accepting without closing its socket.
type server struct {
	socket *os.File
	http   *http.Server
	// busy counts the accept loop and the open connections.
	busy sync.WaitGroup
	// leaving makes each answer the last on its connection. Closing an idle connection instead, as
	// http.Server does, would race with the client's next request.
	leaving atomic.Bool

	mu sync.Mutex
	// pauses counts the reasons not to accept connections. It is a count because a new successor can connect before
	// the death of the previous one is noticed.
	pauses   int
	listener net.Listener
}

// newServer returns a server that is paused once.
func newServer(own settings, socket *os.File) *server {
	s := &server{socket: socket, pauses: 1}
	proxy := httputil.NewSingleHostReverseProxy(own.upstream)
	proxy.ModifyResponse = func(response *http.Response) error {
		response.Header.Add("X-Proxied-By", own.identity)
		if s.leaving.Load() {
			response.Header.Set("Connection", "close")
		}
		return nil
	}
	s.http = &http.Server{
		Handler:           proxy,
		ReadHeaderTimeout: 10 * time.Second,
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				s.busy.Add(1)
			case http.StateClosed, http.StateHijacked:
				s.busy.Done()
			}
		},
	}
	return s
}

func (s *server) pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pauses++
	if s.listener != nil {
		s.leaving.Store(true)
		_ = s.listener.Close()
		s.listener = nil
	}
}

func (s *server) resume() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pauses--
	if s.pauses > 0 {
		return nil
	}
	listener, err := net.FileListener(s.socket)
	if err != nil {
		return err
	}
	s.listener = listener
	s.leaving.Store(false)
	s.busy.Go(func() {
		if err := s.http.Serve(listener); !errors.Is(err, net.ErrClosed) {
			log.Printf("accepting: %v", err)
		}
	})
	return nil
}

// stop waits for the clients to leave, for drainLimit at most.
func (s *server) stop(ctx context.Context) {
	s.pause()
	_ = s.socket.Close()
	ctx, drained := context.WithTimeout(ctx, drainLimit)
	defer drained()
	go func() { s.busy.Wait(); drained() }()
	<-ctx.Done()
	_ = s.http.Close()
}
