// Package fieldmanagers edits the managedFields of the user's objects that a Canary changes.
//
// A write makes its sender the manager of the fields that it changes. The user's next server-side apply of such a
// field would conflict, so Refit removes itself as their manager.
// https://kubernetes.io/docs/reference/using-api/server-side-apply/#conflicts
package fieldmanagers

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// Analyzer is the name under which canary-analyzer writes.
	Analyzer = "refit-canary-analyzer"
	// flaggerManager is the name under which Flagger wrote.
	flaggerManager = "flagger"
)

// IsCanary reports whether an entry of a user's object is the work of a Canary's controller.
//
// Flagger's entries count only on a target or a Service. On a route, they tell the router which fields it may change.
func IsCanary(object metav1.Object, entry metav1.ManagedFieldsEntry) bool {
	_, labelled := object.GetLabels()[refit.CanaryLabel]
	return entry.Manager == Analyzer || (labelled && entry.Manager == flaggerManager)
}

// WithoutSpecField returns the entries with no manager for one field of the spec. It is for a field whose value a
// Canary keeps. Every apply differs from that value, so two tools that apply one manifest would otherwise conflict.
func WithoutSpecField(entries []metav1.ManagedFieldsEntry, field string) []metav1.ManagedFieldsEntry {
	path := fieldpath.MakePathOrDie("spec", field)
	entries = slices.Clone(entries)
	for i, entry := range entries {
		managed := fieldsOf(entry)
		if !managed.Has(path) {
			continue
		}
		if remaining, err := managed.Difference(fieldpath.NewSet(path)).ToJSON(); err == nil {
			entries[i].FieldsV1 = metav1.NewFieldsV1(string(remaining))
		}
	}
	return entries
}

// AppliesSpecField reports whether a server-side apply manages one field of the spec.
func AppliesSpecField(entries []metav1.ManagedFieldsEntry, field string) bool {
	return slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		applied := entry.Operation == metav1.ManagedFieldsOperationApply
		return applied && fieldsOf(entry).Has(fieldpath.MakePathOrDie("spec", field))
	})
}

// fieldsOf returns no fields for an entry that does not parse.
func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	var managed fieldpath.Set
	if entry.FieldsV1 == nil || managed.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return fieldpath.NewSet()
	}
	return &managed
}
