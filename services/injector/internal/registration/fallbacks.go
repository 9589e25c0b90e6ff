package registration

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// This file builds the fallback webhooks. They keep a pod from starting without its sidecars while the injector is
// down, without making every pod in the cluster depend on the injector.
//
// The main pod webhook matches every pod and fails open. The fallback webhooks come after it and fail closed. Their
// match conditions select only a pod that the main webhook should have changed and did not, so they are called only if
// that webhook failed.
// https://kubernetes.io/docs/reference/access-authn-authz/extensible-admission-controllers/#failure-policy

const (
	// fallbackBytes is how many bytes of rules go into one webhook, unless a single rule is longer. The longest rule
	// that validation allows still fits in a CEL expression.
	fallbackBytes = 16 << 10
	// itemBytes is roughly the overhead of a rule or a name, besides its text.
	itemBytes = 8
)

// fallback is the namespaceSelector and the CEL match condition of one fallback webhook.
type fallback struct {
	namespaces []metav1.LabelSelectorRequirement
	condition  string
}

func (g fallback) size() int {
	size := len(g.condition)
	for _, requirement := range g.namespaces {
		size += requirement.Size() + len(requirement.Values)*itemBytes
	}
	return size
}

// ruleTable says which rules apply in which namespaces. The rules are in no order, and may repeat.
type ruleTable struct {
	// byName is keyed by the name of a namespace.
	byName map[string][]podRule
	// bySelector and selectors are both keyed by the text of a namespace selector.
	bySelector map[string][]podRule
	selectors  map[string][]metav1.LabelSelectorRequirement
}

func newRuleTable() *ruleTable {
	return &ruleTable{
		byName:     map[string][]podRule{},
		bySelector: map[string][]podRule{},
		selectors:  map[string][]metav1.LabelSelectorRequirement{},
	}
}

func (d *ruleTable) inNamespaces(names []string, rule podRule) {
	for _, name := range names {
		d.byName[name] = append(d.byName[name], rule)
	}
}

// inSelected applies a rule in the namespaces that meet the requirements. With no requirements, that is all of them.
func (d *ruleTable) inSelected(requirements []metav1.LabelSelectorRequirement, rule podRule) {
	key := (&metav1.LabelSelector{MatchExpressions: requirements}).String()
	d.bySelector[key] = append(d.bySelector[key], rule)
	d.selectors[key] = requirements
}

// fallbacks packs the rules into webhooks. The API server evaluates a webhook's match condition only in the namespaces
// that the webhook selects.
func (d *ruleTable) fallbacks() []fallback {
	var fallbacks []fallback
	for _, key := range slices.Sorted(maps.Keys(d.bySelector)) {
		for _, part := range split(map[string][]podRule{key: d.bySelector[key]}) {
			fallbacks = append(fallbacks, fallback{namespaces: d.selectors[key], condition: matchesAny(celList(part[key]))})
		}
	}
	for _, part := range split(d.byName) {
		names := slices.Sorted(maps.Keys(part))
		rows := make([]string, len(names))
		for i, name := range names {
			rows[i] = "'" + name + "': " + celList(part[name])
		}
		fallbacks = append(fallbacks, fallback{
			namespaces: []metav1.LabelSelectorRequirement{
				{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: names},
			},
			condition: matchesAny("{" + strings.Join(rows, ",\n") + "}[?request.namespace].orValue([])"),
		})
	}
	return fallbacks
}

// split sorts the rules, drops duplicates, and divides them into parts that each fit in one webhook.
func split(rules map[string][]podRule) []map[string][]podRule {
	var parts []map[string][]podRule
	bytesLeft := 0
	for _, key := range slices.Sorted(maps.Keys(rules)) {
		for _, rule := range slices.Compact(slices.Sorted(slices.Values(rules[key]))) {
			size := len(rule) + itemBytes + min(len(key), validation.DNS1123LabelMaxLength)
			if size > bytesLeft {
				parts = append(parts, map[string][]podRule{})
				bytesLeft = fallbackBytes
			}
			last := parts[len(parts)-1]
			last[key] = append(last[key], rule)
			bytesLeft -= size
		}
	}
	return parts
}
