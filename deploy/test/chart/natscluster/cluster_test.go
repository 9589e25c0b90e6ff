// Package natscluster tests the NATS configuration that the chart writes, on real servers.
package natscluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"

	"refit.dev/deploy/images/natsaccess"
	"refit.dev/deploy/test/stack/ports"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func(context.Context) error) {
	t.Helper()
	var last error
	_ = wait.PollUntilContextTimeout(
		t.Context(),
		50*time.Millisecond,
		2*time.Minute,
		true,
		func(context.Context) (bool, error) {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
			defer cancel()
			last = check(ctx)
			return last == nil, nil
		},
	)
	must(t, last)
}

func fileWith(t *testing.T, dir, name, text string) string {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	return filepath.Join(dir, name)
}

// start runs a server with JetStream and an empty store. Its routes listen at routes, if that is valid.
func start(t *testing.T, dir, config string, routes netip.AddrPort) *server.Server {
	t.Helper()
	options, err := server.ProcessConfigFile(fileWith(t, dir, "nats.conf", "listen: 127.0.0.1:-1\n"+config))
	must(t, err)
	options.NoSigs, options.JetStream, options.StoreDir = true, true, t.TempDir()
	if routes.IsValid() {
		options.ServerName = fmt.Sprint("s", routes.Port())
		options.Cluster.Host = routes.Addr().String()
		options.Cluster.Port = int(routes.Port())
	}
	running, err := server.NewServer(options)
	must(t, err)
	running.Start()
	t.Cleanup(func() { running.Shutdown(); running.WaitForShutdown() })
	if !running.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return running
}

// announcer returns a function that sends an event as a service does.
func announcer(t *testing.T, config bus.Config) func() {
	t.Helper()
	client, err := bus.Connect(bus.Injector, config, clock.RealClock{}, logr.Discard())
	must(t, err)
	var delivery sync.WaitGroup
	delivery.Go(func() { client.DeliverEvents(t.Context()) })
	t.Cleanup(func() { delivery.Wait(); client.Close() })
	return func() {
		client.Announce(t.Context(), bus.Event{
			Rollout: refit.RolloutReference{Kind: bus.KindSidecarSet, Name: "set", UID: "uid"},
			Reason:  "Tested",
		})
	}
}

// awaitEvents reads the stream as the operator, until so many servers are up to date with so many events.
func awaitEvents(t *testing.T, url string, events uint64, copies int, options ...nats.Option) {
	t.Helper()
	conn, err := nats.Connect(url, append(options, nats.CustomInboxPrefix(bus.InboxPrefix(bus.Operator)))...)
	must(t, err)
	defer conn.Close()
	streams, err := jetstream.New(conn)
	must(t, err)
	eventually(t, func(ctx context.Context) error {
		stream, err := streams.Stream(ctx, bus.EventStream)
		if err != nil {
			return err
		}
		info, current := stream.CachedInfo(), 1
		if info.Cluster != nil {
			for _, replica := range info.Cluster.Replicas {
				if replica.Current {
					current++
				}
			}
		}
		if info.State.Msgs != events || current < copies {
			return fmt.Errorf("%d servers have %d events, not %d and %d", current, info.State.Msgs, copies, events)
		}
		return nil
	})
}

// emptySecrets stands for the Secrets of a chart that has just been installed.
type emptySecrets struct{}

func (emptySecrets) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Secret, error) {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}, nil
}

func (emptySecrets) Update(_ context.Context, secret *corev1.Secret, _ metav1.UpdateOptions) (*corev1.Secret, error) {
	return secret, nil
}

func newCredentials(t *testing.T) natsaccess.Credentials {
	t.Helper()
	credentials, err := natsaccess.Ensure(t.Context(), emptySecrets{}, bus.Accounts(), time.Now())
	must(t, err)
	return credentials
}

// peers makes the servers of one cluster.
type peers struct {
	*testing.T
	credentials natsaccess.Credentials
	routes      []netip.AddrPort
}

func newPeers(t *testing.T) peers {
	p := peers{T: t, credentials: newCredentials(t)}
	var pool ports.Pool
	t.Cleanup(pool.Release)
	for range 3 {
		address, err := pool.Reserve(t.Context())
		must(t, err)
		p.routes = append(p.routes, address)
	}
	return p
}

