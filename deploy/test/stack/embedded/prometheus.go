package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"time"

	"refit.dev/deploy/test/stack/promserver"
	"refit.dev/deploy/test/toolchain"
)

const podsJob = "simulated-pods"

// monitoring is Prometheus and the endpoint that it scrapes.
type monitoring struct {
	// address is reserved even with no server, so that the analyzer never dials its default.
	address, podsAddress netip.AddrPort
	server               *promserver.Server
	pods                 *http.Server
}

// Prometheus returns the server, which can be queried, stopped and started. It is nil unless
// Options.Prometheus is set.
func (s *Stack) Prometheus() *promserver.Server { return s.monitoring.server }

// startPrometheus comes first, so that its slow first discovery passes while the rest starts.
func (s *Stack) startPrometheus(ctx context.Context, tools *toolchain.Cache) (err error) {
	m := &s.monitoring
	if m.address, err = s.ports.Reserve(ctx); err != nil || !s.options.Prometheus {
		return err
	}
	if m.podsAddress, err = s.ports.Reserve(ctx); err != nil {
		return err
	}
	s.options.Progress("Starting Prometheus")
	m.server, err = promserver.New(ctx, promserver.Options{
		Tools: tools, Address: m.address, Dir: filepath.Join(s.dir, "prometheus"), Log: s.logPath("prometheus"),
		Scrapes: promserver.Labelled(podsJob, m.podsAddress), Login: s.options.PrometheusLogin, OnCrash: s.reportCrash,
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	return m.server.Start(ctx)
}

// scrape serves the pods' metrics, and returns once Prometheus has fetched them.
func (m *monitoring) scrape(ctx context.Context, metrics http.Handler, onCrash func(error)) error {
	if m.server == nil {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", m.podsAddress.String())
	if err != nil {
		return fmt.Errorf("serving the pods' metrics: %w", err)
	}
	m.pods = &http.Server{Handler: metrics, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := m.pods.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			onCrash(fmt.Errorf("serving the pods' metrics: %w", err))
		}
	}()
	return m.server.Await(ctx, fmt.Sprintf("up{job=%q} == 1", podsJob))
}

func (m *monitoring) stop() {
	if m.server != nil {
		// Its samples are about to be removed, so how it ends does not matter.
		_ = m.server.Stop(context.Background())
	}
	if m.pods != nil {
		_ = m.pods.Close()
	}
}
