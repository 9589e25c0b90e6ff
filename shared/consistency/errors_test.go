package consistency

import (
	"context"
	"errors"
	"io"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestOnlyARefusalShowsThatAWriteWasNotStored(t *testing.T) {
	for _, test := range []struct {
		err  error
		want bool
	}{
		{apierrors.NewConflict(schema.GroupResource{}, "pod", io.EOF), true},
		{apierrors.NewTooManyRequests("later", 1), true},
		{apierrors.NewInternalError(errors.New(`failed calling webhook "policy.example.com"`)), true},
		{apierrors.NewInternalError(errors.New("This pod has more than one PodDisruptionBudget")), true},
		{apierrors.NewInternalError(errors.New("etcdserver: request timed out")), false},
		{apierrors.NewTimeoutError("request did not complete", 0), false},
		{io.ErrUnexpectedEOF, false},
		{context.DeadlineExceeded, false},
	} {
		if got := NotStored(test.err); got != test.want {
			t.Errorf("%v: got %t", test.err, got)
		}
	}
}
