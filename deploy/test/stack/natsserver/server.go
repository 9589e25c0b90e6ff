// Package natsserver runs a NATS server with JetStream, or a cluster of them, inside this process, on
// loopback, with the users and permissions that Refit ships with.
package natsserver

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"refit.dev/deploy/test/stack/access"
	"refit.dev/shared/bus"
)

const (
	readyPoll   = 50 * time.Millisecond
	authTimeout = 10 * time.Second
)

// Options configure a server. All are required, but for one of Address and Cluster.
type Options struct {
	Address netip.AddrPort
	// Cluster makes it several servers, which start, stop and are wiped together.
	Cluster []Peer
	// StoreDir takes JetStream's data.
	StoreDir string
	// Log is the file that the server's log is appended to.
	Log string
}

// Server keeps its address and passwords from one start to the next.
type Server struct {
	options   Options
	passwords map[string]string

	mu      sync.Mutex
	members []*member
}

// New returns a server that is not running yet.
func New(options Options) *Server {
	s := &Server{options: options, passwords: map[string]string{}}
	for _, account := range bus.Accounts() {
		s.passwords[account.User] = rand.Text()
	}
	if len(options.Cluster) > 0 {
		s.formCluster()
	} else {
		s.members = []*member{{options: s.serverOptions(options.Address), logPath: options.Log}}
	}
	return s
}

// URL is where the server listens when it runs. A cluster has several, separated by commas.
func (s *Server) URL() string {
	var urls []string
	for _, m := range s.members {
		urls = append(urls, "nats://"+net.JoinHostPort(m.options.Host, strconv.Itoa(m.options.Port)))
	}
	return strings.Join(urls, ",")
}

// Password returns the password of one of bus.Accounts.
func (s *Server) Password(user string) string { return s.passwords[user] }

// Connect connects as one of bus.Accounts. The caller closes the connection.
func (s *Server) Connect(user string, options ...nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect(s.URL(), append(access.NATSUser(user, s.Password(user)), options...)...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS as %s: %w", user, err)
	}
	return conn, nil
}

// Start returns once the server takes connections. It does nothing to a running server.
func (s *Server) Start(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.start(ctx)
}

// Stop ends the server and keeps its streams. It does nothing to a stopped server.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
}

// Wipe destroys every stream. A running server is restarted; a stopped one stays stopped.
func (s *Server) Wipe(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	wasRunning := slices.ContainsFunc(s.members, func(m *member) bool { return m.running != nil })
	s.stop()
	if err := os.RemoveAll(s.options.StoreDir); err != nil || !wasRunning {
		return err
	}
	return s.start(ctx)
}

func (s *Server) start(ctx context.Context) error {
	for _, m := range s.members {
		if err := m.start(ctx); err != nil {
			s.stop()
			return err
		}
	}
	return nil
}

func (s *Server) stop() {
	for _, m := range s.members {
		m.stop()
	}
}

func (s *Server) serverOptions(address netip.AddrPort) *server.Options {
	options := &server.Options{
		Host: address.Addr().String(), Port: int(address.Port()),
		JetStream: true, StoreDir: s.options.StoreDir,
		AuthTimeout: authTimeout.Seconds(),
		NoSigs:      true,
	}
	for _, account := range bus.Accounts() {
		options.Users = append(options.Users, &server.User{
			Username:    account.User,
			Password:    s.Password(account.User),
			Permissions: &server.Permissions{Publish: only(account.Publish), Subscribe: only(account.Subscribe)},
		})
	}
	return options
}

// only allows subjects and nothing else. NATS would read an empty list as everything.
func only(subjects []string) *server.SubjectPermission {
	if len(subjects) == 0 {
		return &server.SubjectPermission{Deny: []string{">"}}
	}
	return &server.SubjectPermission{Allow: subjects}
}
