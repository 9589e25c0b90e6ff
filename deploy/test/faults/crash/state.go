package crash

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/faults/harness"
	"refit.dev/deploy/test/faults/rules"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const timestamp = `\d{4}-\d\d-\d\dT[\d:.]+Z`

// State is every observed object, as lines of JSON. Only the values that vary from run to run are masked, so a field
// that nobody thought of is compared too.
type State []string

func (s State) differsFrom(want State) error {
	if diff := cmp.Diff(want, s); diff != "" {
		return fmt.Errorf("the end differs (-undisturbed +this run):\n%s", diff)
	}
	return nil
}

func stateOf(scenario *harness.Scenario, history rules.History) (State, error) {
	objects := history.Now()
	volatile := volatilePattern(scenario.Namespace, history)
	var texts []string
	for _, object := range objects {
		object = object.DeepCopyObject().(client.Object)
		normalise(object, scenario.Change)
		closeGapsInHistory(object, objects)
		kind := fmt.Sprintf("%T ", object)
		text, err := json.MarshalIndent(object, kind, " ")
		if err != nil {
			return nil, err
		}
		texts = append(texts, kind+volatile.ReplaceAllString(string(text), "_"))
	}
	slices.Sort(texts)
	return strings.Split(strings.Join(texts, "\n"), "\n"), nil
}

// closeGapsInHistory replaces the revision number of a Deployment or a ReplicaSet with its place in the history. At the
// end of an in-place update two ReplicaSets have one template for a moment. If the Deployment controller looks just
// then, it skips a number, which changes no order.
func closeGapsInHistory(object client.Object, all []client.Object) {
	const annotation = "deployment.kubernetes.io/revision"
	number, err := strconv.Atoi(object.GetAnnotations()[annotation])
	if err != nil {
		return
	}
	place := 1
	for _, other := range all {
		_, isReplicaSet := other.(*appsv1.ReplicaSet)
		if earlier, err := strconv.Atoi(other.GetAnnotations()[annotation]); isReplicaSet && err == nil && earlier < number {
			place++
		}
	}
	object.GetAnnotations()[annotation] = strconv.Itoa(place)
}

func volatilePattern(namespace string, history rules.History) *regexp.Regexp {
	const (
		uid       = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`
		address   = `\d+\.\d+\.\d+\.\d+(:\d+)?`
		uidInRun  = `-[0-9a-f]{6}-`
		generated = `kube-api-access-\w+|"(traceParent|resourceVersion|containerID)": "[^"]*"`
		// A write that is repeated after a kill increments these again.
		counters = `"(generation|observedGeneration|targetGeneration|sequence|calls)": \d+`
	)
	patterns := []string{namespace, timestamp, uid, address, uidInRun, generated, counters}
	// Mask the name of every pod that ever existed, because a rejection's message may name a pod that is gone.
	for _, write := range history.Writes {
		// The \b keeps the pod web-0 from matching the start of a run's name, such as web-0a1b2c-1.
		if pod, is := write.Object.(*corev1.Pod); is && !slices.Contains(patterns, pod.Name+`\b`) {
			patterns = append(patterns, pod.Name+`\b`)
		}
	}
	for _, object := range history.Now() {
		// When Refit creates a ReplicaSet to keep an old template, its hash label derives from a UID, and so varies.
		if replicaSet, is := object.(*appsv1.ReplicaSet); is && *replicaSet.Spec.Replicas == 0 {
			patterns = append(patterns, replicaSet.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		}
	}
	return regexp.MustCompile(strings.Join(patterns, "|"))
}

func normalise(object client.Object, change harness.Change) {
	owners := object.GetManagedFields()
	object.SetManagedFields(nil)
	switch object := object.(type) {
	case *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet:
		// A workload's managed fields are compared, because lifting a hold must restore who owns each field.
		owners = slices.DeleteFunc(owners, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "" })
		slices.SortFunc(owners, func(a, b metav1.ManagedFieldsEntry) int { return strings.Compare(a.Manager, b.Manager) })
		object.SetManagedFields(owners)
	case *appsv1.ReplicaSet:
		// The field is absent until its controller has seen a new ReplicaSet, which a rollout does not wait for.
		object.Status.ObservedGeneration = 0
	case *corev1.Pod:
		normalisePod(object, change.Tag == harness.CrashingTag)
	case *refit.GateRun:
		// Whether a replaced pod was still there at the verdict depends on timing.
		if change.NewPods {
			object.Status.Health = nil
		}
	}
}

func normalisePod(pod *corev1.Pod, crashed bool) {
	pod.Spec.NodeName, pod.Spec.Affinity = "", nil
	// This annotation contains times and container IDs, which vary. The restart counts still show each update.
	delete(pod.Annotations, refit.UpdateStateAnnotation)
	slices.SortFunc(pod.Status.Conditions, func(a, b corev1.PodCondition) int {
		return strings.Compare(string(a.Type), string(b.Type))
	})
	for i := range pod.Status.ContainerStatuses {
		// How often a bad image has crashed depends on how long the rollback took.
		if status := &pod.Status.ContainerStatuses[i]; crashed {
			status.RestartCount, status.LastTerminationState = min(status.RestartCount, 1), corev1.ContainerState{}
		}
	}
}
