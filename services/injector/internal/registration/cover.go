package registration

import (
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/validate"
)

// sizeLimit bounds some guards, so that the configuration fits in etcd and stays cheap to match. Sets and
// rollouts have one each: tenants create rollouts, and must not be able to blunt the guards of sets.
type sizeLimit struct{ fallbacks, bytes int }

const (
	sidecarSetFallbacks, sidecarSetBytes = 48, 640 << 10
	rolloutFallbacks, rolloutBytes       = 16, 256 << 10
	// maxNamed is how many namespaces a set's rule is repeated for, before it gets a guard of its own.
	maxNamed = 16
	// maxWorkloads is how many are told apart in one namespace.
	maxWorkloads = 128
)

// precision says how closely guards follow what is selected. Each covers all that the one before does.
type precision int

const (
	exact precision = iota
	ignoringNamespaceLabels
	ignoringPods
	ignoringNamespaces
)

// cover returns guards for every pod that the sets and rollouts select, and for as few others as the
// budgets allow.
func cover(sets []kruise.SidecarSet, rollouts []refit.InPlaceRollout) []fallback {
	var specs []*kruise.SidecarSetSpec
	for i := range sets {
		options, _ := sidecarset.OptionsOf(&sets[i])
		if sidecarset.Injects(&sets[i], options) && len(validate.SidecarSet(&sets[i])) == 0 {
			specs = append(specs, &sets[i].Spec)
		}
	}
	workloads := map[string][]podRule{}
	for i := range rollouts {
		if rollout := &rollouts[i]; rollout.DeletionTimestamp == nil && len(validate.InPlaceRollout(&rollout.Spec)) == 0 {
			workloads[rollout.Namespace] = append(workloads[rollout.Namespace], workloadRule(rollout.Spec.TargetRef))
		}
	}
	return append(
		sizeLimit{
			sidecarSetFallbacks,
			sidecarSetBytes,
		}.mostPrecise(
			func(p precision) *ruleTable { return sidecarSetRules(specs, p) },
		),
		sizeLimit{
			rolloutFallbacks,
			rolloutBytes,
		}.mostPrecise(
			func(p precision) *ruleTable { return rolloutRules(workloads, p) },
		)...)
}

func (b sizeLimit) mostPrecise(at func(precision) *ruleTable) []fallback {
	for p := exact; ; p++ {
		fallbacks, size := at(p).fallbacks(), 0
		for _, fallback := range fallbacks {
			size += fallback.size()
		}
		if p == ignoringNamespaces || (len(fallbacks) <= b.fallbacks && size <= b.bytes) {
			return fallbacks
		}
	}
}

func sidecarSetRules(specs []*kruise.SidecarSetSpec, p precision) *ruleTable {
	d := newRuleTable()
	for _, spec := range specs {
		rule, named, requirements := anyPod, sidecarset.NamedNamespaces(
			spec,
		), sidecarset.SelectorRequirements(
			sidecarset.NamespaceSelector(spec),
		)
		if p < ignoringPods {
			rule = sidecarSetRule(spec)
		}
		switch {
		case p == exact && (len(named) == 0 || len(named) > maxNamed || len(requirements) > 1):
			d.inSelected(requirements, rule)
		case p == ignoringNamespaces || len(named) == 0 || (len(named) > maxNamed && p < ignoringPods):
			d.inSelected(nil, rule)
		default:
			d.inNamespaces(named, rule)
		}
	}
	return d
}

func rolloutRules(workloads map[string][]podRule, p precision) *ruleTable {
	d := newRuleTable()
	for namespace, rules := range workloads {
		switch {
		case p == ignoringNamespaces:
			d.inSelected(nil, anyWorkload)
		case p == ignoringPods || len(rules) > maxWorkloads:
			d.inNamespaces([]string{namespace}, anyWorkload)
		default:
			for _, rule := range rules {
				d.inNamespaces([]string{namespace}, rule)
			}
		}
	}
	return d
}
