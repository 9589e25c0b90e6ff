package registration

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	// fallbackBytes is how much of rules goes into one guard, unless a single rule is longer. The longest
	// that validation lets through still fits in a CEL expression.
	fallbackBytes = 16 << 10
	// itemBytes is about what a rule or a name takes besides its text.
	itemBytes = 8
)

// fallback is one entry that fails closed.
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

// ruleTable is where rules apply. Each map holds its rules in any order, with repeats.
type ruleTable struct {
	byName map[string][]podRule
	// bySelector and selectors have the same keys.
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

// inSelected applies a rule in the namespaces that meet some requirements, which with none is all.
func (d *ruleTable) inSelected(requirements []metav1.LabelSelectorRequirement, rule podRule) {
	key := (&metav1.LabelSelector{MatchExpressions: requirements}).String()
	d.bySelector[key], d.selectors[key] = append(d.bySelector[key], rule), requirements
}

// fallbacks packs the rules. The API server runs a guard's program only for the namespaces that it selects.
func (d *ruleTable) fallbacks() []fallback {
	var fallbacks []fallback
	for _, key := range slices.Sorted(maps.Keys(d.bySelector)) {
		for _, part := range split(map[string][]podRule{key: d.bySelector[key]}) {
			fallbacks = append(fallbacks, fallback{namespaces: d.selectors[key], condition: celList(part[key]) + matchesRule})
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
			condition: "{" + strings.Join(rows, ",\n") + "}[?request.namespace].orValue([])" + matchesRule,
		})
	}
	return fallbacks
}

// split sorts rules, drops repeats, and deals them into parts that each fit a guard.
func split(rules map[string][]podRule) []map[string][]podRule {
	var parts []map[string][]podRule
	bytesLeft := 0
	for _, key := range slices.Sorted(maps.Keys(rules)) {
		for _, rule := range slices.Compact(slices.Sorted(slices.Values(rules[key]))) {
			size := len(rule) + itemBytes + min(len(key), validation.DNS1123LabelMaxLength)
			if size > bytesLeft {
				parts, bytesLeft = append(parts, map[string][]podRule{}), fallbackBytes
			}
			last := parts[len(parts)-1]
			last[key], bytesLeft = append(last[key], rule), bytesLeft-size
		}
	}
	return parts
}
