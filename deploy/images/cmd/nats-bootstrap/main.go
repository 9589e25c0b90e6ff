// Command nats-bootstrap runs before the NATS server in its pod. It fills the chart's Secrets with
// passwords and a certificate authority, and writes the server's certificate and list of users.
//
// Its subcommand reload runs beside the server, and signals it when cert-manager has renewed its certificate.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"refit.dev/deploy/images/natsaccess"
	"refit.dev/shared/bus"
	"refit.dev/shared/pki"
)

var version = "dev"

// timeout bounds one attempt. The kubelet restarts an init container that fails.
const timeout = time.Minute

type options struct {
	namespace string
	output    string
	server    natsaccess.Server
}

func main() {
	var opts options
	command := &cobra.Command{
		Use:           "nats-bootstrap",
		Short:         "Prepare credentials for Refit's NATS server and its clients",
		Version:       version,
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(command *cobra.Command, _ []string) error { return run(command.Context(), opts) },
	}
	command.AddCommand(reloadCommand())
	flags := command.Flags()
	flags.StringVar(&opts.namespace, "namespace", "", "namespace of the Secrets")
	flags.StringVar(&opts.output, "output", "", "directory for the server's files")
	flags.StringSliceVar(&opts.server.Hosts, "hosts", nil, "names by which clients reach the server")
	flags.StringVar(&opts.server.Issued, "issued", "", "directory with an issuer's tls.crt, tls.key and ca.crt")
	flags.StringSliceVar(&opts.server.Peers, "peers", nil, "host:port of the routes of every server in the cluster")
	command.MarkFlagsOneRequired("hosts", "issued")
	command.MarkFlagsMutuallyExclusive("hosts", "issued")
	for _, flag := range []string{"namespace", "output"} {
		cobra.CheckErr(command.MarkFlagRequired(flag))
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := command.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "nats-bootstrap:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, opts options) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	config, err := rest.InClusterConfig()
	if err != nil {
		return err
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	now, secrets := time.Now(), core.Secrets(opts.namespace)
	var credentials natsaccess.Credentials
	if opts.server.Issued == "" {
		credentials, err = natsaccess.Ensure(ctx, secrets, bus.Accounts(), now)
	} else {
		credentials, err = natsaccess.EnsureUsers(ctx, secrets, bus.Accounts(), pki.Pair{})
	}
	if err == nil && len(opts.server.Peers) > 0 {
		opts.server.RoutePassword, err = natsaccess.EnsureRoutePassword(ctx, secrets)
	}
	if err != nil {
		return err
	}
	if err := credentials.WriteFiles(opts.output, opts.server, now); err != nil {
		return err
	}
	fmt.Printf("NATS will admit %d users\n", len(credentials.Users))
	return nil
}
