package rollouts

import (
	"encoding/json"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/workload"
)

// replacing returns a workload that has one pod of each image, with what its controller and Refit keep for those. The
// revision of the image "old" is web-old.
func replacing(t *testing.T, kind string, images ...string) (objects []client.Object) {
	t.Helper()
	encode := func(data any) runtime.RawExtension {
		raw, err := json.Marshal(data)
		if err != nil {
			t.Fatal(err)
		}
		return runtime.RawExtension{Raw: raw}
	}
	meta := func(name string, labels map[string]string, ownerKind, ownerName string) metav1.ObjectMeta {
		owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: ownerKind, Name: ownerName, Controller: new(true)}
		owners := []metav1.OwnerReference{owner}
		return metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: labels, OwnerReferences: owners}
	}
	web, all := metav1.ObjectMeta{Namespace: "shop", Name: "web"}, &metav1.LabelSelector{}
	objects = append(objects, map[string]client.Object{
		workload.Deployment:  &appsv1.Deployment{ObjectMeta: web, Spec: appsv1.DeploymentSpec{Selector: all}},
		workload.StatefulSet: &appsv1.StatefulSet{ObjectMeta: web, Spec: appsv1.StatefulSetSpec{Selector: all}},
		workload.DaemonSet:   &appsv1.DaemonSet{ObjectMeta: web, Spec: appsv1.DaemonSetSpec{Selector: all}},
	}[kind])
	for _, image := range images {
		template := corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}}
		hash := "hash-" + image
		objects = append(objects, &appsv1.ControllerRevision{
			ObjectMeta: meta("web-"+image, map[string]string{refit.OwnerLabel: "rollout"}, InPlaceRollout, "web"),
			Data:       encode(workload.RevisionContent{Template: &template}),
		})
		if kind == workload.Deployment {
			template.Labels = map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: hash}
			objects = append(objects,
				&corev1.Pod{ObjectMeta: meta(image, template.Labels, "ReplicaSet", "web-"+hash)},
				&appsv1.ReplicaSet{
					ObjectMeta: meta("web-"+hash, template.Labels, kind, "web"),
					Spec:       appsv1.ReplicaSetSpec{Template: template},
				})
			continue
		}
		labels := map[string]string{appsv1.ControllerRevisionHashLabelKey: hash}
		objects = append(objects,
			&corev1.Pod{ObjectMeta: meta(image, labels, kind, "web")},
			&appsv1.ControllerRevision{
				ObjectMeta: meta(hash, labels, kind, "web"),
				Data:       encode(map[string]any{"spec": map[string]any{"template": template}}),
			})
	}
	return objects
}

func TestAReplacementPodHasTheRevisionOfItsTemplate(t *testing.T) {
	for _, kind := range workload.Kinds() {
		t.Run(kind, func(t *testing.T) {
			object := inPlace("shop", "web", kind, "web")
			object.UID = "rollout"
			object.Status.StableRevision, object.Status.CandidateRevision = "web-old", "web-new"
			cluster := Cluster{Client: fake.NewClientBuilder().WithObjects(replacing(t, kind, "old", "new")...).Build()}
			pods, err := cluster.Pods(t.Context(), viewOf(object))
			if err != nil || len(pods.Groups) != 2 {
				t.Fatalf("got %+v, %v; want a group for each revision", pods, err)
			}
			for _, group := range pods.Groups {
				if want := "web-" + group.Pods[0].Name; group.Revision != want {
					t.Errorf("got %+v; want the revision %s", group, want)
				}
			}
		})
	}
}
