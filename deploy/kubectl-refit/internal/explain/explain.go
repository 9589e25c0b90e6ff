// Package explain answers kubectl refit why: which rollouts apply to a pod, and what blocks it. It makes no request.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/deploy/kubectl-refit/internal/rollouts"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/budget"
	"refit.dev/shared/launchorder"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/workload"
)

// Facts are what was read from the cluster about a pod.
type Facts struct {
	Pod             *corev1.Pod
	NamespaceLabels labels.Set
	RefitNamespace  string
	Rollouts        []rollouts.Rollout
	Budgets         budget.Index
	// DeletedSets names the SidecarSets that the pod was injected from, and that no longer exist.
	DeletedSets []string
}

// Report is the explanation.
type Report struct {
	Pod      string    `json:"pod"`
	Rollouts []Finding `json:"rollouts"`
	// Blockers lists what keeps the pod from being updated, or from serving.
	Blockers []string `json:"holds"`
}

// Finding says whether one rollout selects the pod, and why.
type Finding struct {
	Rollout string `json:"rollout"`
	Matches bool   `json:"matches"`
	// Revision is the one that the pod runs, if any.
	Revision string `json:"revision,omitempty"`
	Why      string `json:"why"`
}

// Pod explains one pod.
func Pod(facts Facts) Report {
	pod := facts.Pod
	report := Report{Pod: pod.Namespace + "/" + pod.Name, Rollouts: []Finding{}, Blockers: []string{}}
	records, err := podupdate.Read(pod)
	if err != nil {
		report.Blockers = append(report.Blockers, err.Error())
	}
	for _, r := range facts.Rollouts {
		record := records[rollout.RecordOwner(r.Kind, r.Name)]
		finding, relevant := facts.find(r)
		if !relevant {
			continue
		}
		finding.Rollout = r.String()
		report.Rollouts = append(report.Rollouts, finding)
		if finding.Revision != "" && !podupdate.RunsToCompletion(pod) {
			report.Blockers = append(report.Blockers, rolloutBlockers(r, record, report.Pod, finding.Revision)...)
		}
	}
	report.Rollouts = append(report.Rollouts, facts.deletedSidecarSets()...)
	report.Blockers = append(report.Blockers, podBlockers(pod, records)...)
	for _, covering := range facts.Budgets.Covering(pod) {
		// Refit updates or replaces a pod that is not ready even when its budget is exhausted.
		if covering.Allowed() <= 0 && podhealth.Ready(pod) {
			report.Blockers = append(report.Blockers, "PodDisruptionBudget "+covering.Name()+" allows no disruption now")
		}
	}
	return report
}

// find explains one rollout. Every SidecarSet is relevant, since the user may be asking why the pod lacks its sidecars.
func (f Facts) find(r rollouts.Rollout) (finding Finding, relevant bool) {
	revision, belongs := r.RevisionOf(f.Pod)
	switch object := r.Object.(type) {
	case *kruise.SidecarSet:
		return f.sidecars(object), true
	case *refit.InPlaceRollout:
		target := object.Spec.TargetRef
		return Finding{Matches: true, Revision: revision, Why: "it belongs to " + target.Kind + " " + target.Name}, belongs
	case *flagger.Canary:
		target := refit.TargetReference{Kind: object.Spec.TargetRef.Kind, Name: object.Spec.TargetRef.Name}
		if workload.Owns(target, f.Pod) {
			return Finding{Matches: true, Revision: revision, Why: "it is one of the canary's pods"}, true
		}
		return Finding{Matches: true, Revision: revision, Why: "it is one of the primary's pods"}, belongs
	default:
		return Finding{}, false
	}
}

