package simnode

import (
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	corev1 "k8s.io/api/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"

	"refit.dev/deploy/test/stack/simnode/trafficsim"
)

const firstPort = 8080

// Metrics serves the request metrics of every running container. Scrape it with honor_labels.
func (n *Nodes) Metrics() http.Handler { return n.metrics }

func (r *podRunner) metricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(trafficsim.NewExporter(r.targets, r.Clock))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

func (r *podRunner) targets() []trafficsim.Target {
	r.mu.Lock()
	defer r.mu.Unlock()
	var targets []trafficsim.Target
	for key, known := range r.residents {
		pod, err := r.lister.Pods(key.Namespace).Get(key.Name)
		if err != nil || pod.UID != key.uid {
			continue
		}
		load := r.loadOn(pod)
		containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
		for _, process := range known.state.Running() {
			targets = append(targets, trafficsim.Target{
				Process: process, Namespace: pod.Namespace, Pod: pod.Name, Address: known.state.Address(),
				Port:    firstPort + slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == process.Name }),
				Serving: serving(pod), Load: load,
			})
		}
	}
	return targets
}

func (r *podRunner) loadOn(pod *corev1.Pod) trafficsim.Load {
	var shared map[string]string
	if namespace, err := corelisters.NewNamespaceLister(r.namespaces.GetIndexer()).Get(pod.Namespace); err == nil {
		shared = namespace.Annotations
	}
	load, err := trafficsim.LoadOf(shared, pod.Annotations)
	if err != nil {
		r.Log.Error(err, "Ignoring an annotation", "namespace", pod.Namespace, "pod", pod.Name)
	}
	return load
}

func serving(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
