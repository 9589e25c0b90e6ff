package selecting

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"refit.dev/services/canary-analyzer/internal/canary/derived"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/canarytarget"
)

// surveyOf is that of Deployment web in the namespace shop. A Deployment worker has pods with app: web too.
func surveyOf(t *testing.T, manifests ...string) Survey {
	t.Helper()
	survey := Survey{
		App: App{
			Namespace:       "shop",
			Target:          refit.TargetReference{Kind: "Deployment", Name: "web"},
			StableTemplate:  listening(8080),
			LatestTemplate:  listening(9090),
			Stable:          labels.Set{"app": "web", "role": "front", "version": "1"},
			Primary:         labels.Set{"app": "web-primary", "role": "front", "version": "1"},
			TargetSelector:  labels.Set{"app": "web", "role": "front"},
			PrimarySelector: labels.Set{"app": "web-primary", "role": "front"},
		},
		Canary:          &flagger.Canary{ObjectMeta: metav1.ObjectMeta{Name: "web"}},
		NamespaceLabels: labels.Set{"team": "shop"},
		Pods: func(selector *metav1.LabelSelector) ([]metav1.PartialObjectMetadata, error) {
			var worker metav1.PartialObjectMetadata
			worker.Labels = labels.Set{"app": "web", "role": "worker"}
			worker.OwnerReferences = []metav1.OwnerReference{
				{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "worker", Controller: new(true)},
			}
			if !matches(selector, worker.Labels) {
				return nil, nil
			}
			return []metav1.PartialObjectMetadata{worker}, nil
		},
	}
	for _, object := range parse(t, manifests...) {
		if object.GetKind() != service {
			survey.Objects = append(survey.Objects, object)
			continue
		}
		var typed corev1.Service
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
			t.Fatal(err)
		}
		survey.Services = append(survey.Services, typed)
	}
	return survey
}

