package snapshot

import "k8s.io/apimachinery/pkg/types"

// Selection names the pods that a reconcile of a large fleet reads. The others are idle, and are only counted. Package
// workingset makes it. A nil Selection stands for all pods.
type Selection struct {
	Pods map[types.NamespacedName]Selected
	// WithCandidates has the workloads in which a pod ran the candidate at the end of the previous reconcile.
	WithCandidates map[string]bool
}

// Selected is what earlier reconciles know about a selected pod.
type Selected struct {
	// Alike is PodInfo.Alike.
	Alike int
	// Place is where the pod came in the order of the last reconcile that read all pods.
	Place int
}

// Describe adds to each of infos what the Selection knows about its pod.
func (s *Selection) Describe(infos []PodInfo) {
	if s == nil {
		return
	}
	for i := range infos {
		info := &infos[i]
		selected := s.Pods[types.NamespacedName{Namespace: info.Pod.Namespace, Name: info.Pod.Name}]
		info.Alike = selected.Alike
		info.Precedence = -selected.Place
	}
}
