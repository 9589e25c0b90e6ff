package harness

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
)

const evictEvery = 200 * time.Millisecond

// Drain cordons a node, evicts its pods and uncordons it, if the change includes a drain. It does not use kubectl
// drain, which skips a DaemonSet's pods, and retries too seldom to compete with Refit for the budget.
func (s *Scenario) Drain(ctx context.Context) error {
	if !s.Drains() {
		return nil
	}
	const node = "simulated-1"
	var pods corev1.PodList
	if err := s.cordon(ctx, node, true); err != nil {
		return err
	}
	err := user.Await(ctx, func(ctx context.Context) error {
		return s.user.List(ctx, &pods, client.InNamespace(s.Namespace), client.MatchingLabels(selector().MatchLabels),
			client.MatchingFields{"spec.nodeName": node})
	})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		// The eviction may be refused for as long as Refit has pods to update, since both use the same budget.
		var refusal error
		err := wait.PollUntilContextTimeout(ctx, evictEvery, rolloutTimeout, true, func(ctx context.Context) (bool, error) {
			refusal = s.evict(ctx, &pod)
			return refusal == nil, nil
		})
		if err != nil {
			return fmt.Errorf("evicting %s: %w", pod.Name, errors.Join(err, refusal))
		}
	}
	return s.cordon(ctx, node, false)
}

func (s *Scenario) cordon(ctx context.Context, name string, closed bool) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	patch := fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, closed)
	return user.Await(ctx, func(ctx context.Context) error {
		return s.user.Patch(ctx, node, client.RawPatch(types.MergePatchType, patch))
	})
}

func (s *Scenario) evict(ctx context.Context, pod *corev1.Pod) error {
	// An earlier eviction may have succeeded with its response lost, and a StatefulSet may have reused the name
	// since. So compare UIDs.
	var current corev1.Pod
	if err := s.user.Get(ctx, client.ObjectKeyFromObject(pod), &current); err != nil || current.UID != pod.UID {
		return client.IgnoreNotFound(err)
	}
	eviction := &policyv1.Eviction{DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID))}
	return s.user.SubResource("eviction").Create(ctx, &current, eviction)
}