func (f Facts) sidecars(set *kruise.SidecarSet) Finding {
	stamps, _ := sidecarset.ReadStamps(f.Pod, sidecarset.HashAnnotation)
	stamp, injected := stamps[set.Name]
	finding := Finding{Revision: cmp.Or(stamp.ControllerRevision, stamp.Hash), Why: f.whyNotSelected(set)}
	finding.Matches = finding.Why == ""
	if !finding.Matches {
		return finding
	}
	options, _ := sidecarset.OptionsOf(set)
	skipped := f.Pod.Annotations[sidecarset.SkippedAnnotationPrefix+set.Name]
	canarySet, sameContainer := f.canarySetOf(set, stamps), f.setWithSameContainer(set, stamps)
	volumes := sidecarset.TemplateOf(&set.Spec).VolumeObstacle(f.Pod)
	switch {
	case injected && podupdate.RunsToCompletion(f.Pod):
		finding.Why = "it has the sidecars, and keeps them as they are until it finishes"
	case injected && options.Retire:
		finding.Why = "it still has the sidecars; the SidecarSet is being retired, which takes a new pod"
	case injected:
		finding.Why = "it has the sidecars"
	case sidecarset.RetiredFrom(f.Pod, set.Name):
		finding.Why = "it lacks the sidecars: the SidecarSet was being retired when the pod was created"
	case skipped != "":
		finding.Why = "it was left out: " + skipped
	case !sidecarset.Injects(set, options):
		finding.Why = "the SidecarSet's injection is paused or disabled"
	case canarySet != "":
		finding.Why = "it has the canary SidecarSet " + canarySet + " instead"
	case sameContainer != "":
		finding.Why = "it has a container of the same name from the SidecarSet " + sameContainer + " instead"
	case volumes != "":
		finding.Why = "it lacks the sidecars, and so would its replacement, since " + volumes
	case !f.Pod.CreationTimestamp.After(set.CreationTimestamp.Time):
		finding.Why = "it is older than the SidecarSet, and gets the sidecars only by being recreated"
	default:
		finding.Why = "it lacks the sidecars: when it was created, the SidecarSet did not select it or no injector answered"
	}
	return finding
}

// deletedSidecarSets explains the pod's sidecars whose SidecarSets no longer exist.
func (f Facts) deletedSidecarSets() (findings []Finding) {
	stamps, _ := sidecarset.ReadStamps(f.Pod, sidecarset.HashAnnotation)
	for _, name := range f.DeletedSets {
		stamp := stamps[name]
		sidecars := cmp.Or(strings.Join(stamp.SidecarList, ", "), "its init containers")
		findings = append(findings, Finding{
			Rollout:  "sidecarset/" + name,
			Revision: cmp.Or(stamp.ControllerRevision, stamp.Hash),
			Why: "the SidecarSet was deleted; the pod keeps " + sidecars +
				", which nothing upgrades, until it is replaced",
		})
	}
	return findings
}

// canarySetOf names the SidecarSet that the pod got in place of base, if any.
func (f Facts) canarySetOf(base *kruise.SidecarSet, stamps sidecarset.Stamps) string {
	for _, r := range f.Rollouts {
		if _, has := stamps[r.Name]; has && r.Object.GetAnnotations()[sidecarset.BaseAnnotation] == base.Name {
			return r.Name
		}
	}
	return ""
}

// setWithSameContainer names a SidecarSet that the pod has and that shares a container with set, if any.
func (f Facts) setWithSameContainer(set *kruise.SidecarSet, stamps sidecarset.Stamps) string {
	for _, r := range f.Rollouts {
		other, isSet := r.Object.(*kruise.SidecarSet)
		if _, has := stamps[r.Name]; isSet && has && sidecarset.ShareAContainer(set, other) {
			return r.Name
		}
	}
	return ""
}

// whyNotSelected says why a SidecarSet does not select the pod, or returns "".
func (f Facts) whyNotSelected(set *kruise.SidecarSet) string {
	switch spec := &set.Spec; {
	case slices.Contains(sidecarset.ExemptNamespaces(f.RefitNamespace), f.Pod.Namespace):
		return "namespace " + f.Pod.Namespace + " is never injected"
	case spec.Namespace != "" && spec.Namespace != f.Pod.Namespace:
		return "the SidecarSet is confined to namespace " + spec.Namespace
	case spec.Namespace == "" && spec.NamespaceSelector != nil && unmet(spec.NamespaceSelector, f.NamespaceLabels) != "":
		return "its namespace does not meet " + unmet(spec.NamespaceSelector, f.NamespaceLabels)
	default:
		return f.whyLabelsDoNotMatch(spec.Selector)
	}
}

