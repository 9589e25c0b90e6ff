// Package story has the demo's stories. Each applies manifests from deploy/examples, prints what happens, and checks
// the outcomes. The demo and the tests run the same stories, on simulated and on real nodes.
//
// Start at Play (story.go), PlayHelm (helm.go) or PlayMetrics (store.go). view.go does the printing.
package story

import (
	"context"
	"fmt"
	"io"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/access"
)

// These must match the example manifests.
const (
	namespace      = "shop"
	workload       = "web"
	app            = "shop"
	sidecar        = "proxy"
	replicas       = 6
	maxUnavailable = 2
)

type story struct {
	user     *user.User
	view     *view
	pods     *observe.Pods
	verdicts *observe.Verdicts
	bus      *observe.Bus
}

// step is one titled part of a story.
type step struct {
	title string
	play  func(context.Context) error
}

// Play runs the five steps on a cluster that has Refit installed in refit-system. It returns an
// error at the first outcome that is wrong.
func Play(ctx context.Context, cluster access.Cluster, out io.Writer) error {
	s := &story{view: newView(out)}
	return s.play(ctx, cluster, namespace, []step{
		{"A SidecarSet's container is injected into new pods", s.inject},
		{"Its image changes, and the sidecars are upgraded in place", s.upgrade},
		{"A Gate lets the next change reach one pod, then half, then all", s.gate},
		{"The next image is broken, and is rolled back automatically", s.rollBack},
		{"kubectl set image updates the same pods, through the same Gate", s.setImage},
	})
}

func (s *story) play(ctx context.Context, cluster access.Cluster, namespace string, steps []step) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.view.close()
	if err := s.connect(ctx, cluster, namespace); err != nil {
		return err
	}
	for i, step := range steps {
		s.view.title(fmt.Sprintf("%d/%d  %s", i+1, len(steps), step.title))
		if err := s.pods.Reset(ctx); err != nil {
			return err
		}
		if err := step.play(ctx); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

func (s *story) connect(ctx context.Context, cluster access.Cluster, namespace string) (err error) {
	if s.user, err = user.New(cluster); err != nil {
		return err
	}
	if s.pods, err = observe.WatchPods(ctx, s.user, namespace, s.view.pods); err != nil {
		return err
	}
	if s.verdicts, err = observe.WatchVerdicts(ctx, s.user); err != nil {
		return err
	}
	s.bus, err = observe.Listen(ctx, cluster, s.view.event)
	return err
}

func (s *story) kubectl(ctx context.Context, args ...string) error {
	s.view.command("kubectl", args)
	_, err := s.user.Kubectl(ctx, args...)
	return err
}

func (s *story) apply(ctx context.Context, example string) error {
	return s.kubectl(ctx, "apply", "-f", "deploy/examples/"+example)
}

// outcome is a claim that the demo prints, and an error if the claim is false.
type outcome struct {
	claim string
	err   error
}

func (s *story) check(ctx context.Context, outcomes ...outcome) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var first error
	for _, o := range outcomes {
		s.view.outcome(o.claim, o.err)
		if o.err != nil && first == nil {
			first = fmt.Errorf("not true: %s: %w", o.claim, o.err)
		}
	}
	return first
}

func rolloutKey() client.ObjectKey { return client.ObjectKey{Namespace: namespace, Name: workload} }
