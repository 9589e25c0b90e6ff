// Package frozen is what a Canary's run analyses and promotes, stored so that no later edit can change it.
package frozen

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// Revision is a version of a target: a workload's template and the checksums of its configs, or a Service's spec.
type Revision struct {
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`
	Configs  map[string]string       `json:"configs,omitempty"`
	Service  *corev1.ServiceSpec     `json:"service,omitempty"`
}

// Encode returns a ControllerRevision's data.
func (r Revision) Encode() ([]byte, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("encoding a revision: %w", err)
	}
	return data, nil
}

// Matches compares by content, so that no new way of hashing can start a run.
func (r Revision) Matches(data []byte) bool {
	stored, found := Decode(data)
	return found && equality.Semantic.DeepEqual(r, stored)
}

// Decode reads a ControllerRevision's data. It reports false if there is none.
func Decode(data []byte) (r Revision, found bool) {
	found = json.Unmarshal(data, &r) == nil && (r.Template != nil || r.Service != nil)
	return r, found
}

// OfService keeps of a Service what says where its traffic goes, and nothing that was allocated to it.
func OfService(service *corev1.Service) Revision {
	from := service.Spec.DeepCopy()
	spec := &corev1.ServiceSpec{Selector: from.Selector, Ports: from.Ports, ExternalName: from.ExternalName}
	for i := range spec.Ports {
		spec.Ports[i].NodePort = 0
	}
	return Revision{Service: spec}
}
