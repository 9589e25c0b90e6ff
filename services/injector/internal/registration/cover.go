package registration

import (
	"slices"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/validate"
)

// sizeLimit bounds a group of fallback webhooks, so that the configuration fits in etcd and stays cheap to evaluate.
// SidecarSets and InPlaceRollouts have separate limits. Tenants can create InPlaceRollouts, and must not be able to
// lower the precision for SidecarSets that way.
type sizeLimit struct{ fallbacks, bytes int }

const (
	sidecarSetFallbacks, sidecarSetBytes = 48, 640 << 10
	rolloutFallbacks, rolloutBytes       = 16, 256 << 10
	// maxNamed is the most namespaces that a SidecarSet's rule is repeated for. Beyond that it gets its own webhook.
	maxNamed = 16
	// maxWorkloads is the most workloads that are named in one namespace. Beyond that, all its workloads are covered.
	maxWorkloads = 128
)

// precision says how exactly the fallback webhooks match the pods that need the injector. Each value covers all the
// pods of the one before and more, with shorter rules. A pod that is covered needlessly only has to wait while the
// injector is down.
type precision int

const (
	exact precision = iota
	ignoringNamespaceLabels
	ignoringPods
	ignoringNamespaces
)

// cover returns fallback webhooks that match every pod that the SidecarSets and InPlaceRollouts select, and as few
// other pods as the size limits allow.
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
		rollout := &rollouts[i]
		if rollout.DeletionTimestamp == nil && len(validate.InPlaceRollout(&rollout.Spec)) == 0 {
			workloads[rollout.Namespace] = append(workloads[rollout.Namespace], workloadRule(rollout.Spec.TargetRef))
		}
	}
	setLimit := sizeLimit{sidecarSetFallbacks, sidecarSetBytes}
	rolloutLimit := sizeLimit{rolloutFallbacks, rolloutBytes}
	return slices.Concat(
		setLimit.mostPrecise(func(p precision) *ruleTable { return sidecarSetRules(specs, p) }),
		rolloutLimit.mostPrecise(func(p precision) *ruleTable { return rolloutRules(workloads, p) }),
	)
}

// mostPrecise returns the webhooks of the highest precision that fits the limit.
func (b sizeLimit) mostPrecise(at func(precision) *ruleTable) []fallback {
	for p := exact; ; p++ {
		fallbacks := at(p).fallbacks()
		size := 0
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
		named := sidecarset.NamedNamespaces(spec)
		requirements := sidecarset.SelectorRequirements(sidecarset.NamespaceSelector(spec))
		rule := anyPod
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