// parse reads manifests that are written as "<kind> <name> <spec>". A name may begin with a namespace and a slash.
func parse(t *testing.T, manifests ...string) (objects []unstructured.Unstructured) {
	t.Helper()
	for _, manifest := range manifests {
		parts := strings.SplitN(manifest, " ", 3)
		namespace, name, found := strings.Cut(parts[1], "/")
		if !found {
			namespace, name = "shop", namespace
		}
		var object unstructured.Unstructured
		const format = "{apiVersion: v1, kind: %s, metadata: {namespace: %s, name: %s}, spec: %s}"
		if err := yaml.Unmarshal(fmt.Appendf(nil, format, parts[0], namespace, name, parts[2]), &object); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
	return objects
}

func names(lost []NotKept) (all []string) {
	for _, each := range lost {
		all = append(all, each.Object)
	}
	return all
}

const (
	onPort80  = ", policyTypes: [Ingress], ingress: [{ports: [{port: 80}]}]}"
	ofTarget  = "{matchLabels: {app: web, role: front}}"
	ofPrimary = "{matchLabels: {app: web-primary, role: front}}"
)

func TestWhatFollowsThePrimary(t *testing.T) {
	for name, test := range map[string]struct {
		stored, services, copies, notKept []string
	}{
		"a Service of the app": {
			stored: []string{
				"Service admin {selector: {app: web, role: front}}",
				"Service v1 {selector: {app: web, version: '1'}}",
			},
			services: []string{"admin", "v1"},
		},
		"Services that need nothing": {stored: []string{
			"Service both {selector: {role: front}}",
			"Service preview {selector: {app: web, version: '2'}}",
			"Service other {selector: {app: api}}",
			"Service manual {}",
		}},
		"what is shared with another workload": {
			stored: []string{
				"Service all {selector: {app: web}}",
				"PodDisruptionBudget all {selector: {matchLabels: {app: web}}}",
			},
			notKept: []string{"Service/all", "PodDisruptionBudget/all"},
		},
		"a budget": {
			stored: []string{"PodDisruptionBudget web {minAvailable: 2, selector: " + ofTarget + "}"},
			copies: []string{"PodDisruptionBudget web-primary {minAvailable: 2, selector: " + ofPrimary + "}"},
		},
		"a second budget would block every eviction": {stored: []string{
			"PodDisruptionBudget web {selector: " + ofTarget + "}",
			"PodDisruptionBudget own {selector: {matchLabels: {app: web-primary}}}",
		}},
		"what leaves the app out": {
			stored: []string{
				"NetworkPolicy rest {podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [web]}]}}",
				"NetworkPolicy db {podSelector: {matchLabels: {app: db}}, ingress: [{from: [" +
					"{podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [web]}]}}]}]}",
			},
			notKept: []string{"NetworkPolicy/rest", "NetworkPolicy/db"},
		},
		"a policy on the app": {
			stored: []string{"NetworkPolicy in {podSelector: " + ofTarget + onPort80},
			copies: []string{
				"NetworkPolicy in-web-primary {podSelector: " + ofPrimary + onPort80,
			},
		},
		"a policy for the port of a release that is not promoted": {
			stored: []string{"NetworkPolicy in {podSelector: " + ofTarget + ", ingress: [{ports: [{port: 9090}]}]}"},
			copies: []string{"NetworkPolicy in-web-primary {podSelector: " + ofPrimary +
				", ingress: [{ports: [{port: 9090}, {port: 8080, protocol: TCP}]}]}"},
		},
		"a policy with the app as a peer": {
			stored: []string{`NetworkPolicy db {podSelector: {matchLabels: {app: db}}, policyTypes: [Ingress, Egress], ingress: [
				{from: [{podSelector: {matchLabels: {app: api}}}]},
				{ports: [{port: 5432}], from: [{ipBlock: {cidr: 10.0.0.0/8}},
					{namespaceSelector: {}, podSelector: ` + ofTarget + `}]}]}`},
			copies: []string{`NetworkPolicy db-with-web-primary {podSelector: {matchLabels: {app: db}}, policyTypes: [Ingress],
				ingress: [{ports: [{port: 5432}], from: [{podSelector: ` + ofPrimary + `}]}]}`},
		},
		"peers that need nothing": {stored: []string{
			"NetworkPolicy elsewhere {policyTypes: [Egress], egress: [{to: [" +
				"{namespaceSelector: {matchLabels: {team: x}}, podSelector: " + ofTarget + "}]}]}",
			"NetworkPolicy both {policyTypes: [Egress], egress: [{to: [{podSelector: " + ofTarget + "}, {podSelector: {}}]}]}",
			"NetworkPolicy unused {policyTypes: [Ingress], egress: [{to: [{podSelector: " + ofTarget + "}]}]}",
		}},
		"a monitor": {
			stored: []string{"PodMonitor pods {selector: " + ofTarget + ", podMetricsEndpoints: [{port: metrics}]}"},
			copies: []string{"PodMonitor pods-web-primary {selector: " + ofPrimary + `, podMetricsEndpoints: [
				{port: metrics, relabelings: [{action: replace, targetLabel: job, replacement: shop/pods}]}]}`},
		},
		"a monitor beside the user's own for the primary": {stored: []string{
			"PodMonitor pods {selector: " + ofTarget + "}", "PodMonitor own {selector: " + ofPrimary + "}",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := surveyOf(t, test.stored...).Find()
			if err != nil || !slices.Equal(found.Services, test.services) || !slices.Equal(names(found.NotKept), test.notKept) {
				t.Errorf("got %v, %v and %v", found.Services, found.NotKept, err)
			}
			same := func(got *unstructured.Unstructured, want unstructured.Unstructured) bool {
				return got.GetName() == want.GetName() && equality.Semantic.DeepEqual(got.Object["spec"], want.Object["spec"])
			}
			if !slices.EqualFunc(found.Copies, parse(t, test.copies...), same) {
				t.Errorf("got the copies %v", found.Copies)
			}
		})
	}
}

func TestCopiesOfAPolicyAmongTheAppsOwnPodsComeToAnEnd(t *testing.T) {
	survey := surveyOf(
		t,
		"NetworkPolicy own {podSelector: "+ofTarget+
			", policyTypes: [Ingress], ingress: [{from: [{podSelector: "+ofTarget+"}]}]}",
	)
	var copied []string
	for range 4 {
		found, err := survey.Find()
		if err != nil {
			t.Fatal(err)
		}
		survey.Objects, copied = survey.Objects[:1], nil
		for _, each := range found.Copies {
			each.SetNamespace("shop")
			derived.SetMetadata(each, flagger.Metadata{})
			survey.Objects, copied = append(survey.Objects, *each), append(copied, each.GetName())
		}
	}
	if want := []string{
		"own-web-primary",
		"own-with-web-primary",
		"own-web-primary-with-web-primary",
	}; !slices.Equal(
		copied,
		want,
	) {
		t.Errorf("got %v, want %v", copied, want)
	}
}

func TestWhatIsLeftAloneIsPassedOver(t *testing.T) {
	survey := surveyOf(
		t,
		"Service admin {selector: {app: web, role: front}}",
		"PodDisruptionBudget web {selector: "+ofTarget+"}",
	)
	survey.LeaveAlone = []string{"service/admin", "PodDisruptionBudget/web"}
	if found, err := survey.Find(); err != nil || len(found.Services)+len(found.Copies) > 0 {
		t.Errorf("got %+v and %v", found, err)
	}
}

func TestWhatRefitCannotCopyIsNamed(t *testing.T) {
	stored := parse(
		t,
		"AuthorizationPolicy web {selector: "+ofTarget+"}",
		"AuthorizationPolicy everyone {}",
		"PeerAuthentication web {selector: "+ofTarget+"}",
		"PeerAuthentication own {selector: "+ofPrimary+"}",
		"Sidecar web {workloadSelector: {labels: {app: web}}}",
		"PodMonitor monitoring/all {namespaceSelector: {any: true}, selector: "+ofTarget+"}",
		"PodMonitor monitoring/local {selector: "+ofTarget+"}",
		"NetworkPolicy data/db {policyTypes: [Ingress], "+
			"ingress: [{from: [{namespaceSelector: {}, podSelector: "+ofTarget+"}]}]}",
		"NetworkPolicy data/local {policyTypes: [Ingress], ingress: [{from: [{podSelector: "+ofTarget+"}]}]}",
		"VerticalPodAutoscaler web {targetRef: {kind: Deployment, name: web}}",
		"VerticalPodAutoscaler advice {targetRef: {kind: Deployment, name: web}, updatePolicy: {updateMode: 'Off'}}",
	)
	lost, err := surveyOf(t).FindForeign(func(kind schema.GroupKind, _ string) ([]unstructured.Unstructured, error) {
		return slices.DeleteFunc(
			slices.Clone(stored),
			func(o unstructured.Unstructured) bool { return o.GetKind() != kind.Kind },
		), nil
	})
	want := []string{
		"AuthorizationPolicy/web",
		"Sidecar/web",
		"PodMonitor/monitoring/all",
		"NetworkPolicy/data/db",
		"VerticalPodAutoscaler/web",
	}
	if err != nil || !slices.Equal(names(lost), want) {
		t.Errorf("got %v and %v", lost, err)
	}
}

func TestAContainerThatOnlyTheTargetGetsIsNamed(t *testing.T) {
	pod := func(containers ...string) *corev1.Pod {
		var made corev1.Pod
		for _, name := range containers {
			made.Spec.Containers = append(made.Spec.Containers, corev1.Container{Name: name})
		}
		return &made
	}
	target := []*corev1.Pod{pod("app", "proxy", "retired"), pod("app", "proxy")}
	if lost := MissingContainers(
		target,
		[]*corev1.Pod{pod("app")},
	); !slices.Equal(
		names(lost),
		[]string{"Container/proxy"},
	) {
		t.Errorf("got %v", lost)
	}
}

func listening(port int32) *corev1.PodTemplateSpec {
	container := corev1.Container{Ports: []corev1.ContainerPort{{ContainerPort: port}}}
	return &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
}

func TestWhatAlreadyFollowsStaysWhenAReleaseChangesItsOtherLabels(t *testing.T) {
	const next = "{matchLabels: {app: web, version: '2'}}"
	survey := surveyOf(t,
		"Service labelled {selector: {app: web-primary}}",
		"Service left-behind {selector: {app: web-primary}}",
		"PodDisruptionBudget web {selector: "+next+"}",
		"PodDisruptionBudget web-primary {selector: "+ofPrimary+"}",
	)
	survey.Services[0].Labels = labels.Set{refit.CanaryLabel: "web"}
	for i := range survey.Services {
		survey.Services[i].Annotations = labels.Set{canarytarget.SelectorAnnotation: "app=web,version=2"}
	}
	copied := &survey.Objects[1]
	copied.SetOwnerReferences([]metav1.OwnerReference{survey.Canary.OwnerReference()})
	derived.SetMetadata(copied, flagger.Metadata{})

	if found, err := survey.Find(); err != nil || len(found.Services) != 2 || len(found.Copies) != 1 {
		t.Errorf("got %+v and %v", found, err)
	}
}
