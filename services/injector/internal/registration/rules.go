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

// A podRule describes pods that still need the injector, as terms that all have to hold, with "|"
// between them:
//
//	in KEY A,B      the label is A or B, where "?" stands for no label
//	notin KEY A,B   it is neither
//	lacks NAME      the pod has no container of that name
//	ungated K NAME  the pod has no readiness gate, and belongs to that workload, or with "* *" to any
//
// Rules are data for one fixed CEL program, so a thousand of them cost the API server little to
// compile. They are made of validated names alone, which need no quoting.
type podRule string

const (
	anyPod      podRule = "lacks *"
	anyWorkload podRule = "ungated * *"
)

// matchesRule is the program, to be appended to a list of rules.
const matchesRule = `.exists(rule, rule.split('|').map(term, term.split(' ')).all(t,
  t[0] == 'lacks' ?
    !(object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).exists(c, c.?name.orValue('') == t[1]) :
  t[0] == 'ungated' ?
    !object.spec.?readinessGates.orValue([]).exists(g, g.conditionType == '` + string(podupdate.ReadinessGate) + `') &&
    object.metadata.?ownerReferences.orValue([]).exists(o, o.apiVersion == 'apps/v1' && o.?controller.orValue(false) &&
      (t[1] == '*' || (o.kind == t[1] && o.name == t[2]) || (t[1] == 'Deployment' && o.kind == 'ReplicaSet' &&
        o.name == t[2] + '-' + object.metadata.?labels[?'` + appsv1.DefaultDeploymentUniqueLabelKey + `'].orValue('')))) :
  (object.metadata.?labels[?t[1]].orValue('?') in t[2].split(',')) == (t[0] == 'in')))`

// sidecarSetRule goes by a container, where an annotation could be forged. A pod that brings its own container
// of that name gains nothing: the injector would leave it as it is, too.
func sidecarSetRule(spec *kruise.SidecarSetSpec) podRule {
	var terms []string
	for _, requirement := range sidecarset.SelectorRequirements(spec.Selector) {
		operator, values := "in", strings.Join(requirement.Values, ",")
		if requirement.Operator == metav1.LabelSelectorOpNotIn || requirement.Operator == metav1.LabelSelectorOpExists {
			operator = "notin"
		}
		if len(requirement.Values) == 0 {
			values = "?"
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

// notExempt is false for the pods that the injector would give nothing.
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
