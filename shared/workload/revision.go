package workload

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RevisionContent is the data of one of an InPlaceRollout's ControllerRevisions.
type RevisionContent struct {
	Template *corev1.PodTemplateSpec `json:"template"`
}

// Encode returns the revision's data.
func (c RevisionContent) Encode() ([]byte, error) {
	data, err := json.Marshal(c)
	if err != nil {
		return nil, fmt.Errorf("encoding a pod template: %w", err)
	}
	return data, nil
}

// Matches reports whether a revision's data contains this template.
func (c RevisionContent) Matches(data []byte) bool {
	return equality.Semantic.DeepEqual(c.Template, DecodeRevision(data))
}

// DecodeRevision returns the template in a revision's data, or nil if there is none.
func DecodeRevision(data []byte) *corev1.PodTemplateSpec {
	var content RevisionContent
	if json.Unmarshal(data, &content) != nil {
		return nil
	}
	return content.Template
}

// ReadRevision returns the template in the named revision, or nil if there is no such revision.
func ReadRevision(ctx context.Context, reader client.Reader, namespace, name string) (*corev1.PodTemplateSpec, error) {
	if name == "" {
		return nil, nil
	}
	var revision appsv1.ControllerRevision
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &revision)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading revision %s: %w", name, err)
	}
	return DecodeRevision(revision.Data.Raw), nil
}
