// Package primary derives the primary's pod template and labels from a revision of the target. It is pure.
package primary

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// Revision is one version of a target: a workload's template with the checksums of its configs, or a Service's spec.
//
// It is stored in a ControllerRevision, and the primary is made from there. Made from the live target, the primary
// could get an edit that came after the analysis.
type Revision struct {
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`
	Configs  map[string]string       `json:"configs,omitempty"`
	// Absent has the keys of the optional configs that do not exist. It is nil if that was not recorded.
	Absent  []string            `json:"absent,omitzero"`
	Service *corev1.ServiceSpec `json:"service,omitempty"`
}

// Encode returns the data of a ControllerRevision.
func (r Revision) Encode() ([]byte, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("encoding a revision: %w", err)
	}
	return data, nil
}

// Matches compares by content and not by hash, so that an upgrade of Refit cannot start a run.
func (r Revision) Matches(data []byte) bool {
	stored, found := DecodeRevision(data)
	if stored.Absent == nil {
		stored.Absent = r.Absent
	}
	return found && equality.Semantic.DeepEqual(r, stored)
}

// DecodeRevision reads the data of a ControllerRevision. It reports false if that is not a Canary's revision.
func DecodeRevision(data []byte) (Revision, bool) {
	var revision Revision
	err := json.Unmarshal(data, &revision)
	return revision, err == nil && (revision.Template != nil || revision.Service != nil)
}

// RevisionOfService keeps the fields that say where a Service's traffic goes. It leaves out cluster IPs and node ports,
// which a copy could not share with the original.
func RevisionOfService(service *corev1.Service) Revision {
	original := service.Spec.DeepCopy()
	spec := &corev1.ServiceSpec{Selector: original.Selector, Ports: original.Ports, ExternalName: original.ExternalName}
	for i := range spec.Ports {
		spec.Ports[i].NodePort = 0
	}
	return Revision{Service: spec}
}
