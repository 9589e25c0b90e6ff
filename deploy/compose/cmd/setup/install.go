package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/compose/manifests"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/manifestfile"
)

const crdKind = "CustomResourceDefinition"

// aboutPods reports whether an object of the chart concerns only its pods. Compose's containers replace those.
func aboutPods(object *unstructured.Unstructured) bool {
	return slices.Contains(
		[]string{"Deployment", "StatefulSet", "Job", "Pod", "Service", "PodDisruptionBudget", "PriorityClass"},
		object.GetKind(),
	)
}

func install(ctx context.Context, admin *user.User) error {
	chart, err := manifestfile.Read(filepath.Join(layout.Manifests, "chart.yaml"))
	if err != nil {
		return err
	}
	prometheus, err := manifestfile.Read(filepath.Join(layout.Manifests, "prometheus-rbac.yaml"))
	if err != nil {
		return err
	}
	err = admin.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: layout.Namespace}})
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating namespace %s: %w", layout.Namespace, err)
	}
	chart = slices.DeleteFunc(chart, aboutPods)
	if err := manifests.Apply(ctx, admin, slices.Concat(chart, prometheus)); err != nil {
		return err
	}
	for _, object := range chart {
		if object.GetKind() != crdKind {
			continue
		}
		if err := awaitServed(ctx, admin, object); err != nil {
			return fmt.Errorf("waiting for CRD %s: %w", object.GetName(), err)
		}
	}
	return nil
}

// awaitServed waits until discovery lists a CRD. A service that started sooner would not find its kinds.
func awaitServed(ctx context.Context, admin *user.User, crd *unstructured.Unstructured) error {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return user.Await(ctx, func(context.Context) error {
		_, err := admin.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		return err
	})
}
