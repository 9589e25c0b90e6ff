package podchange

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"refit.dev/shared/podupdate"
)

// Whoever may edit a pod can write these annotations. They may widen what is compared with the template, but
// every value has to come from the template, and no other pod may feel them.
func FuzzAPodsAnnotations(f *testing.F) {
	for _, midway := range []bool{false, true} {
		f.Add(midway, "", "", "")
		f.Add(midway, "{", "null", "[]")
		f.Add(
			midway,
			`{"nextContainerImages":{"b":"other:9","injected":"other:9","none":""},`+
				`"preCheckBeforeNext":{"containersRequiredReady":["none","injected"]}}`,
			"",
			"",
		)
		f.Add(
			midway,
			`{"nextContainerRefMetadata":{"c":{"labels":{"mode":"other","pod-template-hash":""},`+
				`"annotations":{"refit.dev/update-state":""}}}}`,
			"",
			"",
		)
		f.Add(
			midway,
			"",
			`{"revision":"v2","containerImages":{"c":"other:9"},`+
				`"containerResources":{"a":{"requests":{"cpu":"9"}},"injected":{"limits":{"cpu":"9"}}}}`,
			"",
		)
		f.Add(midway, "", "", `{"c":{"image":"other:9","as":"c@sha256:d"},"injected":{"image":"other:9","as":"injected:1"}}`)
	}
	f.Fuzz(func(t *testing.T, midway bool, state, grace, spellings string) {
		b := newUpdate(t, midway)
		healthy, changes := b.podInfo(), b.changes()
		want := b.change("v2")
		b.pod = b.pod.DeepCopy()
		maps.Copy(
			b.pod.Annotations,
			map[string]string{
				podupdate.StateAnnotation:        state,
				podupdate.GraceAnnotation:        grace,
				podupdate.ImageAliasesAnnotation: spellings,
			},
		)

		next, _ := changes.FollowUp(b.podInfo())
		b.checkValues(next, b.podInfo().Revision)
		change, err := changes.Change(b.podInfo(), "v2", time.Time{})
		b.must(err)
		b.checkValues(change, "v2")
		if got, err := changes.Change(healthy, "v2", time.Time{}); err != nil || !equality.Semantic.DeepEqual(got, want) {
			t.Errorf("the pod beside it got %+v and %v, want %+v", got, err, want)
		}
		if b.patch(
			podupdate.Apply(b.pod, owner, b.record(), podupdate.Record{Revision: "v2"}, change, time.Time{}),
		); b.changes().
			Unfinished(b.pod) !=
			change.More {
			t.Errorf("the damage outlived a write: %v", b.pod.Annotations)
		}
	})
}

// newUpdate has a pod with an injected container, and one that only a digest names, so that it is respelled with a tag.
func newUpdate(t *testing.T, midway bool) *bench {
	b := newBench(t, readMode(2), mode("old"), func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	})
	b.revise("v2", images("2", "2"), mode("new"))
	b.pod.Spec.Containers[2].Image, b.pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "c@sha256:d", "hash"
	b.pod.Spec.Containers = append(b.pod.Spec.Containers, corev1.Container{Name: "injected", Image: "injected:1"})
	if midway {
		b.begin("v2", "a:2 b:1 c@sha256:d injected:1 mode=old ...")
		b.start("a", true)
	}
	return b
}

// checkValues fails unless all that a change writes is a revision's, or another name for what already runs.
func (b *bench) checkValues(change podupdate.Change, revision string) {
	b.Helper()
	template := b.templates[revision]
	wanted := &corev1.Pod{Spec: template.Spec}
	for name, image := range change.Images {
		respelled := (strings.HasPrefix(image, name+":") || strings.HasPrefix(image, name+"@")) &&
			strings.HasSuffix(image, "@sha256:d")
		if want := podupdate.Image(wanted, name); want == "" || (image != want && !respelled) {
			b.Errorf("container %s got image %q, where %s has %q", name, image, revision, want)
		}
	}
	for name, resources := range change.Resources {
		if want := podupdate.Container(wanted, name); want == nil || !equality.Semantic.DeepEqual(resources, want.Resources) {
			b.Errorf("container %s got %v, which %s does not have", name, resources, revision)
		}
	}
	for key, value := range change.Labels {
		if template.Labels[key] != value {
			b.Errorf("the pod got label %s=%s, which %s does not have", key, value, revision)
		}
	}
	for _, key := range slices.Concat(change.RemoveLabels, change.RemoveAnnotations) {
		if template.Labels[key]+template.Annotations[key] != "" || key == appsv1.DefaultDeploymentUniqueLabelKey ||
			strings.HasPrefix(key, "refit.dev/") {
			b.Errorf("the pod lost %s", key)
		}
	}
}
