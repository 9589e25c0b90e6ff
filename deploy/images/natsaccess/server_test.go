package natsaccess

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"refit.dev/shared/bus"
)

// serverOptions has NATS itself read the files, through an include as in the chart.
func serverOptions(t *testing.T, accounts []bus.Account) (Credentials, *server.Options) {
	t.Helper()
	dir := t.TempDir()
	credentials := ensure(t, emptySecrets(accounts), accounts, time.Now())
	if err := credentials.WriteServerFiles(dir, []string{"127.0.0.1"}, time.Now()); err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(dir, "nats.conf")
	if err := os.WriteFile(file, []byte("listen: 127.0.0.1:-1\ninclude "+ConfigFile+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	options, err := server.ProcessConfigFile(file)
	if err != nil {
		t.Fatal(err)
	}
	options.NoSigs = true
	return credentials, options
}

func TestTheServerReadsExactlyTheBusPermissions(t *testing.T) {
	_, options := serverOptions(t, bus.Accounts())
	var got []bus.Account
	for _, user := range options.Users {
		got = append(got, bus.Account{
			User: user.Username, Publish: user.Permissions.Publish.Allow, Subscribe: user.Permissions.Subscribe.Allow,
		})
	}
	if diff := cmp.Diff(bus.Accounts(), got); diff != "" {
		t.Errorf("accounts (-want +got):\n%s", diff)
	}
}

func TestTheServerEnforcesTheFiles(t *testing.T) {
	credentials, options := serverOptions(t, []bus.Account{{User: "reader", Subscribe: []string{"news"}}})
	running, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	running.Start()
	t.Cleanup(running.Shutdown)
	if !running.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(credentials.Authority.Cert)
	trust := nats.Secure(&tls.Config{RootCAs: roots})

	logins := map[string]nats.Option{
		"nobody":  nats.UserInfo("", ""),
		"a guess": nats.UserInfo("reader", "guess"),
	}
	for who, login := range logins {
		if _, err := nats.Connect(running.ClientURL(), trust, login); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("connecting as %s: got %v, want %v", who, err, nats.ErrAuthorization)
		}
	}

	conn, err := nats.Connect(running.ClientURL(), trust, nats.UserInfo("reader", credentials.Users[0].Password),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if !conn.TLSRequired() {
		t.Error("the server does not require TLS")
	}
	if err := errors.Join(conn.Publish("news", nil), conn.Flush()); err != nil {
		t.Fatal(err)
	}
	if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) {
		t.Errorf("publishing with no subject allowed: got %v, want %v", err, nats.ErrPermissionViolation)
	}
}
