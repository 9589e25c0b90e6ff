// Package jaegerserver runs a real Jaeger as a child process, and reads traces back from one.
package jaegerserver

import (
	"context"
	"errors"
	"net/netip"

	"refit.dev/deploy/test/stack/ports"
	"refit.dev/deploy/test/stack/process"
	"refit.dev/deploy/test/toolchain"
)

// Options configure a server. Tools and Log are required.
type Options struct {
	Tools *toolchain.Cache
	// Log is the file that takes the output.
	Log string
	// UI is the directory of the web pages, from Tools.JaegerUI. Without it there is only the API.
	UI string
	// OnCrash is told if the server ends without Stop.
	OnCrash func(error)
}

// Server listens on loopback, and keeps its traces in memory.
type Server struct {
	Client
	otlp    netip.AddrPort
	ports   ports.Pool
	process *process.Process
}

// Start builds the program if need be, and returns once it takes spans and answers queries.
func Start(ctx context.Context, options Options) (*Server, error) {
	s := &Server{}
	if err := s.start(ctx, options); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// OTLPEndpoint is the value for OTEL_EXPORTER_OTLP_ENDPOINT. The protocol is HTTP.
func (s *Server) OTLPEndpoint() string { return "http://" + s.otlp.String() }

// Stop ends the server, and its traces with it.
func (s *Server) Stop() {
	if s.process != nil {
		s.process.Kill()
	}
	s.ports.Release()
}

func (s *Server) start(ctx context.Context, options Options) error {
	path, err := options.Tools.Path(ctx, toolchain.Jaeger)
	if err != nil {
		return err
	}
	otlp, otlpErr := s.ports.Reserve(ctx)
	query, queryErr := s.ports.Reserve(ctx)
	if err := errors.Join(otlpErr, queryErr); err != nil {
		return err
	}
	s.otlp, s.URL = otlp, "http://"+query.String()
	args := []string{
		"--collector.otlp.http.host-port=" + otlp.String(),
		"--query.http-server.host-port=" + query.String(),
		"--query.static-files=" + options.UI,
	}
	// These cannot be turned off, and would otherwise take fixed ports on every interface.
	for _, unused := range []string{
		"collector.otlp.grpc", "collector.grpc-server", "collector.http-server", "query.grpc-server", "admin.http",
	} {
		args = append(args, "--"+unused+".host-port=127.0.0.1:0")
	}
	s.process, err = process.Start(process.Spec{
		Name: "jaeger", Path: path, Args: args, Log: options.Log, OnCrash: options.OnCrash,
		// It would otherwise export traces of its own queries.
		Env: []string{"SPAN_STORAGE_TYPE=memory", "OTEL_TRACES_SAMPLER=always_off"},
	})
	if err != nil {
		return err
	}
	// The collector starts before the query service does.
	return s.process.Await(ctx, process.HTTPOK(s.URL+"/api/services"))
}
