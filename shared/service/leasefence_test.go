package service

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
)

func TestWritesNeedALeaseThatStillRuns(t *testing.T) {
	const pod, lease = "/api/v1/namespaces/a/pods/b", "/apis/coordination.k8s.io/v1/namespaces/a/leases/b"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Has("taken") {
			w.WriteHeader(http.StatusConflict)
		}
	}))
	t.Cleanup(server.Close)
	clock := clocktesting.NewFakeClock(time.Unix(0, 0))
	client := http.Client{Transport: newLeaseFence(clock, 15*time.Second).Wrap(server.Client().Transport)}
	for i, step := range []struct {
		after        time.Duration
		method, path string
		want         error
	}{
		{time.Hour, http.MethodPatch, pod, nil},
		{0, http.MethodPut, lease, nil},
		{14 * time.Second, http.MethodPatch, pod, nil},
		{time.Second, http.MethodPatch, pod, errLeaseExpired},
		{0, http.MethodGet, pod, nil},
		{0, http.MethodGet, lease, nil},
		{0, http.MethodPut, lease + "?taken", nil},
		{0, http.MethodDelete, pod, errLeaseExpired},
		{0, http.MethodPut, lease, nil},
		{0, http.MethodDelete, pod, nil},
	} {
		clock.Step(step.after)
		request, err := http.NewRequestWithContext(t.Context(), step.method, server.URL+step.path, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := client.Do(request)
		if err == nil {
			_ = response.Body.Close()
		}
		if !errors.Is(err, step.want) {
			t.Errorf("step %d: got %v, want %v", i, err, step.want)
		}
	}
}
