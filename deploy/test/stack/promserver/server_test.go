package promserver_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"refit.dev/deploy/test/stack/ports"
	"refit.dev/deploy/test/stack/promserver"
	"refit.dev/deploy/test/toolchain"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// This needs no other program, so it is a quick way to try either source of Prometheus.
func TestAServerScrapesAndKeepsTheTargetsOwnLabels(t *testing.T) {
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprintln(w, `answer{job="own"} 42`)
	}))
	defer target.Close()
	var pool ports.Pool
	defer pool.Release()
	address, err := pool.Reserve(t.Context())
	must(t, err)
	tools, err := toolchain.Open(t.Output())
	must(t, err)
	dir := t.TempDir()
	server, err := promserver.New(t.Context(), promserver.Options{
		Tools: tools, Address: address, Dir: dir, Log: filepath.Join(dir, "log"),
		Scrapes: promserver.Labelled("test", netip.MustParseAddrPort(target.Listener.Addr().String())),
		Login:   promserver.Login{Username: "user", Password: "password"},
	})
	must(t, err)
	defer func() { must(t, server.Stop(t.Context())) }()

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	must(t, server.Start(ctx))
	if server.Start(ctx) == nil {
		t.Error("a running server was started again")
	}
	must(t, server.Await(ctx, `answer{job="own"} == 42`))
}
