// Package validate checks what a CRD schema cannot, from the object alone. The injector refuses an invalid object. The
// controllers validate again and report errors in status, since an object may have been stored while the webhook was
// not registered.
package validate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func concat(lists ...field.ErrorList) field.ErrorList { return slices.Concat(lists...) }

func gateName(path *field.Path, name string) field.ErrorList {
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, name, "must be the name of a Gate, without a namespace")}
}

func labelSelector(path *field.Path, selector *metav1.LabelSelector) field.ErrorList {
	return metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)
}
