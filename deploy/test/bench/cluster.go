package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/stack/simnode"
	"refit.dev/shared/bus"
)

// workers is how many requests are in flight while a fleet is created, and while the floor is measured.
const workers = 16

// cluster is the stack that one measurement runs on, with the namespace for its pods.
type cluster struct {
	*user.User
	Options
	stack *embedded.Stack
	audit auditLog
}

// onCluster runs measure on a new stack, and ends it if any of the stack's processes crashes.
func onCluster(
	ctx context.Context,
	options Options,
	logDir string,
	nodes simnode.Options,
	measure func(context.Context, *cluster) error,
) (err error) {
	c := &cluster{Options: options}
	c.say("Starting a stack")
	if c.audit, err = newAuditLog(logDir); err != nil {
		return err
	}
	settings := embedded.Options{LogDir: logDir, Nodes: nodes, APIServerFlags: c.audit.flags()}
	// The wait for the first pods is a constant that would hide what is measured.
	settings.Env = []string{embedded.NoMinUptime, embedded.DefaultLookahead}
	if options.ProfileDir != "" {
		settings.Env = append(settings.Env, profileEnv)
	}
	if c.stack, err = embedded.Start(ctx, settings); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.stack.Stop()) }()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case crash := <-c.stack.Crashed():
			cancel(crash)
		case <-ctx.Done():
		}
	}()
	if err = c.connect(ctx); err == nil {
		err = measure(ctx, c)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *cluster) connect(ctx context.Context) (err error) {
	if c.User, err = user.New(c.stack.Access()); err != nil {
		return err
	}
	if err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); err != nil {
		return err
	}
	return user.Await(ctx, func(ctx context.Context) error {
		return c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "default"}, &corev1.ServiceAccount{})
	})
}

func (c *cluster) say(format string, args ...any) {
	fmt.Fprintf(c.Progress, "%s  %s\n", c.Clock.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

// awaitContainers waits until a new pod with one container has count containers after admission.
func (c *cluster) awaitContainers(ctx context.Context, count int) error {
	return user.Await(ctx, func(ctx context.Context) error { return c.dryRun(ctx, newPod("probe"), count) })
}

func (c *cluster) dryRun(ctx context.Context, pod *corev1.Pod, containers int) error {
	if err := c.Create(ctx, pod, client.DryRunAll); err != nil {
		return err
	}
	if got := len(pod.Spec.Containers); got != containers {
		return fmt.Errorf("a pod was admitted with %d containers, not %d", got, containers)
	}
	return nil
}

// removeRefit stops Refit's controllers and removes its admission webhooks, so that the floor can be measured.
func (c *cluster) removeRefit(ctx context.Context) error {
	for _, name := range bus.Services() {
		if err := c.stack.Service(name).Stop(ctx); err != nil {
			return err
		}
	}
	err := errors.Join(
		c.DeleteAllOf(ctx, &admissionv1.ValidatingWebhookConfiguration{}),
		c.DeleteAllOf(ctx, &admissionv1.MutatingWebhookConfiguration{}),
	)
	if err != nil {
		return err
	}
	// The API server refuses selected pods until it has seen that the admission webhooks are gone.
	return c.awaitContainers(ctx, 1)
}

// inParallel calls do with each number below count, and stops at the first error.
func inParallel(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := 0; i < count && running.Err() == nil; i++ {
		group.Go(func() error { return do(running, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
