package bus

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/telemetry"
)

const password = "secret"

func startServer(t *testing.T) *server.Server {
	t.Helper()
	options := &server.Options{
		Host:      "127.0.0.1",
		Port:      server.RANDOM_PORT,
		JetStream: true,
		StoreDir:  t.TempDir(),
		NoSigs:    true,
	}
	for _, account := range Accounts() {
		options.Users = append(
			options.Users,
			&server.User{Username: account.User, Password: password, Permissions: &server.Permissions{
				Publish: &server.SubjectPermission{
					Allow: account.Publish,
				},
				Subscribe: &server.SubjectPermission{Allow: account.Subscribe},
			}},
		)
	}
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	return s
}

func passwordFile(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(file, []byte(text+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func connect(t *testing.T, s *server.Server, service Service, file string) *Client {
	t.Helper()
	client, err := Connect(service, Config{URL: s.ClientURL(), PasswordFile: file}, clock.RealClock{}, logr.Discard())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	err := wait.PollUntilContextTimeout(
		t.Context(),
		10*time.Millisecond,
		time.Minute,
		true,
		func(context.Context) (bool, error) { return holds(), nil },
	)
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

func set() refit.RolloutReference {
	return refit.RolloutReference{Kind: KindSidecarSet, Name: "dotted.name", UID: "uid"}
}

func TestProgressCarriesItsTrace(t *testing.T) {
	const parent = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01"
	s, file := startServer(t), passwordFile(t, password)
	analyzer, heard := connect(t, s, CanaryAnalyzer, file), make(chan string, 1)
	err := errors.Join(
		analyzer.OnProgress(
			t.Context(),
			func(ctx context.Context, p Progress) { heard <- p.Rollout.Name + " " + telemetry.TraceParent(ctx) },
		),
		analyzer.conn.Flush(),
		connect(t, s, SidecarUpgrader, file).SendProgress(telemetry.Resume(t.Context(), parent), Progress{Rollout: set()}),
	)
	if err != nil {
		t.Fatal(err)
	}
	if got := <-heard; got != "dotted.name "+parent {
		t.Errorf("got %q", got)
	}
}

func TestAServiceCannotSpeakForAnother(t *testing.T) {
	s, file := startServer(t), passwordFile(t, password)
	for service, send := range map[Service]func(*Client) error{
		SidecarUpgrader: func(c *Client) error { return c.SendVerdict(t.Context(), Verdict{Rollout: set()}) },
		InPlaceUpdater:  func(c *Client) error { return c.SendProgress(t.Context(), Progress{Rollout: set()}) },
		Injector: func(c *Client) error {
			return publish(t.Context(), c.conn, Event{Service: CanaryAnalyzer, Rollout: set()})
		},
	} {
		client := connect(t, s, service, file)
		err := errors.Join(send(client), client.conn.Flush(), client.conn.LastError())
		if !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("%s: got %v", service, err)
		}
	}
}

func TestDecodeRefusesWhatItCannotTrust(t *testing.T) {
	const subject = "refit.progress.inplacerollout.uid"
	for body, want := range map[string]error{
		`{"v":1,"rollout":{"kind":"InPlaceRollout","uid":"uid"},"added":true}`: nil,
		`{"v":2,"rollout":{"kind":"InPlaceRollout","uid":"uid"}}`:              errVersion,
		`{"v":1,"rollout":{"kind":"SidecarSet","uid":"uid"}}`:                  errSubject,
	} {
		if _, err := decode[Progress](subject, []byte(body)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", body, err, want)
		}
	}
}

func TestAnOutageCostsOnlyTheOldestEvents(t *testing.T) {
	s, file := startServer(t), passwordFile(t, "not yet valid")
	client := connect(t, s, Injector, file)
	for range outboxSize + 3 {
		client.Announce(t.Context(), Event{Rollout: set()})
	}
	// The library would give up after two refusals, or sixty attempts.
	eventually(t, "the server has refused us often", func() bool { return s.NumClients() == 0 && totalConnections(s) > 3 })
	if options := client.conn.Opts; options.MaxReconnect >= 0 || client.DroppedEvents() != 3 {
		t.Fatalf("got a limit of %d attempts, and %d dropped events", options.MaxReconnect, client.DroppedEvents())
	}

	if err := os.WriteFile(file, []byte(password), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var delivery sync.WaitGroup
	delivery.Go(func() { client.DeliverEvents(ctx) })
	defer delivery.Wait()
	defer cancel()
	eventually(t, "the stream has the rest", func() bool {
		info, err := s.Jsz(nil)
		return err == nil && info.Messages == outboxSize
	})
}

func totalConnections(s *server.Server) uint64 {
	stats, err := s.Varz(nil)
	if err != nil {
		return 0
	}
	return stats.TotalConnections
}
