package chart_test

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"refit.dev/deploy/images/chart"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/deploy/test/toolchain"
)

// namespace is not the usual one, so that any place where that is written out shows.
const namespace = "elsewhere"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func repoRoot(t *testing.T) string {
	t.Helper()
	root, err := toolchain.RepoRoot()
	must(t, err)
	return root
}

// manifests is what `helm template` prints.
type manifests string

func tryRender(t *testing.T, values string) (manifests, error) {
	t.Helper()
	return tryRenderChart(t, chart.Dir(repoRoot(t)), values)
}

func tryRenderChart(t *testing.T, dir, values string) (manifests, error) {
	t.Helper()
	tools, err := toolchain.Open(t.Output())
	must(t, err)
	path, err := tools.Path(t.Context(), toolchain.Helm)
	must(t, err)
	helm := exec.CommandContext(t.Context(), path,
		"template", "refit", dir, "--namespace", namespace, "--values", "-")
	helm.Stdin = strings.NewReader(values)
	output, err := helm.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return "", fmt.Errorf("helm template: %s", bytes.TrimSpace(exit.Stderr))
	}
	return manifests(output), err
}

func render(t *testing.T, values string) manifests {
	t.Helper()
	rendered, err := tryRender(t, values)
	must(t, err)
	return rendered
}

// objects decodes every object of one kind, and fails on a field that the kind does not have.
func objects[T any](t *testing.T, rendered manifests, kind string) map[string]T {
	t.Helper()
	found := map[string]T{}
	for document := range strings.SplitSeq(string(rendered), "\n---\n") {
		var header metav1.PartialObjectMetadata
		must(t, yaml.Unmarshal([]byte(document), &header))
		if header.Kind == kind {
			var object T
			must(t, yaml.UnmarshalStrict([]byte(document), &object))
			found[header.Name] = object
		}
	}
	if len(found) == 0 {
		t.Fatalf("the chart has no %s", kind)
	}
	return found
}

// templates describes every pod that the chart can run, its hooks' included.
func templates(t *testing.T, rendered manifests) map[string]corev1.PodTemplateSpec {
	t.Helper()
	all := map[string]corev1.PodTemplateSpec{}
	for name, deployment := range objects[appsv1.Deployment](t, rendered, "Deployment") {
		all[name] = deployment.Spec.Template
	}
	if strings.Contains(string(rendered), "\nkind: StatefulSet\n") {
		all["refit-nats"] = objects[appsv1.StatefulSet](t, rendered, "StatefulSet")["refit-nats"].Spec.Template
	}
	for name, job := range objects[batchv1.Job](t, rendered, "Job") {
		all[name] = job.Spec.Template
	}
	for name, pod := range objects[corev1.Pod](t, rendered, "Pod") {
		all[name] = corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	}
	return all
}

func pods(t *testing.T, rendered manifests) map[string]corev1.PodSpec {
	t.Helper()
	specs := map[string]corev1.PodSpec{}
	for name, template := range templates(t, rendered) {
		specs[name] = template.Spec
	}
	return specs
}

func containers(t *testing.T, rendered manifests) map[string]corev1.Container {
	t.Helper()
	all := map[string]corev1.Container{}
	for _, pod := range pods(t, rendered) {
		for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
			all[container.Name] = container
		}
	}
	return all
}
