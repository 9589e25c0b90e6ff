package budget

import (
	"context"
	"fmt"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/podhealth"
)

// Readers are where CountDaemonSetPods reads pods and DaemonSets.
type Readers struct {
	Pods, DaemonSets client.Reader
}

// CountDaemonSetPods works out the status of those PDBs from Index.Failing that are for DaemonSets.
//
// A DaemonSet has no scale subresource, so a PDB with maxUnavailable or a percentage never allows a disruption of its
// pods. Charts have such PDBs, and nobody notices, because drains and rolling updates do not evict those pods.
// If Refit went by the stored status, it could never update them.
// https://kubernetes.io/docs/tasks/run-application/configure-pdb/#arbitrary-controllers-and-selectors
func CountDaemonSetPods(ctx context.Context, readers Readers, failing []*Budget, now time.Time) error {
	for _, b := range failing {
		if err := b.count(ctx, readers, now); err != nil {
			return fmt.Errorf("counting the pods of PodDisruptionBudget %s: %w", b.Name(), err)
		}
	}
	return nil
}

func (b *Budget) count(ctx context.Context, readers Readers, now time.Time) error {
	var covered corev1.PodList
	err := readers.Pods.List(ctx, &covered, client.InNamespace(b.object.Namespace),
		client.MatchingLabelsSelector{Selector: b.selector}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	byDaemonSet, onlyDaemonSets := groupByDaemonSet(covered.Items)
	if !onlyDaemonSets {
		return nil
	}
	var daemonSets []daemonSetPods
	for name, pods := range byDaemonSet {
		var daemonSet appsv1.DaemonSet
		err := readers.DaemonSets.Get(ctx, client.ObjectKey{Namespace: b.object.Namespace, Name: name}, &daemonSet)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		daemonSets = append(daemonSets, daemonSetPods{desired: int(daemonSet.Status.DesiredNumberScheduled), pods: pods})
	}
	status, err := statusFor(b.object, daemonSets, now)
	if err != nil {
		return err
	}
	b.status = &status
	return nil
}

// groupByDaemonSet returns pods by the name of their DaemonSet. It leaves out bare pods and those of Jobs, such as a
// chart's tests and hooks. It reports false if that leaves none, or if a pod has any other controller, whose size
// would have to count too.
func groupByDaemonSet(pods []corev1.Pod) (byDaemonSet map[string][]*corev1.Pod, onlyDaemonSets bool) {
	byDaemonSet = map[string][]*corev1.Pod{}
	for i := range pods {
		pod := &pods[i]
		if name := daemonSetOf(pod); name != "" {
			byDaemonSet[name] = append(byDaemonSet[name], pod)
		} else if controller := metav1.GetControllerOfNoCopy(pod); controller != nil && controller.Kind != "Job" {
			return nil, false
		}
	}
	return byDaemonSet, len(byDaemonSet) > 0
}

// daemonSetOf returns the name of the pod's DaemonSet, or "".
func daemonSetOf(pod *corev1.Pod) string {
	controller := metav1.GetControllerOfNoCopy(pod)
	if controller == nil || controller.Kind != "DaemonSet" || controller.APIVersion != appsv1.SchemeGroupVersion.String() {
		return ""
	}
	return controller.Name
}

// daemonSetPods has the pods of one DaemonSet that a PDB covers.
type daemonSetPods struct {
	// desired is the DaemonSet's status.desiredNumberScheduled.
	desired int
	pods    []*corev1.Pod
}

// size is how many pods the DaemonSet should have. Its status alone can be too low, as when it was just created again.
func (d daemonSetPods) size() int {
	nodes := sets.New[string]()
	for _, pod := range d.pods {
		if pod.Spec.NodeName != "" {
			nodes.Insert(pod.Spec.NodeName)
		}
	}
	return max(d.desired, nodes.Len())
}

// statusFor returns the status that the disruption controller would write, if it knew the DaemonSets' sizes.
func statusFor(
	object *policyv1.PodDisruptionBudget,
	daemonSets []daemonSetPods,
	now time.Time,
) (policyv1.PodDisruptionBudgetStatus, error) {
	// The entry of a deleted pod stays until it lapses. Without it, a service whose cache still shows that pod would
	// count it as healthy.
	reserved := maps.Clone(object.Status.DisruptedPods)
	maps.DeleteFunc(reserved, func(_ string, at metav1.Time) bool { return now.Sub(at.Time) > ReservationLifetime })

	var expected, healthy int
	for _, daemonSet := range daemonSets {
		expected += daemonSet.size()
		for _, pod := range daemonSet.pods {
			if _, isReserved := reserved[pod.Name]; !isReserved && podhealth.Active(pod) && podhealth.Ready(pod) {
				healthy++
			}
		}
	}
	desired, err := desiredHealthy(&object.Spec, expected)
	return policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: object.Generation,
		DisruptedPods:      reserved,
		ExpectedPods:       int32(expected),
		DesiredHealthy:     int32(desired),
		CurrentHealthy:     int32(healthy),
		DisruptionsAllowed: int32(max(0, healthy-desired)),
	}, err
}

// desiredHealthy rounds both kinds of percentage up, as the disruption controller does.
func desiredHealthy(spec *policyv1.PodDisruptionBudgetSpec, expected int) (int, error) {
	switch {
	case spec.MaxUnavailable != nil:
		unavailable, err := intstr.GetScaledValueFromIntOrPercent(spec.MaxUnavailable, expected, true)
		return max(0, expected-unavailable), err
	case spec.MinAvailable != nil:
		return intstr.GetScaledValueFromIntOrPercent(spec.MinAvailable, expected, true)
	default:
		return 0, nil
	}
}
