package autoscaler

import (
	"testing"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
	flagger "refit.dev/shared/api/flagger/v1beta1"
)

func TestQueryForPrimary(t *testing.T) {
	for query, want := range map[string]string{
		`rate(requests{app="web"}[1m])`:               `rate(requests{app="web-primary"}[1m])`,
		`requests{service="web-canary"}`:              `requests{service="web-primary"}`,
		`requests{pod=~"web-.*"}`:                     `requests{pod=~"web-primary-.*"}`,
		`web_requests{app="cobweb",job="web-api"}`:    `web_requests{app="cobweb",job="web-api"}`,
		`requests{namespace="web",app="web"}`:         `requests{namespace="web",app="web-primary"}`,
		`r{workload_namespace="web",workload=~'web'}`: `r{workload_namespace="web",workload=~'web-primary'}`,
		`r{namespace=~"api|web", k8s_ns = "web"}`:     `r{namespace=~"api|web", k8s_ns = "web"}`,
		`r{host="web.web.svc.cluster.local"}`:         `r{host="web-primary.web.svc.cluster.local"}`,
		`sum(web) by (web)`:                           `sum(web) by (web)`,
		`requests{app="web-primary"}`:                 `requests{app="web-primary"}`,
	} {
		if got := queryForPrimary(query, "web"); got != want {
			t.Errorf("%s became %s", query, got)
		}
	}
}

func TestBoundsOfACopy(t *testing.T) {
	for name, test := range map[string]struct {
		given    flagger.ReplicaBounds
		needed   int32
		min, max int64
	}{
		"the source's":                  {min: 2, max: 5},
		"a minimum of zero":             {given: flagger.ReplicaBounds{MinReplicas: new(int32(0))}, max: 5},
		"a minimum above the maximum":   {given: flagger.ReplicaBounds{MinReplicas: new(int32(8))}, min: 8, max: 8},
		"a maximum below the minimum":   {given: flagger.ReplicaBounds{MaxReplicas: new(int32(1))}, min: 1, max: 1},
		"what a run needs":              {needed: 4, min: 4, max: 5},
		"no more than the maximum ever": {needed: 9, min: 5, max: 5},
	} {
		scaled := derived.Empty(Kind(scaledObject))
		scaled.Object["spec"] = map[string]any{"minReplicaCount": int64(2), "maxReplicaCount": int64(5)}
		err := setBounds(scaled, test.given, test.needed)
		if minimum, maximum := boundsOf(scaled); err != nil || minimum != test.min || maximum != test.max {
			t.Errorf("%s: got %d to %d, and %v", name, minimum, maximum, err)
		}
	}
}