// whyLabelsDoNotMatch says why a SidecarSet's pod selector does not select the pod, or returns "".
func (f Facts) whyLabelsDoNotMatch(selector *metav1.LabelSelector) string {
	have := labels.Set(f.Pod.Labels)
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil {
		have = sidecarset.LabelsFor(parsed, f.Pod)
	}
	switch requirement := unmet(selector, have); {
	case requirement == "":
		return ""
	case requirement != unmet(selector, f.Pod.Labels):
		return "it is a pod of a Canary's primary, and the labels of the target's pods do not meet " + requirement
	default:
		return "its labels do not meet " + requirement
	}
}

// unmet returns the first requirement of a selector that the labels do not meet, or "".
func unmet(selector *metav1.LabelSelector, have labels.Set) string {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil || selector == nil {
		return "a selector that selects nothing"
	}
	requirements, _ := parsed.Requirements()
	for _, requirement := range requirements {
		if !requirement.Matches(have) {
			return requirement.String()
		}
	}
	return ""
}

// rolloutBlockers lists why a rollout has not finished updating the pod.
func rolloutBlockers(r rollouts.Rollout, record podupdate.Record, pod, revision string) (all []string) {
	for _, blocked := range r.BlockedPods {
		if blocked.Pod == pod {
			all = append(all, fmt.Sprintf("%s skips it: %s", r, blocked.Reason))
		}
	}
	switch {
	case record.Preparing:
		all = append(all, fmt.Sprintf("%s waits for a lifecycle hook to allow the update", r))
	case record.Draining:
		all = append(all, fmt.Sprintf("%s is draining it for %s", r, record.Revision))
	case len(all) == 0 && r.Candidate != "" && r.Candidate != revision:
		all = append(all, fmt.Sprintf("%s has not updated it to %s: %s", r, r.Candidate, r.Message))
	}
	return all
}

// ownProblem says why a pod that is not ready does not run properly, or returns "".
func ownProblem(pod *corev1.Pod, records podupdate.Records) string {
	if podhealth.Ready(pod) {
		return ""
	}
	scheduled := podhealth.Condition(pod, corev1.PodScheduled)
	if scheduled != nil && scheduled.Status == corev1.ConditionFalse {
		return "it has no node (" + scheduled.Reason + ")"
	}
	var names []string
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		names = append(names, container.Name)
	}
	stoppedByUpdate := func(container string) (id string) {
		for _, record := range records {
			id = cmp.Or(id, record.Stopped(pod, container))
		}
		return id
	}
	return podhealth.Scope{StoppedByUpdate: stoppedByUpdate}.Problem(pod, names)
}

// podBlockers lists what is wrong with the pod and what Refit has yet to do for it, whichever rollouts it belongs to.
func podBlockers(pod *corev1.Pod, records podupdate.Records) (all []string) {
	if !podhealth.Active(pod) {
		return nil
	}
	if problem := ownProblem(pod, records); problem != "" {
		all = append(all, problem)
	}
	if detachment, detached := podupdate.DetachmentOf(pod); detached {
		all = append(all, detachment.By+" has taken it out of its ReplicaSet, and evicts it once its replacement serves")
	}
	if podupdate.InPreDelete(pod) {
		all = append(all, "its deletion waits for a preDelete hook")
	}
	for _, gate := range podupdate.ReadinessGateChanges(pod, records, metav1.Time{}) {
		if gate.Status == corev1.ConditionTrue && podupdate.ManagesReadinessGates(pod) {
			all = append(all, fmt.Sprintf("inplace-updater has yet to open its readiness gate %s", gate.Type))
		}
	}
	if launchorder.BarrierOf(pod) != "" && pod.Annotations[launchorder.CompletedAnnotation] != "true" {
		all = append(all, "its containers start in order, and inplace-updater has yet to let the last one start")
	}
	return all
}
