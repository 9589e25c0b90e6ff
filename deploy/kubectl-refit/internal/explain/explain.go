// Package explain says what Refit makes of one pod. It is pure.
package explain

import (
	"cmp"
	"fmt"
	"slices"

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

// Facts are what the cluster holds about a pod.
type Facts struct {
	Pod             *corev1.Pod
	NamespaceLabels labels.Set
	RefitNamespace  string
	Rollouts        []rollouts.Rollout
	Budgets         budget.Index
}

// Report is the explanation.
type Report struct {
	Pod      string    `json:"pod"`
	Rollouts []Finding `json:"rollouts"`
	// Holds lists what keeps the pod from being updated, or from serving.
	Holds []string `json:"holds"`
}

// Finding is how one rollout bears on the pod.
type Finding struct {
	Rollout string `json:"rollout"`
	Matches bool   `json:"matches"`
	// Revision is the one that the pod runs, if any.
	Revision string `json:"revision,omitempty"`
	Why      string `json:"why"`
}

// Pod explains one.
func Pod(facts Facts) Report {
	pod := facts.Pod
	report := Report{Pod: pod.Namespace + "/" + pod.Name, Rollouts: []Finding{}, Holds: []string{}}
	records, err := podupdate.Read(pod)
	if err != nil {
		report.Holds = append(report.Holds, err.Error())
	}
	for _, r := range facts.Rollouts {
		record := records[rollout.RecordOwner(r.Kind, r.Name)]
		finding, bears := facts.find(r, record)
		if !bears {
			continue
		}
		finding.Rollout = r.String()
		if report.Rollouts = append(report.Rollouts, finding); finding.Revision != "" {
			report.Holds = append(report.Holds, holds(r, record, report.Pod, finding.Revision)...)
		}
	}
	report.Holds = append(report.Holds, waits(pod, records)...)
	for _, covering := range facts.Budgets.Covering(pod) {
		if covering.Allowed() <= 0 {
			report.Holds = append(report.Holds, "PodDisruptionBudget "+covering.Name()+" allows no disruption now")
		}
	}
	return report
}

func (f Facts) find(r rollouts.Rollout, record podupdate.Record) (finding Finding, bears bool) {
	switch object := r.Object.(type) {
	case *kruise.SidecarSet:
		return f.sidecars(object), true
	case *refit.InPlaceRollout:
		target := object.Spec.TargetRef
		// At rest every pod has the stable revision, however it came by that.
		revision := cmp.Or(record.Revision, f.Pod.Annotations[refit.RevisionAnnotation], r.Stable)
		if r.State == rollouts.Done && r.Candidate == "" {
			revision = r.Stable
		}
		return Finding{
				Matches:  true,
				Revision: revision,
				Why:      "it belongs to " + target.Kind + " " + target.Name,
			}, workload.Owns(
				target,
				f.Pod,
			)
	case *flagger.Canary:
		target := refit.TargetReference{Kind: object.Spec.TargetRef.Kind, Name: object.Spec.TargetRef.Name}
		if workload.Owns(target, f.Pod) {
			return Finding{Matches: true, Revision: cmp.Or(r.Candidate, r.Stable), Why: "it is one of the canary's pods"}, true
		}
		target.Name += flagger.PrimarySuffix
		return Finding{
				Matches:  true,
				Revision: r.Stable,
				Why:      "it is one of the primary's pods",
			}, workload.Owns(
				target,
				f.Pod,
			)
	default:
		return Finding{}, false
	}
}

func (f Facts) sidecars(set *kruise.SidecarSet) Finding {
	stamps, _ := sidecarset.ReadStamps(f.Pod, sidecarset.HashAnnotation)
	stamp, injected := stamps[set.Name]
	finding := Finding{Revision: cmp.Or(stamp.ControllerRevision, stamp.Hash), Why: f.miss(set)}
	if finding.Matches = finding.Why == ""; !finding.Matches {
		return finding
	}
	options, _ := sidecarset.OptionsOf(set)
	switch skipped := f.Pod.Annotations[sidecarset.SkippedAnnotationPrefix+set.Name]; {
	case injected:
		finding.Why = "it has the sidecars"
	case skipped != "":
		finding.Why = "it was left out: " + skipped
	case !sidecarset.Injects(set, options):
		finding.Why = "the set's injection is paused or disabled"
	case f.standIn(set, stamps) != "":
		finding.Why = "the canary set " + f.standIn(set, stamps) + " stands in for it"
	case !f.Pod.CreationTimestamp.After(set.CreationTimestamp.Time):
		finding.Why = "it is older than the set, and gets the sidecars only by being recreated"
	default:
		finding.Why = "it lacks the sidecars: when it was created, the set did not select it or no injector answered"
	}
	return finding
}

func (f Facts) standIn(base *kruise.SidecarSet, stamps sidecarset.Stamps) string {
	for _, r := range f.Rollouts {
		if _, has := stamps[r.Name]; has && r.Object.GetAnnotations()[sidecarset.BaseAnnotation] == base.Name {
			return r.Name
		}
	}
	return ""
}

// miss says why a set does not select the pod, or returns "".
func (f Facts) miss(set *kruise.SidecarSet) string {
	switch spec := &set.Spec; {
	case slices.Contains(sidecarset.ExemptNamespaces(f.RefitNamespace), f.Pod.Namespace):
		return "namespace " + f.Pod.Namespace + " is never injected"
	case spec.Namespace != "" && spec.Namespace != f.Pod.Namespace:
		return "the set is confined to namespace " + spec.Namespace
	case spec.Namespace == "" && spec.NamespaceSelector != nil && unmet(spec.NamespaceSelector, f.NamespaceLabels) != "":
		return "its namespace does not meet " + unmet(spec.NamespaceSelector, f.NamespaceLabels)
	case unmet(spec.Selector, f.Pod.Labels) != "":
		return "its labels do not meet " + unmet(spec.Selector, f.Pod.Labels)
	default:
		return ""
	}
}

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

func holds(r rollouts.Rollout, record podupdate.Record, pod, revision string) (all []string) {
	for _, blocked := range r.BlockedPods {
		if blocked.Pod == pod {
			all = append(all, fmt.Sprintf("%s passes it over: %s", r, blocked.Reason))
		}
	}
	switch {
	case record.Preparing:
		all = append(all, fmt.Sprintf("%s waits for a lifecycle hook to release it", r))
	case record.Draining:
		all = append(all, fmt.Sprintf("%s is draining it for %s", r, record.Revision))
	case len(all) == 0 && r.Candidate != "" && r.Candidate != revision:
		all = append(all, fmt.Sprintf("%s has not given it %s: %s", r, r.Candidate, r.Message))
	}
	return all
}

// waits lists what inplace-updater has yet to do for the pod, whichever rollouts it belongs to.
func waits(pod *corev1.Pod, records podupdate.Records) (all []string) {
	if !podhealth.Active(pod) {
		return nil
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
		all = append(all, "its containers start in order, and inplace-updater has yet to let the last one through")
	}
	return all
}
