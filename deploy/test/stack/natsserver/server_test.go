package natsserver_test

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"refit.dev/deploy/test/stack/natsserver"
	"refit.dev/deploy/test/stack/ports"
	"refit.dev/shared/bus"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newServer(t *testing.T) *natsserver.Server {
	t.Helper()
	var pool ports.Pool
	t.Cleanup(pool.Release)
	address, err := pool.Reserve(t.Context())
	must(t, err)
	dir := t.TempDir()
	server := natsserver.New(natsserver.Options{
		Address:  address,
		StoreDir: filepath.Join(dir, "store"),
		Log:      filepath.Join(dir, "log"),
	})
	t.Cleanup(server.Stop)
	return server
}

func connect(t *testing.T, server *natsserver.Server, user string) *nats.Conn {
	t.Helper()
	conn, err := server.Connect(user, nats.NoReconnect(),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func streams(t *testing.T, server *natsserver.Server, user string) jetstream.JetStream {
	t.Helper()
	js, err := jetstream.New(connect(t, server, user))
	must(t, err)
	return js
}

func TestUsersNeedTheirPasswordAndKeepToTheirSubjects(t *testing.T) {
	server := newServer(t)
	must(t, server.Start(t.Context()))
	_, err := nats.Connect(server.URL(), nats.UserInfo(string(bus.Injector), server.Password(bus.Operator)))
	if !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("connecting with another user's password: got %v", err)
	}

	operator := connect(t, server, bus.Operator)
	heard, err := operator.SubscribeSync("refit.>")
	must(t, err)
	must(t, operator.Flush())
	for _, user := range []string{bus.Operator, string(bus.Injector), string(bus.CanaryAnalyzer)} {
		conn := connect(t, server, user)
		must(t, errors.Join(conn.Publish("refit.verdict.sidecarset.uid", []byte(user)), conn.Flush()))
	}
	first, err := heard.NextMsg(time.Minute)
	must(t, err)
	if string(first.Data) != string(bus.CanaryAnalyzer) {
		t.Errorf("a verdict from %s got through", first.Data)
	}
}

func TestStreamsSurviveARestartButNotAWipe(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	server := newServer(t)
	must(t, server.Start(ctx))
	_, err := streams(
		t,
		server,
		string(bus.Injector),
	).CreateStream(ctx, jetstream.StreamConfig{Name: bus.EventStream, Subjects: []string{bus.EventSubjects}})
	must(t, err)

	server.Stop()
	if _, err := server.Connect(bus.Operator); err == nil {
		t.Error("a stopped server took a connection")
	}
	must(t, server.Start(ctx))
	if _, err := streams(t, server, bus.Operator).Stream(ctx, bus.EventStream); err != nil {
		t.Errorf("after a restart: %v", err)
	}

	must(t, server.Wipe(ctx))
	_, err = streams(t, server, bus.Operator).Stream(ctx, bus.EventStream)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("after a wipe: got %v, want no stream", err)
	}
}

func TestATakenPortIsAnErrorAndNotTheEndOfTheProcess(t *testing.T) {
	server := newServer(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", strings.TrimPrefix(server.URL(), "nats://"))
	must(t, err)
	defer listener.Close()
	if err := server.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("got %v", err)
	}
}
