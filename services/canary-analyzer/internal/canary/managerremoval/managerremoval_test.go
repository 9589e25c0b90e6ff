package managerremoval

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/fieldmanagers"
)

func TestStrip(t *testing.T) {
	managedBy := func(managers ...string) (meta metav1.ObjectMeta) {
		for _, manager := range managers {
			entry := metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: metav1.NewFieldsV1(`{"f:spec":{}}`)}
			meta.ManagedFields = append(meta.ManagedFields, entry)
		}
		return meta
	}
	owned := managedBy(fieldmanagers.Analyzer)
	owned.OwnerReferences = []metav1.OwnerReference{{Kind: "Canary", Controller: new(true)}}

	for name, test := range map[string]struct {
		object  metav1.Object
		entries int
	}{
		"the user's, with Refit": {&appsv1.Deployment{ObjectMeta: managedBy("helm", fieldmanagers.Analyzer)}, 1},
		"the user's alone":       {&appsv1.Deployment{ObjectMeta: managedBy("helm")}, 0},
		"a primary":              {&appsv1.Deployment{ObjectMeta: owned}, 0},
		"a Canary":               {&flagger.Canary{ObjectMeta: managedBy("helm", fieldmanagers.Analyzer)}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := Strip(test.object); err != nil {
				t.Fatal(err)
			}
			left := test.object.GetManagedFields()
			if len(left) != test.entries || (len(left) > 0 && (left[0].FieldsV1 != nil || !namesRefit(test.object))) {
				t.Errorf("got %+v, want %d entries with only Refit's name", left, test.entries)
			}
		})
	}
}
