package chart_test

import (
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

// prometheusSettings lists a pod's variables for Prometheus. One that names a mounted file is
// given as the Secret and key behind it.
func prometheusSettings(pod corev1.PodSpec) []string {
	files := map[string]string{}
	for _, mount := range pod.Containers[0].VolumeMounts {
		for _, volume := range pod.Volumes {
			if volume.Name == mount.Name && volume.Secret != nil {
				for _, item := range volume.Secret.Items {
					files[path.Join(mount.MountPath, item.Path)] = volume.Secret.SecretName + "/" + item.Key
				}
			}
		}
	}
	var settings []string
	for _, variable := range pod.Containers[0].Env {
		if name, found := strings.CutPrefix(variable.Name, "REFIT_PROMETHEUS_"); found {
			if strings.HasSuffix(name, "_FILE") {
				variable.Value = files[variable.Value]
			}
			settings = append(settings, name+"="+variable.Value)
		}
	}
	return settings
}

func TestPrometheusValuesReachOnlyTheAnalyzer(t *testing.T) {
	for values, settings := range map[string][]string{
		`{}`: nil,
		`{url: "https://metrics.test/prom", podLabel: p, namespaceLabel: ns}`: {
			"NAMESPACE_LABEL=ns", "POD_LABEL=p", "URL=https://metrics.test/prom",
		},
		`{secret: {name: login, tokenKey: t, caKey: ca.crt}}`:     {"TOKEN_FILE=login/t", "CA_FILE=login/ca.crt"},
		`{secret: {name: login, usernameKey: u, passwordKey: p}}`: {"USERNAME_FILE=login/u", "PASSWORD_FILE=login/p"},
	} {
		for name, pod := range pods(t, render(t, "prometheus: "+values)) {
			var want []string
			if pod.Containers[0].Name == "canary-analyzer" {
				want = settings
			}
			if diff := cmp.Diff(want, prometheusSettings(pod)); diff != "" {
				t.Errorf("%s, in %s (-want +got):\n%s", values, name, diff)
			}
		}
	}
}

func TestPrometheusMistakesAreRefused(t *testing.T) {
	for values, want := range map[string]string{
		`{url: "metrics.test:9090"}`:                                       "url",
		`{url: "http://user:password@metrics.test"}`:                       "url",
		`{podLabel: "pod-name"}`:                                           "podLabel",
		`{secret: {name: login}}`:                                          "at least one key",
		`{secret: {tokenKey: t}}`:                                          "both a name",
		`{secret: {name: login, usernameKey: u}}`:                          "together",
		`{secret: {name: a, tokenKey: t, usernameKey: u, passwordKey: p}}`: "not both",
	} {
		if _, err := tryRender(t, "prometheus: "+values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", values, err, want)
		}
	}
}
