// Package promserver runs a real Prometheus as a child process.
package promserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"sync"

	"refit.dev/deploy/test/stack/process"
	"refit.dev/deploy/test/toolchain"
)

// Options configure a server. Tools, Address, Dir and Log are required.
type Options struct {
	Tools *toolchain.Cache
	// Program defaults to toolchain.Prometheus.
	Program toolchain.Program
	Address netip.AddrPort
	// Dir takes the configuration and the samples, and Log the output.
	Dir, Log string
	// Scrapes is the value of scrape_configs, in YAML.
	Scrapes string
	// Rules, if set, is a file of alert rules to evaluate.
	Rules string
	// Replica, if set, is the value of the external label prometheus_replica.
	Replica string
	// RemoteReads are the URLs of other servers, whose series this one merges with its own.
	RemoteReads []string
	Login       Login
	// OnCrash is told if the server ends without Stop.
	OnCrash func(error)
}

// Login is what a server demands by basic authentication. The zero value lets anyone in.
type Login struct{ Username, Password string }

// Server keeps its address and its samples across Stop and Start.
type Server struct {
	options Options
	spec    process.Spec

	mu      sync.Mutex
	process *process.Process
}

// New fetches the program if need be, and returns a server that is not running yet.
func New(ctx context.Context, options Options) (*Server, error) {
	path, err := options.Tools.Path(ctx, cmp.Or(options.Program, toolchain.Prometheus))
	if err != nil {
		return nil, err
	}
	flags, err := configure(options)
	if err != nil {
		return nil, fmt.Errorf("configuring Prometheus: %w", err)
	}
	flags = append(
		flags,
		"--web.listen-address="+options.Address.String(),
		"--storage.tsdb.path="+filepath.Join(options.Dir, "data"),
	)
	spec := process.Spec{Name: "prometheus", Path: path, Args: flags, Log: options.Log, OnCrash: options.OnCrash}
	return &Server{options: options, spec: spec}, nil
}

// At returns a server that something else runs. It can only be queried.
func At(address netip.AddrPort) *Server { return &Server{options: Options{Address: address}} }

// URL is the server's address, without credentials.
func (s *Server) URL() string { return "http://" + s.options.Address.String() }

// Start returns once the server answers queries. Its first scrape comes up to ten seconds later.
func (s *Server) Start(ctx context.Context) error {
	child, err := s.launch()
	if err != nil {
		return err
	}
	return child.Await(ctx, process.HTTPOK(s.withLogin("/-/ready")))
}

// Stop waits for the server to end. It does nothing if that is not running.
func (s *Server) Stop(ctx context.Context) error {
	s.mu.Lock()
	child := s.process
	s.process = nil
	s.mu.Unlock()
	if child == nil {
		return nil
	}
	return child.Stop(ctx)
}

func (s *Server) launch() (*process.Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil && s.process.Err() == nil {
		return nil, errors.New("the Prometheus server is already running")
	}
	var err error
	s.process, err = process.Start(s.spec)
	return s.process, err
}

func (s *Server) withLogin(path string) string {
	address := url.URL{Scheme: "http", Host: s.options.Address.String(), Path: path}
	if login := s.options.Login; login != (Login{}) {
		address.User = url.UserPassword(login.Username, login.Password)
	}
	return address.String()
}
