package inplace

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/traffic"
)

// standIn represents the DaemonSet's pod on a second node, which the test's cluster does not have.
const (
	standIn         = "stand-in"
	standInManifest = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: stand-in}
spec:
  selector: {matchLabels: {stand-in: "true"}}
  template:
    metadata: {labels: {app: web, stand-in: "true"}}
    spec:
      containers:
      - {name: shop, image: "refit.local/examples/shop:2",
         readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 1, timeoutSeconds: 5}}
`
)

// startLoad calls the Service. Each request has a connection of its own, since one that is kept open
// stays with its pod whatever the Service says.
func (s *scenario) startLoad() *traffic.Load {
	s.Helper()
	if !s.Traffic {
		return traffic.Start(s.T)
	}
	if len(s.history().Now) == 1 {
		s.kubectl(standInManifest, "apply", "--filename=-")
		s.kubectl("", "rollout", "status", "deployment/"+standIn, "--timeout=2m")
	}
	service := traffic.Target{
		Address: net.JoinHostPort(s.kubectl("", "get", "service", web, "--output=jsonpath={.spec.clusterIP}"), "80"),
	}
	return traffic.Start(s.T, service, service)
}

func note(pod observe.Pod) string { return "left in " + string(pod.UID) }

// leaveNotes puts a file in each pod's emptyDir.
func (s *scenario) leaveNotes() {
	s.Helper()
	for _, pod := range s.reachable() {
		s.call(pod, http.MethodPut, "/note", note(pod))
	}
}

func (s *scenario) eachAnswers(path string, want func(observe.Pod) string) {
	s.Helper()
	for _, pod := range s.reachable() {
		if got := s.call(pod, http.MethodGet, path, ""); got != want(pod) {
			s.Errorf("pod %s answers %s with %q, not %q", pod.Name, path, got, want(pod))
		}
	}
}

func (s *scenario) reachable() []observe.Pod {
	s.Helper()
	if !s.Traffic {
		return nil
	}
	return s.history().Now
}

func (s *scenario) call(pod observe.Pod, method, path, body string) string {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, "http://"+net.JoinHostPort(pod.IP, "8080")+path,
		strings.NewReader(body))
	s.must(err)
	// The default transport would go through any proxy that the environment names.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	s.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	s.must(err)
	if response.StatusCode != http.StatusOK {
		s.must(fmt.Errorf("pod %s answers %s %s with %s: %s", pod.Name, method, path, response.Status, answer))
	}
	return string(answer)
}
