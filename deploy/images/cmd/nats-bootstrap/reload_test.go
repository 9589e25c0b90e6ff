package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"k8s.io/apimachinery/pkg/util/wait"

	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/images/natsaccess"
	"refit.dev/shared/bus"
	"refit.dev/shared/pki"
)

const poll = 20 * time.Millisecond

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	var last error
	_ = wait.PollUntilContextTimeout(t.Context(), poll, time.Minute, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	must(t, last)
}

// issue writes a certificate from a new authority, so a client that trusts ca.crt refuses the previous certificate.
func issue(t *testing.T, dir string) {
	t.Helper()
	authority, err := pki.NewAuthority("issuer", time.Now(), time.Hour)
	must(t, err)
	pair, err := pki.NewPeer(authority, []string{"127.0.0.1"}, time.Now(), time.Hour)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "ca.crt"), authority.Cert, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "tls.key"), pair.Key, 0o600))
	// The watched file comes last and whole, since the kubelet changes all three at once.
	draft := filepath.Join(dir, "draft")
	must(t, os.WriteFile(draft, pair.Cert, 0o600), os.Rename(draft, filepath.Join(dir, "tls.crt")))
}

// startServer runs the unmodified NATS server with the flags that the chart gives it, and returns its URL.
func startServer(t *testing.T, issued, pidFile string) string {
	t.Helper()
	dir := t.TempDir()
	binary := filepath.Join(dir, "nats-server")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", binary, catalog.NATSServer)
	build.Stderr = t.Output()
	must(t, build.Run())

	user := natsaccess.User{Account: bus.Account{User: "me"}, Password: "secret"}
	credentials := natsaccess.Credentials{Users: []natsaccess.User{user}}
	must(t, credentials.WriteFiles(dir, natsaccess.Server{Issued: issued}, time.Now()))
	config := filepath.Join(dir, "nats.conf")
	settings := "listen: 127.0.0.1:-1\nports_file_dir: \"" + dir + "\"\ninclude " + natsaccess.ConfigFile + "\n"
	must(t, os.WriteFile(config, []byte(settings), 0o600))

	server := exec.CommandContext(t.Context(), binary, "--config", config, "--pid", pidFile)
	server.Stderr = t.Output()
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	var ports struct {
		NATS []string `json:"nats"`
	}
	eventually(t, func() error {
		files, _ := filepath.Glob(filepath.Join(dir, "*.ports"))
		if len(files) == 0 {
			return errors.New("the server has not written its ports")
		}
		text, _ := os.ReadFile(files[0])
		return json.Unmarshal(text, &ports)
	})
	return ports.NATS[0]
}

func TestARenewedCertificateIsServedAndNoClientIsDropped(t *testing.T) {
	issued, pidFile := t.TempDir(), filepath.Join(t.TempDir(), "nats.pid")
	issue(t, issued)
	url := startServer(t, issued, pidFile)
	connect := func() (conn *nats.Conn) {
		trust := nats.RootCAs(filepath.Join(issued, "ca.crt"))
		eventually(t, func() (err error) {
			conn, err = nats.Connect(url, nats.UserInfo("me", "secret"), trust, nats.NoReconnect())
			return err
		})
		t.Cleanup(conn.Close)
		return conn
	}
	early := connect()

	r := reloader{certificate: filepath.Join(issued, "tls.crt"), pidFile: pidFile, interval: poll, log: t.Output()}
	var running sync.WaitGroup
	running.Go(func() { r.run(t.Context()) })
	t.Cleanup(running.Wait)
	for range 2 {
		issue(t, issued)
		connect()
	}
	must(t, early.Flush())
}

func TestAPIDFileWithNoProcessIDIsAnError(t *testing.T) {
	r := reloader{pidFile: filepath.Join(t.TempDir(), "nats.pid")}
	for _, text := range []string{"", "nats"} {
		must(t, os.WriteFile(r.pidFile, []byte(text), 0o600))
		if r.signal() == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
