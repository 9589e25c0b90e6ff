package workload

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/templatediff"
)

// parse returns a workload named web, from YAML without its metadata.
func parse(t *testing.T, kind, text string) Workload {
	t.Helper()
	object := New(kind)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	object.SetName("web")
	return Of(object)
}

func TestLimitsRoundAsTheWorkloadsControllerDoes(t *testing.T) {
	const quarter = `rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}`
	for name, c := range map[string]struct {
		kind, workload            string
		override                  *intstr.IntOrString
		surge, replacing, inPlace int
	}{
		"a Deployment": {Deployment, `spec: {replicas: 10, strategy: {` + quarter + `}}`, nil, 3, 2, 3},
		"one replica":  {Deployment, `spec: {replicas: 1, strategy: {` + quarter + `}}`, nil, 1, 0, 0},
		"the rollout's own limit": {
			Deployment, `spec: {replicas: 10, strategy: {` + quarter + `}}`, new(intstr.FromString("41%")), 3, 5, 5,
		},
		"a limit that rounds to zero with no surge": {
			StatefulSet, `spec: {replicas: 3, updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}}`, nil, 0, 1, 1,
		},
		"a DaemonSet": {
			DaemonSet, `{spec: {updateStrategy: {` + quarter + `}}, status: {desiredNumberScheduled: 10}}`, nil, 3, 3, 3,
		},
		"a DaemonSet on one node": {DaemonSet, `status: {desiredNumberScheduled: 1}`, nil, 0, 1, 1},
	} {
		w := parse(t, c.kind, c.workload)
		spec := &refit.InPlaceRolloutSpec{MaxUnavailable: c.override}
		surge, replacing := w.ReplacementLimits(spec)
		got := [3]int{surge, replacing, w.MaxUnavailable(spec)}
		if want := [3]int{c.surge, c.replacing, c.inPlace}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestObstacle(t *testing.T) {
	restart := templatediff.Diff{Restarts: true}
	for name, c := range map[string]struct {
		workload string
		diff     templatediff.Diff
		spec     refit.InPlaceRolloutSpec
		want     string
	}{
		"a restart": {workload: `spec: {replicas: 3}`, diff: restart},
		"a fixed field": {
			workload: `{}`, diff: templatediff.Diff{Fixed: []string{"spec.x"}}, want: "spec.x cannot",
		},
		"the policy": {
			workload: `{}`, spec: refit.InPlaceRolloutSpec{Policy: refit.Replace}, want: "policy Replace",
		},
		"the only pod": {workload: `{}`, diff: restart, want: "allows no pod to be down"},
		"no restart":   {workload: `{}`},
		"the only pod, if the rollout allows it": {
			workload: `{}`, diff: restart, spec: refit.InPlaceRolloutSpec{MaxUnavailable: new(intstr.FromInt32(1))},
		},
		"Recreate": {workload: `spec: {replicas: 3, strategy: {type: Recreate}}`, diff: restart, want: "Recreate"},
	} {
		got := parse(t, Deployment, c.workload).Obstacle(c.diff, &refit.InPlaceRollout{Spec: c.spec})
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOwnerOf(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, name, want string }{
		{"apps/v1", "ReplicaSet", "my-web-abc", "Deployment/my-web"},
		{"apps/v1", "ReplicaSet", "standalone", ""},
		{"apps/v1", StatefulSet, "db", "StatefulSet/db"},
		{"apps.kruise.io/v1beta1", StatefulSet, "db", ""},
	} {
		owner := metav1.OwnerReference{APIVersion: c.apiVersion, Kind: c.kind, Name: c.name, Controller: new(true)}
		pod := &metav1.ObjectMeta{
			Labels:          map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: "abc"},
			OwnerReferences: []metav1.OwnerReference{owner},
		}
		got := ""
		if ref, found := OwnerOf(pod); found {
			got = ref.Kind + "/" + ref.Name
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTheOldestLiveRolloutManagesAWorkload(t *testing.T) {
	web := refit.TargetReference{Kind: Deployment, Name: "web"}
	rollout := func(name string, created int64, target refit.TargetReference) refit.InPlaceRollout {
		return refit.InPlaceRollout{
			ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(created, 0)},
			Spec:       refit.InPlaceRolloutSpec{TargetRef: target},
		}
	}
	deleted := rollout("deleted", 1, web)
	deleted.DeletionTimestamp = &metav1.Time{}
	otherKind := rollout("other", 1, refit.TargetReference{Kind: DaemonSet, Name: "web"})
	all := []refit.InPlaceRollout{deleted, otherKind, rollout("a", 3, web), rollout("c", 2, web), rollout("b", 2, web)}
	if got := Oldest(all, web); got == nil || got.Name != "b" {
		t.Errorf("got %v, want b", got)
	}
}

func TestAStatefulSetsNewPodHasItsIdentity(t *testing.T) {
	w := parse(t, StatefulSet, `spec:
  serviceName: db
  ordinals: {start: 5}
  updateStrategy: {rollingUpdate: {partition: 1}}
  volumeClaimTemplates: [{metadata: {name: data}}]
  template: {spec: {volumes: [{name: cache}, {name: data}]}}`)
	pod := w.NewPod(w.Template, "web-6")
	if pod.Spec.Hostname != "web-6" || pod.Spec.Subdomain != "db" || pod.Labels[appsv1.PodIndexLabel] != "6" {
		t.Errorf("got host %s.%s and labels %v", pod.Spec.Hostname, pod.Spec.Subdomain, pod.Labels)
	}
	if volumes := pod.Spec.Volumes; len(volumes) != 2 || volumes[0].PersistentVolumeClaim.ClaimName != "data-web-6" {
		t.Errorf("got volumes %+v", volumes)
	}
	if !w.BelowPartition("web-5") || w.BelowPartition("web-6") {
		t.Error("the partition does not count from the first ordinal")
	}
}

func TestADaemonSetsNodes(t *testing.T) {
	w := parse(t, DaemonSet, `spec: {template: {spec: {nodeSelector: {pool: a}}}}`)
	for name, c := range map[string]struct {
		pool          string
		taint         corev1.Taint
		starts, stays bool
	}{
		"selected":     {"a", corev1.Taint{}, true, true},
		"not selected": {"b", corev1.Taint{}, false, false},
		"cordoned":     {"a", corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: "NoSchedule"}, true, true},
		"NoSchedule":   {"a", corev1.Taint{Key: "gpu", Effect: "NoSchedule"}, false, true},
		"NoExecute":    {"a", corev1.Taint{Key: "gpu", Effect: "NoExecute"}, false, false},
	} {
		node := &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{c.taint}}}
		node.Labels = map[string]string{"pool": c.pool}
		if starts, stays := StartsOn(w.Template, node), StaysOn(w.Template, node); starts != c.starts || stays != c.stays {
			t.Errorf("%s: starts is %v, and stays %v", name, starts, stays)
		}
	}
	if got := w.IdentityOf(w.NewPod(w.Template, "node-1")); got != "node-1" {
		t.Errorf("an unscheduled pod is for node %q", got)
	}
}

func TestOnlyADaemonSetsPresentTemplateGetsItsGeneration(t *testing.T) {
	w := parse(t, DaemonSet, `{}`)
	w.SetAnnotations(map[string]string{appsv1.DeprecatedTemplateGeneration: "7"})
	for current, want := range map[bool]string{true: "7", false: "0"} {
		if got := w.RevisionLabels("hash", current)[GenerationLabel]; got != want {
			t.Errorf("current=%v: got %q, want %q", current, got, want)
		}
	}
}
