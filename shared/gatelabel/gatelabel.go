// Package gatelabel reads the label that puts workloads under a Gate, and identifies the
// InPlaceRollouts that Refit generates for them. The injector and inplace-updater must agree on both.
package gatelabel

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"refit.dev/shared/workload"
)

const (
	// Label goes on a namespace or a workload, and names the Gate that judges the workload's changes.
	Label = "refit.dev/gate"
	// OptOut is the value of Label that asks for no Gate.
	OptOut = "none"
	// GeneratedLabel marks an InPlaceRollout or a Gate that Refit generated. Its value is the object's own
	// name, so a copy that a user saves under another name is the user's, and Refit does not delete it.
	GeneratedLabel = "refit.dev/generated"
	// PodSelectorAnnotation has the selector of a generated InPlaceRollout's workload.
	// It finds the pods that are left after `kubectl delete --cascade=orphan` of the workload.
	PodSelectorAnnotation = "refit.dev/pod-selector"
)

// GateOf returns the name of the Gate that the labels ask for, or "" if they ask for none.
// The workload's label wins over the namespace's. A label with an empty value counts as absent.
//
// A Canary's primary has no Gate, since it only gets templates that the Canary has promoted. Workloads in Refit's own
// namespace have none either, but the caller has to check that.
func GateOf(workload, namespace metav1.Object) string {
	gate := cmp.Or(workload.GetLabels()[Label], namespace.GetLabels()[Label])
	if gate == OptOut || OwnedByCanary(workload) {
		return ""
	}
	return gate
}

// OwnedByCanary reports whether a workload is the primary of a Canary, Refit's or Flagger's.
func OwnedByCanary(object metav1.Object) bool { return workload.OwningCanary(object) != "" }

// RolloutName returns the name of the InPlaceRollout that Refit generates for a workload,
// such as "auto-deployment-web". It must never change: a rollout under a new name has no history.
func RolloutName(kind, name string) string {
	full := "auto-" + strings.ToLower(kind) + "-" + name
	// The name becomes a label value on the workload.
	if len(full) <= validation.LabelValueMaxLength {
		return full
	}
	sum := sha256.Sum256([]byte(full))
	suffix := "-" + hex.EncodeToString(sum[:5])
	prefix := full[:validation.LabelValueMaxLength-len(suffix)]
	// A dash may not follow a dot in a name.
	return strings.TrimRight(prefix, ".-") + suffix
}

// Generated reports whether Refit generated an InPlaceRollout or a Gate.
func Generated(object metav1.Object) bool {
	name := object.GetLabels()[GeneratedLabel]
	return name != "" && name == object.GetName()
}
