package statefuldaemon

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/revision"
	"refit.dev/shared/workload"
)

// maxNamePrefix leaves room for the hash in the name of a pod, which is also its host name.
const maxNamePrefix = 52

// Record returns the hold for a plan. It tells admission which revision each new pod of the workload gets.
func (s Snapshot) Record(plan target.Plan) hold.Hold {
	stored, _ := hold.Of(s)
	record := hold.Hold{
		After: stored.After, Failure: plan.Failure,
		Stable: hold.Revision{Name: plan.Stable.Name, Hash: s.History.HashOf(plan.Stable.Template)},
	}
	// Refit creates a surging DaemonSet's candidate pods itself, so admission needs no list of them.
	surging := s.Strategy.Surges() && len(s.Pods) > 0
	if !plan.DesiredIsCandidate || plan.Replacing == nil || surging {
		return record
	}
	// A candidate stays listed after its old pod is deleted, until the replacement exists.
	present := s.podsByIdentity()
	record.Candidates = slices.DeleteFunc(slices.Clone(stored.Candidates), func(identity string) bool {
		return present[identity] > 0 || plan.Replacing.Add[plan.Desired.Name] == 0
	})
	next := plan.Replacing.Leaving
	if s.Strategy.OnDelete {
		next = slices.Concat(next, plan.Replacing.Waiting)
	}
	for _, leaving := range next {
		if leaving.To == plan.Desired.Name {
			record.Candidates = append(record.Candidates, s.IdentityOf(leaving.Pod))
		}
	}
	// With no pod to replace, as when the stable revision's pods cannot be created, the first new ones are the candidates.
	if wanted := plan.Replacing.Add[plan.Desired.Name]; len(s.Pods) == 0 && len(record.Candidates) == 0 {
		identities := s.wantedIdentities()
		record.Candidates = identities[:min(wanted, len(identities))]
	}
	slices.Sort(record.Candidates)
	record.Candidates = slices.Compact(record.Candidates)
	return record
}

// wantedIdentities lists the identities of all the pods that the workload's template asks for, in the order in which
// they are created. See Workload.IdentityOf.
func (s Snapshot) wantedIdentities() (identities []string) {
	if s.Kind == workload.StatefulSet {
		firstOrdinal := -s.Index(s.GetName() + "-0")
		for index := s.Strategy.Partition; index < s.Replicas; index++ {
			identities = append(identities, s.GetName()+"-"+strconv.Itoa(firstOrdinal+index))
		}
		return identities
	}
	for i := range s.Nodes {
		if workload.StartsOn(s.Template, &s.Nodes[i]) {
			identities = append(identities, s.Nodes[i].Name)
		}
	}
	slices.Sort(identities)
	return identities
}

// SurgePods returns the pods to create beside those that a DaemonSet with maxSurge is replacing. Refit creates them
// itself, because the DaemonSet controller would pick other nodes at each attempt, and would not stop at a Gate's step.
func (s Snapshot) SurgePods(plan target.Plan) (pods []*corev1.Pod) {
	if !s.Strategy.Surges() {
		return nil
	}
	add := maps.Clone(plan.Replacing.Add)
	onNode := s.podsByIdentity()
	// The DaemonSet controller still creates a stable pod on each node that has none.
	add[plan.Stable.Name] -= max(0, s.Replicas-len(onNode))
	for _, waiting := range plan.Replacing.Waiting {
		if add[waiting.To] > 0 && onNode[s.IdentityOf(waiting.Pod)] == 1 {
			add[waiting.To]--
			pods = append(pods, s.surgePod(waiting.Pod, plan.Revision(waiting.To)))
		}
	}
	return pods
}

// surgePod returns the replacement for old. Its name is derived from old's UID, so that a reconcile with a stale cache
// cannot create a second one.
func (s Snapshot) surgePod(old *corev1.Pod, of target.Revision) *corev1.Pod {
	pod := s.NewPod(of.Template, workload.NodeOf(old))
	prefix := s.GetName()[:min(len(s.GetName()), maxNamePrefix)]
	pod.Name = revision.Name(prefix, []byte(string(old.UID)+of.Name), 0)
	pod.Labels = labels.Merge(pod.Labels, s.labels(of.Template))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, refit.RevisionAnnotation, of.Name)
	return pod
}
