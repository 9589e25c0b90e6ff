package handback

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestOnlyAnAPIThatWasOnIsNamedAsUnlisted(t *testing.T) {
	j := &job{validated: []string{"inplacerollouts", "canaries"}}
	forbidden := errors.Join(apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no role")))
	err := errors.Join(j.ignoreIfDisabled("sidecarsets", forbidden), j.ignoreIfDisabled("canaries", forbidden))
	if left := j.report.Left; err != nil || len(left) != 1 || left[0].Object != "canaries" {
		t.Errorf("got %v and %v", left, err)
	}
}
