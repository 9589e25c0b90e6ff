package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"k8s.io/apimachinery/pkg/util/wait"

	"refit.dev/deploy/images/natsaccess"
	"refit.dev/shared/bus"
	"refit.dev/shared/pki"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// issue writes a certificate from a new authority, which is more than a renewal changes.
func issue(t *testing.T, dir string) {
	t.Helper()
	authority, err := pki.NewAuthority("issuer", time.Now(), time.Hour)
	must(t, err)
	pair, err := pki.NewPeer(authority, []string{"127.0.0.1"}, time.Now(), time.Hour)
	must(t, err)
	must(
		t,
		os.WriteFile(filepath.Join(dir, "ca.crt"), authority.Cert, 0o600),
		os.WriteFile(
			filepath.Join(dir, "tls.key"),
			pair.Key,
			0o600,
		),
		os.WriteFile(filepath.Join(dir, "tls.crt"), pair.Cert, 0o600),
	)
}

func TestARenewedCertificateIsServedAndNoClientIsDropped(t *testing.T) {
	dir, issued := t.TempDir(), t.TempDir()
	issue(t, issued)
	credentials := natsaccess.Credentials{Users: []natsaccess.User{{Account: bus.Account{User: "me"}, Password: "secret"}}}
	config := filepath.Join(dir, "nats.conf")
	must(t, credentials.WriteFiles(dir, natsaccess.Server{Issued: issued}, time.Now()),
		os.WriteFile(config, []byte("listen: 127.0.0.1:-1\ninclude "+natsaccess.ConfigFile+"\n"), 0o600))
	options, err := server.ProcessConfigFile(config)
	must(t, err)
	options.NoSigs = true
	running, err := server.NewServer(options)
	must(t, err)
	running.Start()
	t.Cleanup(running.Shutdown)
	connect := func() (conn *nats.Conn) {
		var last error
		_ = wait.PollUntilContextTimeout(
			t.Context(),
			20*time.Millisecond,
			time.Minute,
			true,
			func(context.Context) (bool, error) {
				conn, last = nats.Connect(
					running.ClientURL(),
					nats.UserInfo("me", "secret"),
					nats.RootCAs(filepath.Join(issued, "ca.crt")),
					nats.NoReconnect(),
				)
				return last == nil, nil
			},
		)
		must(t, last)
		t.Cleanup(conn.Close)
		return conn
	}
	if !running.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	early := connect()
	go reloadOn(t.Context(), running, filepath.Join(issued, "tls.crt"), 20*time.Millisecond)
	for range 2 {
		issue(t, issued)
		connect()
	}
	must(t, early.Flush())
}
