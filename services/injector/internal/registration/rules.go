package registration

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/services/injector/internal/admit"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/sidecarset"
)

// A podRule describes pods that still need the injector. It is a list of terms, joined by "|", that must all be true:
//
//	in KEY A,B      the pod's label KEY is A or B, where "=" stands for a missing label
//	notin KEY A,B   the label is neither
//	lacks NAME      the pod has no container of that name
//	ungated K NAME  the pod lacks Refit's readiness gate, and belongs to that workload, or with "* *" to any
//
// Rules are strings that one fixed CEL program interprets, so a thousand of them cost the API server little to compile.
// They contain only validated names, which need no quoting.
type podRule string

const (
	anyPod      podRule = "lacks *"
	anyWorkload podRule = "ungated * *"
)

// missingLabel stands for the value of a label that a pod lacks. Neither a label nor an entry of
// refit.TargetLabelsAnnotation can have this value.
const missingLabel = "="

// matchesAny returns the CEL program, which is true if the pod matches any rule of a CEL list.
//
// It reads a pod's labels as sidecarset.LabelsFor does. target is the pairs of key and value in the pod's annotation,
// and laidOver is those that count for one rule. The API server's CEL has no variables in a match condition, so
// [value].exists(name, ...) gives a value a name.
//
//nolint:lll // Rewrapping the program would change the stored webhooks.
func matchesAny(rules string) string {
	const ownValue = `object.metadata.?labels[?t[1]].orValue('` + missingLabel + `')`
	return `[object.metadata.?annotations[?'` + refit.TargetLabelsAnnotation + `'].orValue('').split(',').map(entry, entry.split('='))
  .filter(p, p.size() == 2 && object.metadata.?labels[?p[0]].hasValue())].exists(target,
` + rules + `.exists(rule, [rule.split('|').map(term, term.split(' '))].exists(terms,
[target.exists(p, terms.exists(t, t[0] in ['in', 'notin'] && t[1] == p[0] && ` + ownValue + ` in t[2].split(','))) ? [] : target].exists(laidOver,
terms.all(t,
  t[0] == 'lacks' ?
    !(object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).exists(c, c.?name.orValue('') == t[1]) :
  t[0] == 'ungated' ?
    !object.spec.?readinessGates.orValue([]).exists(g, g.conditionType == '` + string(
		podupdate.ReadinessGate,
	) + `') &&
    object.metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion == 'apps/v1' && o.?controller.orValue(false) &&
      (t[1] == '*' || (o.kind == t[1] && o.name == t[2]) || (t[1] == 'Deployment' && o.kind == 'ReplicaSet' &&
        o.name == t[2] + '-' + object.metadata.?labels[?'` + appsv1.DefaultDeploymentUniqueLabelKey + `'].orValue('')))) :
  (laidOver.map(p, p[0] == t[1], p[1])[?0].orValue(` + ownValue + `) in t[2].split(',')) == (t[0] == 'in'))))))`
}

// sidecarSetRule matches the pods that a SidecarSet selects and that lack its first container. It tests for the
// container and not for an annotation, which a pod's author could forge. A pod that brings its own container of that
// name gains nothing, since the injector would skip that pod too.
func sidecarSetRule(spec *kruise.SidecarSetSpec) podRule {
	var terms []string
	for _, requirement := range sidecarset.SelectorRequirements(spec.Selector) {
		operator, values := "in", strings.Join(requirement.Values, ",")
		if requirement.Operator == metav1.LabelSelectorOpNotIn || requirement.Operator == metav1.LabelSelectorOpExists {
			operator = "notin"
		}
		if len(requirement.Values) == 0 {
			values = missingLabel
		}
		terms = append(terms, operator+" "+requirement.Key+" "+values)
	}
	sidecars := spec.Containers
	if len(sidecars) == 0 {
		sidecars = spec.InitContainers
	}
	return podRule(strings.Join(append(terms, "lacks "+sidecarset.ContainerNames(&sidecars[0])[0]), "|"))
}

func workloadRule(target refit.TargetReference) podRule {
	return podRule("ungated " + target.Kind + " " + target.Name)
}

// notExempt returns a CEL expression that is false for the pods that the injector never changes. It has to agree with
// exempt in package admit.
func notExempt(namespace string) string {
	return fmt.Sprintf(
		`!(object.metadata.?labels[?'%s'].hasValue() && request.userInfo.?username.orValue('') in %s) &&
!(object.metadata.?annotations[?'%s'].hasValue() && '%s' in request.userInfo.?groups.orValue([])) &&
request.userInfo.?username.orValue('') != '%s'`,
		refit.PreflightLabel,
		celList(admit.Controllers(namespace)),
		corev1.MirrorPodAnnotationKey,
		admit.NodesGroup,
		admit.Injector(namespace),
	)
}

func celList[S ~string](items []S) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = "'" + string(item) + "'"
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
