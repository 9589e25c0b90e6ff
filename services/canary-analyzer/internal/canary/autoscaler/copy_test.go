package autoscaler

import "testing"

func TestQueryForPrimary(t *testing.T) {
	for query, want := range map[string]string{
		`rate(requests{app="web"}[1m])`:            `rate(requests{app="web-primary"}[1m])`,
		`requests{service="web-canary"}`:           `requests{service="web-primary"}`,
		`requests{pod=~"web-.*"}`:                  `requests{pod=~"web-primary-.*"}`,
		`web_requests{app="cobweb",job="web-api"}`: `web_requests{app="cobweb",job="web-api"}`,
		`requests{namespace="web",app="web"}`:      `requests{namespace="web",app="web-primary"}`,
		`requests{app="web-primary"}`:              `requests{app="web-primary"}`,
	} {
		if got := queryForPrimary(query, "web"); got != want {
			t.Errorf("%s became %s", query, got)
		}
	}
}
