package sidecars

import (
	"net"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/deploy/test/scenarios/traffic"
)

// startLoad calls the app's Service and each of its pods, on new connections and on kept ones. It
// returns once every caller is being answered through proxy.
func (s *scenario) startLoad(proxy string) *traffic.Load {
	s.Helper()
	var addresses []string
	if s.Traffic {
		var service corev1.Service
		s.must(s.user.Get(s.Context(), s.key(web), &service))
		addresses = append(addresses, net.JoinHostPort(service.Spec.ClusterIP, "80"))
		for _, pod := range s.appPods() {
			addresses = append(addresses, net.JoinHostPort(pod.Status.PodIP, "8081"))
		}
	}
	var targets []traffic.Target
	for _, address := range addresses {
		targets = append(targets, traffic.Target{Address: address}, traffic.Target{Address: address, KeepAlive: true})
	}
	load := traffic.Start(s.T, targets...)
	load.AwaitAnswersFrom(through(proxy))
	return load
}

func through(proxy string) string { return proxy + ", shop 1" }
