package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/images/chart"
	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/shared/bus"
)

func (i installation) testEventsAreReplicated(t *testing.T) {
	operator, err := i.Bus(t.Context(), bus.Operator)
	must(t, err)
	conn, err := nats.Connect(operator.URL, operator.Options()...)
	must(t, err)
	defer conn.Close()
	streams, err := jetstream.New(conn)
	must(t, err)
	eventually(t, "three servers have the events", func(ctx context.Context) error {
		stream, err := streams.Stream(ctx, bus.EventStream)
		if err != nil {
			return err
		}
		info := stream.CachedInfo()
		if info.State.Msgs == 0 || info.Cluster == nil || len(info.Cluster.Replicas) != 2 ||
			!info.Cluster.Replicas[0].Current ||
			!info.Cluster.Replicas[1].Current {
			return fmt.Errorf("%d events are in %+v", info.State.Msgs, info.Cluster)
		}
		return nil
	})
}

// existingNATS runs a server outside the cluster with the account that the chart ships, and returns the flags
// that install Refit on it.
func (i installation) existingNATS(t *testing.T) []string {
	t.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "our-nats"}, StringData: map[string]string{}}
	for _, account := range bus.Accounts() {
		secret.StringData[account.User] = "password-of-" + account.User
		t.Setenv(
			"REFIT_"+strings.ToUpper(strings.ReplaceAll(account.User, "-", "_"))+"_PASSWORD",
			secret.StringData[account.User],
		)
	}
	account, err := os.ReadFile(filepath.Join(chart.Dir(i.rig.root), "files", "nats-account.conf"))
	must(t, err)
	options := &server.Options{}
	must(t, options.ProcessConfigString("accounts {\n"+string(account)+"}\n"))
	options.Host, options.Port = sandbox.Address, server.RANDOM_PORT
	options.JetStream, options.StoreDir = true, t.TempDir()
	options.NoSigs = true
	running, err := server.NewServer(options)
	must(t, err)
	running.Start()
	t.Cleanup(running.Shutdown)
	if !running.ReadyForConnections(awaitTimeout) {
		t.Fatal("NATS did not start")
	}
	_, err = i.Client.CoreV1().Secrets(i.Namespace).Create(t.Context(), secret, metav1.CreateOptions{})
	must(t, err)
	return []string{"--set=nats.external.url=" + running.ClientURL(), "--set=nats.external.secretName=" + secret.Name}
}
