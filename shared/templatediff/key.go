package templatediff

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Key names one label or annotation.
type Key struct {
	Label bool
	Name  string
}

// String returns the key's path in a pod.
func (k Key) String() string {
	if k.Label {
		return "metadata.labels[" + k.Name + "]"
	}
	return "metadata.annotations[" + k.Name + "]"
}

// In returns the key's value in an object's metadata.
func (k Key) In(meta *metav1.ObjectMeta) (value string, found bool) {
	if k.Label {
		value, found = meta.Labels[k.Name]
	} else {
		value, found = meta.Annotations[k.Name]
	}
	return value, found
}

// Set gives the key a value.
func (k Key) Set(meta *metav1.ObjectMeta, value string) {
	if k.Label {
		metav1.SetMetaDataLabel(meta, k.Name, value)
	} else {
		metav1.SetMetaDataAnnotation(meta, k.Name, value)
	}
}

// Fixed reports whether a change to the key needs new pods.
func (k Key) Fixed(spec *corev1.PodSpec, rules AnnotationRules) bool {
	if k.Label {
		return fixedLabel(k.Name, spec)
	}
	return !rules.allowInPlace(k.Name, spec)
}

// KeysOf lists the keys of an object's labels and annotations, in no order.
func KeysOf(labels, annotations map[string]string) []Key {
	var keys []Key
	for name := range labels {
		keys = append(keys, Key{Label: true, Name: name})
	}
	for name := range annotations {
		keys = append(keys, Key{Name: name})
	}
	return keys
}

// Reads lists the labels and annotations that a container reads into environment variables. The kubelet resolves them
// only when it starts the container, so a new value needs a restart.
// https://kubernetes.io/docs/concepts/workloads/pods/downward-api/
func Reads(container *corev1.Container) []Key {
	var keys []Key
	for _, variable := range container.Env {
		if key, fed := keyOf(variable); fed {
			keys = append(keys, key)
		}
	}
	return keys
}

// keyOf returns the key that a variable reads through a fieldRef such as metadata.labels['team'], if it does.
func keyOf(variable corev1.EnvVar) (Key, bool) {
	if variable.ValueFrom == nil || variable.ValueFrom.FieldRef == nil {
		return Key{}, false
	}
	field, name, subscripted := strings.Cut(strings.TrimSuffix(variable.ValueFrom.FieldRef.FieldPath, "']"), "['")
	return Key{Label: field == "metadata.labels", Name: name}, subscripted
}
