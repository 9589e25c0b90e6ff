package rollouts

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/workload"
)

// maxListedPods limits each list of pods. A SidecarSet can select tens of thousands, and a page that stays open would
// read them all again every few seconds.
const maxListedPods = 1000

// Pods are a rollout's pods, by revision.
type Pods struct {
	Groups []PodGroup `json:"groups,omitempty"`
	// Partial is set if there are more pods than were read.
	Partial bool `json:"partial,omitempty"`
}

// PodGroup is the pods of one revision, with those that are not ready first.
type PodGroup struct {
	Revision string `json:"revision"`
	Role     string `json:"role,omitempty"`
	Pods     []Pod  `json:"pods"`
}

// Pod is one pod of a rollout.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// State is Ready, NotReady, Draining, Terminating, Pending, or why a container waits, such as CrashLoopBackOff.
	State    string `json:"state"`
	Restarts int32  `json:"restarts,omitempty"`
}

const podReady = "Ready"

// Pods lists a rollout's pods once.
func (c Cluster) Pods(ctx context.Context, r Rollout) (Pods, error) {
	namespace, selectors, err := c.podSelectors(ctx, r)
	if err != nil {
		return Pods{}, err
	}
	// The right to list pods is enough to see them, though a replacement pod may then be under the wrong revision.
	r, err = c.WithPodTemplates(ctx, r)
	if err != nil && !apierrors.IsForbidden(err) {
		return Pods{}, err
	}
	found := map[client.ObjectKey]corev1.Pod{}
	var partial bool
	for _, labelSelector := range selectors {
		selector, err := metav1.LabelSelectorAsSelector(labelSelector)
		if err != nil {
			return Pods{}, err
		}
		var list corev1.PodList
		options := &client.ListOptions{Namespace: namespace, LabelSelector: selector, Limit: maxListedPods}
		if err := c.Client.List(ctx, &list, options); err != nil {
			return Pods{}, err
		}
		partial = partial || list.Continue != ""
		for _, pod := range list.Items {
			found[client.ObjectKeyFromObject(&pod)] = pod
		}
	}
	return Pods{Groups: r.groupPods(slices.Collect(maps.Values(found))), Partial: partial}, nil
}

// podSelectors returns where a rollout's pods are. The selectors may match other pods too.
func (c Cluster) podSelectors(ctx context.Context, r Rollout) (string, []*metav1.LabelSelector, error) {
	if set, isSet := r.Object.(*kruise.SidecarSet); isSet {
		if set.Spec.Selector == nil {
			return "", nil, nil
		}
		return set.Spec.Namespace, []*metav1.LabelSelector{sidecarset.ListSelector(set.Spec.Selector)}, nil
	}
	target := r.target()
	names := []string{target.name}
	if r.Kind == Canary {
		names = append(names, target.name+flagger.PrimarySuffix)
	}
	var selectors []*metav1.LabelSelector
	for _, name := range names {
		object := workload.New(target.kind)
		if object == nil {
			continue
		}
		err := c.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: name}, object)
		if client.IgnoreNotFound(err) != nil {
			return "", nil, err
		}
		if err == nil {
			selectors = append(selectors, workload.Of(object).Selector)
		}
	}
	return r.Namespace, selectors, nil
}

func (r Rollout) groupPods(pods []corev1.Pod) (groups []PodGroup) {
	byRevision := map[string][]Pod{}
	for i := range pods {
		pod := &pods[i]
		revision, belongs := r.RevisionOf(pod)
		if !belongs || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		listed := Pod{Namespace: pod.Namespace, Name: pod.Name, State: r.podState(pod)}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			listed.Restarts += container.RestartCount
		}
		byRevision[revision] = append(byRevision[revision], listed)
	}
	lastIfReady := map[string]int{podReady: 1}
	for revision, members := range byRevision {
		slices.SortFunc(members, func(a, b Pod) int {
			return cmp.Or(
				cmp.Compare(lastIfReady[a.State], lastIfReady[b.State]),
				cmp.Compare(a.Namespace, b.Namespace),
				cmp.Compare(a.Name, b.Name),
			)
		})
		group := PodGroup{Revision: revision, Pods: members}
		if revision != "" {
			group.Role = r.roleOf(revision)
		}
		groups = append(groups, group)
	}
	firstIfCandidate := map[string]int{r.Candidate: -1}
	slices.SortFunc(groups, func(a, b PodGroup) int {
		byRole := cmp.Compare(firstIfCandidate[a.Revision], firstIfCandidate[b.Revision])
		return cmp.Or(byRole, cmp.Compare(a.Revision, b.Revision))
	})
	return groups
}

// RevisionOf returns the revision that a pod runs or is being updated to. It reports false for a pod that is not the
// rollout's. It knows a workload's replacement pods only after WithPodTemplates.
func (r Rollout) RevisionOf(pod *corev1.Pod) (string, bool) {
	owner := refit.TargetReference{Kind: r.target().kind, Name: r.target().name}
	switch r.Kind {
	case SidecarSet:
		stamps, _ := sidecarset.ReadStamps(pod, sidecarset.HashAnnotation)
		stamp, injected := stamps[r.Name]
		return cmp.Or(stamp.ControllerRevision, stamp.Hash), injected
	case Canary:
		if workload.Owns(owner, pod) {
			return cmp.Or(r.Candidate, r.Stable), true
		}
		owner.Name += flagger.PrimarySuffix
		return r.Stable, workload.Owns(owner, pod)
	default:
		// At rest every pod has the stable revision, even if its annotations name an older one with the same content.
		if r.atRest() {
			return r.Stable, workload.Owns(owner, pod)
		}
		named := cmp.Or(r.recordOn(pod).Revision, pod.Annotations[refit.RevisionAnnotation])
		return cmp.Or(named, r.createdFrom(pod), r.beforeRelease()), workload.Owns(owner, pod)
	}
}

func (r Rollout) atRest() bool { return r.State == Done && r.Candidate == "" }

// beforeRelease returns the revision of a workload's pods that the present release has not reached. A Gate's promotion
// makes the candidate stable while those are still being updated.
func (r Rollout) beforeRelease() string {
	inPlace, isInPlace := r.Object.(*refit.InPlaceRollout)
	if !isInPlace || inPlace.Status.Run == nil || r.Candidate != "" {
		return r.Stable
	}
	if inPlace.Status.Run.Revision == r.Stable && r.Progress.Done < r.Progress.Total {
		return cmp.Or(r.Previous, r.Stable)
	}
	return r.Stable
}

// recordOn returns the record of the rollout's latest update of a pod. One that does not parse is empty.
func (r Rollout) recordOn(pod *corev1.Pod) podupdate.Record {
	records, _ := podupdate.Read(pod)
	return records[rollout.RecordOwner(r.Kind, r.Name)]
}

func (r Rollout) podState(pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return "Terminating"
	case r.recordOn(pod).Draining:
		return "Draining"
	case podhealth.Ready(pod):
		return podReady
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			return waiting.Reason
		}
	}
	if pod.Status.Phase == corev1.PodPending {
		return "Pending"
	}
	return "NotReady"
}