func (p peers) start(i int, credentials natsaccess.Credentials, password string) *server.Server {
	dir, description := p.TempDir(), natsaccess.Server{Hosts: []string{"127.0.0.1"}, RoutePassword: password}
	for _, route := range p.routes {
		description.Peers = append(description.Peers, route.String())
	}
	must(p.T, credentials.WriteFiles(dir, description, time.Now()))
	return start(p.T, dir, "include "+natsaccess.ConfigFile, p.routes[i])
}

func TestEventsOutliveEachOfThreeServers(t *testing.T) {
	t.Parallel()
	p := newPeers(t)
	var servers []*server.Server
	for i := range p.routes {
		servers = append(servers, p.start(i, p.credentials, "shared"))
	}
	dir, users := t.TempDir(), p.credentials.Users
	authority := fileWith(t, dir, "ca.crt", string(p.credentials.Authority.Cert))
	operator := []nats.Option{nats.RootCAs(authority), nats.UserInfo(bus.Operator, users[len(users)-1].Password)}
	for i := range servers {
		next := servers[(i+1)%len(servers)].ClientURL()
		announce := announcer(t, bus.Config{
			URL:          next,
			CAFile:       authority,
			PasswordFile: fileWith(t, dir, "password", users[0].Password),
		})
		announce()
		awaitEvents(t, next, uint64(2*i+1), 3, operator...)
		servers[i].Shutdown()
		announce()
		awaitEvents(t, next, uint64(2*i+2), 2, operator...)
		// As a new pod does, it comes back with nothing.
		servers[i] = p.start(i, p.credentials, "shared")
	}
	awaitEvents(t, servers[0].ClientURL(), 6, 3, operator...)
}

// complaints is a server's log of errors.
type complaints struct {
	mu   sync.Mutex
	text strings.Builder
}

func (*complaints) Noticef(string, ...any) {}
func (*complaints) Warnf(string, ...any)   {}
func (*complaints) Fatalf(string, ...any)  {}
func (*complaints) Debugf(string, ...any)  {}
func (*complaints) Tracef(string, ...any)  {}
func (c *complaints) Errorf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintf(&c.text, format+"\n", args...)
}

func TestAPeerNeedsTheAuthorityAndThePassword(t *testing.T) {
	t.Parallel()
	p, log := newPeers(t), &complaints{}
	member := p.start(0, p.credentials, "shared")
	member.SetLogger(log, false, false)
	p.start(1, p.credentials, "other")
	p.start(2, newCredentials(t), "shared")
	eventually(t, func(context.Context) error {
		log.mu.Lock()
		defer log.mu.Unlock()
		text := log.text.String()
		if !strings.Contains(text, "authentication error") || !strings.Contains(text, "unknown authority") ||
			member.NumRoutes() > 0 {
			return fmt.Errorf("the server has %d routes, and logged %q", member.NumRoutes(), text)
		}
		return nil
	})
}

func TestAnExistingServerNeedsOnlyTheAccount(t *testing.T) {
	dir := t.TempDir()
	fileWith(t, dir, "refit.conf", natsaccess.AccountConfig(bus.Accounts()))
	for _, user := range []string{"INJECTOR", "SIDECAR_UPGRADER", "INPLACE_UPDATER", "CANARY_ANALYZER", "OPERATOR"} {
		t.Setenv("REFIT_"+user+"_PASSWORD", "of_"+user)
	}
	url := start(t, dir, "accounts {\n include refit.conf\n}\n", netip.AddrPort{}).ClientURL()
	announcer(t, bus.Config{URL: url, PasswordFile: fileWith(t, dir, "password", "of_INJECTOR")})()
	operator := nats.UserInfo(bus.Operator, "of_OPERATOR")
	awaitEvents(t, url, 1, 1, operator)

	conn, err := nats.Connect(url, operator, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	must(t, err)
	defer conn.Close()
	must(t, conn.Publish("refit.verdict.sidecarset.uid", nil), conn.Flush())
	if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) {
		t.Errorf("the operator sent a verdict: got %v", err)
	}
}
