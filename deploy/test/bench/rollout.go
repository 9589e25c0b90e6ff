package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

type rolloutResult struct {
	took, floor time.Duration
	// toFirstPod is the part of took that went before any pod was patched.
	toFirstPod time.Duration
	requests   requests
	// used holds the processor time of the rollout alone, and the peak memory up to its end.
	used map[bus.Service]usage
	// restartMiB is the peak memory of a sidecar-upgrader that is started afterwards.
	restartMiB float64
}

// upgrade times Refit from the edit of the SidecarSet until every pod is seen on the new image and the status is
// Complete.
func (f *fleet) upgrade(ctx context.Context) (result rolloutResult, err error) {
	f.say("Upgrading the sidecars with Refit")
	processes := f.processIDs()
	before, err := f.usage()
	if err != nil {
		return result, err
	}
	stopProfile := f.profileCPU(ctx)
	began := f.Clock.Now()
	f.stable = image(sidecar, "2")
	if err := f.Patch(ctx, newSet(namespace), replaceImage("/spec/containers", f.stable)); err != nil {
		return result, err
	}
	if err := f.settle(ctx, refit.PhaseComplete); err != nil {
		return result, err
	}
	ended := f.Clock.Now()
	_, first := f.sidecars.state(f.stable)
	result.took, result.toFirstPod = ended.Sub(began), first.Sub(began)

	if result.used, err = f.usage(); err != nil {
		return result, err
	}
	if !slices.Equal(processes, f.processIDs()) {
		return result, errors.New("a service lost its lease and restarted, so the machine is too busy to measure on")
	}
	for name, used := range result.used {
		used.cpuSeconds -= before[name].cpuSeconds
		result.used[name] = used
	}
	upgrader := result.used[bus.SidecarUpgrader]
	f.say("That took %.1f s, in which sidecar-upgrader used %.1f s and peaked at %.0f MiB",
		result.took.Seconds(), upgrader.cpuSeconds, upgrader.peakMiB)
	result.requests, err = f.audit.between(began, ended)
	if err := errors.Join(err, stopProfile(), f.profile(ctx, "heap?gc=1", "heap")); err != nil {
		return result, err
	}
	result.restartMiB, err = f.restartUpgrader(ctx)
	return result, err
}

// restartUpgrader returns the peak memory of a process that has read the whole fleet at once.
func (f *fleet) restartUpgrader(ctx context.Context) (float64, error) {
	upgrader := f.stack.Service(bus.SidecarUpgrader)
	if err := errors.Join(upgrader.Stop(ctx), upgrader.Start(ctx)); err != nil {
		return 0, err
	}
	if err := user.Await(ctx, func(ctx context.Context) error { return hasCountedPods(ctx, upgrader) }); err != nil {
		return 0, err
	}
	used, err := usageOf(upgrader.PID())
	return used.peakMiB, err
}

// hasCountedPods returns nil once a service has finished its first reconcile, which is some time after it is ready.
func hasCountedPods(ctx context.Context, service *embedded.Service) error {
	metrics, err := fetch(ctx, "http://"+service.MetricsAddress+"/metrics")
	if err == nil && !bytes.Contains(metrics, []byte("\nrefit_rollout_pods{")) {
		err = errors.New("it has not counted any rollout's pods")
	}
	return err
}

// floor times the least that any tool must do: one patch a pod, with no budget and nothing recorded.
func (f *fleet) floor(ctx context.Context) (time.Duration, error) {
	f.say("Upgrading them again with no Refit, for the floor")
	if err := f.removeRefit(ctx); err != nil {
		return 0, err
	}
	f.stable = image(sidecar, "3")
	patch := fmt.Appendf(nil, `{"spec": {"containers": [{"name": %q, "image": %q}]}}`, sidecar, f.stable)
	began := f.Clock.Now()
	err := inParallel(ctx, f.Pods, func(ctx context.Context, i int) error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: podName(i)}}
		return f.Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, patch))
	})
	if err != nil {
		return 0, err
	}
	err = f.sidecars.await(ctx, f.stable, f.Pods)
	return f.Clock.Since(began), err
}
