package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PriorityStrategy orders pods by their labels.
type PriorityStrategy struct {
	// OrderPriority sorts pods by the numbers in some labels, highest first.
	// +optional
	OrderPriority []OrderTerm `json:"orderPriority,omitempty"`
	// WeightPriority sorts pods by the sum of the weights of the terms that they match, highest first.
	// +optional
	WeightPriority []WeightTerm `json:"weightPriority,omitempty"`
}

// OrderTerm orders pods by the number at the end of a label's value.
type OrderTerm struct {
	// OrderedKey names a label whose value ends in a number.
	OrderedKey string `json:"orderedKey"`
}

// WeightTerm gives a weight to the pods that it selects.
type WeightTerm struct {
	// Weight is added to the priority of each pod that matches.
	Weight int32 `json:"weight"`
	// MatchSelector selects those pods.
	MatchSelector metav1.LabelSelector `json:"matchSelector"`
}

// ScatterTerm names a label whose pods are spread over the whole update.
type ScatterTerm struct {
	// Key is a label's name.
	Key string `json:"key"`
	// Value is that label's value on the pods to spread.
	Value string `json:"value"`
}
