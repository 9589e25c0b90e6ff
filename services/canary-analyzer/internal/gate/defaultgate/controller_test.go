package defaultgate

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/testcluster"
	"refit.dev/deploy/test/stack/usageserver"
	"refit.dev/services/canary-analyzer/internal/gate/judge"
	"refit.dev/services/canary-analyzer/internal/metrics/usage"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/validate"
)

func TestTheUsageChecksFollowTheAPI(t *testing.T) {
	api := testcluster.Start(t, "refit.dev_gates.yaml")
	httpClient, err := rest.HTTPClientFor(api.Config)
	testcluster.Must(t, err)
	reader, err := usage.NewReader(api.Config, httpClient, clock.RealClock{})
	testcluster.Must(t, err)
	key := client.ObjectKey{Namespace: api.NewNamespace(t), Name: name}
	expect := func(when, overrides, want string) {
		t.Helper()
		spec, err := (&Options{enabled: true, overrides: overrides}).spec()
		testcluster.Must(t, err)
		testcluster.Must(t, (&controller{client: api, spec: spec, apiServices: api}).sync(t.Context(), key))
		var gate refit.Gate
		testcluster.Must(t, api.Get(t.Context(), key, &gate))
		testcluster.Must(t, validate.Gate(&gate.Spec).ToAggregate())
		settings := judge.SettingsOf(&gate.Spec)
		if got := fmt.Sprint(len(gate.Spec.Checks), " checks ", settings.Warmup, settings.Interval); got != want {
			t.Errorf("%s: got %s, want %s", when, got, want)
		}
	}
	const plain, withUsage = "0 checks 1m0s 30s", "2 checks 15s 5s"
	expect("with no API", ``, plain)

	server, err := usageserver.Start(t.Context(), api.Config, time.Second)
	testcluster.Must(t, err)
	defer server.Stop()
	expect("once it is installed", ``, withUsage)
	expect("with an empty list", `checks: []`, plain)
	expect("with the operator's checks", `checks: [{name: queue, compare: {gauge: queue}}]`, "1 checks 1m0s 30s")
	expect("with the operator's warm-up", `warmup: 2m`, "2 checks 2m0s 5s")

	server.Stop()
	if _, err := reader.List(t.Context(), key.Namespace); err == nil || errors.Is(err, usage.ErrNotServed) {
		t.Fatalf("an API that is down gives %v", err)
	}
	expect("while it is unavailable", ``, withUsage)

	testcluster.Must(t, api.Delete(t.Context(), usageAPI()))
	expect("once it is removed", ``, plain)
}
