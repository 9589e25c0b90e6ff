// Package user does to a cluster what a person would: it runs kubectl, reads objects and waits.
package user

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/toolchain"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// awaitTimeout is far longer than any wait needs. It only ends a wait that would never succeed.
	awaitTimeout       = 2 * time.Minute
	minPause, maxPause = 100 * time.Millisecond, time.Second
)

// User is an administrator of one cluster.
type User struct {
	client.WithWatch
	Cluster access.Cluster
	root    string
}

// New connects to cluster.
func New(cluster access.Cluster) (*User, error) {
	root, err := toolchain.RepoRoot()
	if err != nil {
		return nil, err
	}
	return NewIn(root, cluster)
}

// NewIn is New where there is no repository. Kubectl then runs in root.
func NewIn(root string, cluster access.Cluster) (*User, error) {
	// With no logger set, the client library prints a stack trace to complain of it.
	ctrllog.SetLogger(logr.Discard())
	scheme := runtime.NewScheme()
	err := errors.Join(
		clientscheme.AddToScheme(scheme),
		refit.AddToScheme(scheme),
		kruise.AddToScheme(scheme),
		flagger.AddToScheme(scheme),
	)
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(cluster.Config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	api, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &User{WithWatch: api, Cluster: cluster, root: root}, nil
}

// Kubectl runs kubectl in the repository's root, and returns all that it printed.
func (u *User) Kubectl(ctx context.Context, args ...string) (string, error) {
	return u.KubectlWith(ctx, "", args...)
}

// KubectlWith is Kubectl with standard input.
func (u *User) KubectlWith(ctx context.Context, input string, args ...string) (string, error) {
	// The cache goes beside the kubeconfig, so that nothing is left in the home directory.
	own := []string{"--kubeconfig", u.Cluster.Kubeconfig, "--cache-dir", u.Cluster.Kubeconfig + ".cache"}
	command := exec.CommandContext(ctx, u.Cluster.Kubectl, append(own, args...)...)
	command.Dir, command.Stdin = u.root, strings.NewReader(input)
	output, err := command.CombinedOutput()
	text := strings.TrimSpace(string(output))
	if err != nil {
		return text, fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, text)
	}
	return text, nil
}

// Await calls check until it returns nil. If it never does, the error is the last that it returned.
func Await(ctx context.Context, check func(context.Context) error) error {
	for deadline := time.Now().Add(awaitTimeout); ; {
		began := time.Now()
		err := check(ctx)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case began.After(deadline):
			return fmt.Errorf("after %s: %w", awaitTimeout, err)
		}
		// Pause between attempts, or a check that runs kubectl would take the processor from what it is waiting for.
		select {
		case <-ctx.Done():
		case <-time.After(min(max(minPause, 4*time.Since(began)), maxPause)):
		}
	}
}
