// Command setup installs the chart's objects in the compose stack, except for its pods, and gives each container the
// credentials that its pod would have had. It can be run again at any time.
package main

import (
	"context"
	"fmt"
	"log"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/access"
)

const timeout = 3 * time.Minute

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal("setup: ", err)
	}
	log.Print("The chart's CRDs and RBAC are installed, and every container has its credentials.")
}

func run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	config, err := clientcmd.BuildConfigFromFlags("", layout.Kubeconfig)
	if err != nil {
		return fmt.Errorf("reading the administrator's kubeconfig: %w", err)
	}
	admin, err := user.NewIn(layout.Manifests, access.Cluster{Config: config})
	if err != nil {
		return err
	}
	if err := install(ctx, admin); err != nil {
		return err
	}
	return issue(ctx, admin, time.Now())
}
