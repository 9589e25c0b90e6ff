package stockchart

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Release is the chart in one namespace. Install and Await need that to have the Gate label.
type Release struct {
	Chart     Chart
	User      *user.User
	Namespace string
	// Show, if set, is given each Helm command before it runs.
	Show func(args []string)
}

// Install returns once the autoscaler's pods are ready.
func (r Release) Install(ctx context.Context) error {
	if err := r.helm(ctx, "install", Name, "./"+Name, "--wait", "-f", "values.yaml"); err != nil {
		return err
	}
	_, err := r.Await(ctx, refit.PhaseComplete)
	return err
}

// Upgrade sets some values on top of those of the last release that succeeded. It has Helm's default timeout.
func (r Release) Upgrade(ctx context.Context, values string) error {
	return r.helm(ctx, "upgrade", Name, "./"+Name, "--wait", "--reuse-values", "--set", values)
}

// Rollback returns to the release before the latest.
func (r Release) Rollback(ctx context.Context) error {
	return r.helm(ctx, "rollback", Name, "--wait")
}

// Await waits until the rollout that Refit has generated is in a phase, with every pod ready.
func (r Release) Await(ctx context.Context, phase refit.RolloutPhase) (refit.RolloutStatus, error) {
	key := client.ObjectKey{Namespace: r.Namespace, Name: "auto-deployment-" + Name}
	rollout, err := r.User.AwaitRollout(ctx, key, user.Want{Phase: phase, Ready: Replicas})
	return rollout.Status.RolloutStatus, err
}

func (r Release) helm(ctx context.Context, args ...string) error {
	args = append([]string{"-n", r.Namespace}, args...)
	if r.Show != nil {
		r.Show(args)
	}
	kubeconfig := r.User.Cluster.Kubeconfig
	command := exec.CommandContext(ctx, r.Chart.helm, append(args, "--kubeconfig", kubeconfig)...)
	// The cache goes beside the kubeconfig, so that nothing is left in the home directory.
	command.Dir, command.Env = r.Chart.dir, append(os.Environ(), "KUBECACHEDIR="+kubeconfig+".cache")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(output))
	}
	return nil
}
