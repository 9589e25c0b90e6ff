package selecting

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// monitors reports whether a PodMonitor looks at the pods of a namespace.
// https://prometheus-operator.dev/docs/api-reference/api/#monitoring.coreos.com/v1.NamespaceSelector
func monitors(monitor *unstructured.Unstructured, namespace string) bool {
	everywhere, _, _ := unstructured.NestedBool(monitor.Object, "spec", "namespaceSelector", "any")
	named, _, _ := unstructured.NestedStringSlice(monitor.Object, "spec", "namespaceSelector", "matchNames")
	if len(named) == 0 {
		named = []string{monitor.GetNamespace()}
	}
	return everywhere || slices.Contains(named, namespace)
}

// keepJob gives the series of a PodMonitor's copy the job label of the original, which is by default its namespace and
// name. Dashboards and alerts that select by that label would otherwise lose the pods that serve.
// https://prometheus-operator.dev/docs/api-reference/api/#monitoring.coreos.com/v1.PodMonitorSpec
func keepJob(copied, source *unstructured.Unstructured) error {
	if jobLabel, _, _ := unstructured.NestedString(source.Object, "spec", "jobLabel"); jobLabel != "" {
		return nil
	}
	endpoints, found, err := unstructured.NestedSlice(copied.Object, "spec", "podMetricsEndpoints")
	if !found {
		return err
	}
	for _, item := range endpoints {
		endpoint, isObject := item.(map[string]any)
		if !isObject {
			continue
		}
		setJob := map[string]any{
			"action":      "replace",
			"targetLabel": "job",
			"replacement": source.GetNamespace() + "/" + source.GetName(),
		}
		users, _ := endpoint["relabelings"].([]any)
		endpoint["relabelings"] = append([]any{setJob}, users...)
	}
	return unstructured.SetNestedSlice(copied.Object, endpoints, "spec", "podMetricsEndpoints")
}
