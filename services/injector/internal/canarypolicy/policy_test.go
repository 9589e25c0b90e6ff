package canarypolicy

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	patchlib "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/services/injector/internal/mutation"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/canarytarget"
	"refit.dev/shared/workload"
)

func decode[T any](t *testing.T, manifest string) *T {
	t.Helper()
	var object T
	if err := yaml.UnmarshalStrict([]byte(manifest), &object); err != nil {
		t.Fatal(err)
	}
	return &object
}

// expectPatched checks that a patch, applied to the request's own text, gives the object that is wanted.
func expectPatched[T any](t *testing.T, request string, patch mutation.Patch, want string) {
	t.Helper()
	document, documentErr := yaml.YAMLToJSON([]byte(request))
	encoded, encodingErr := json.Marshal(append(mutation.Patch{}, patch...))
	operations, decodingErr := patchlib.DecodePatch(encoded)
	result, err := operations.Apply(document)
	if err := errors.Join(documentErr, encodingErr, decodingErr, err); err != nil {
		t.Fatal(err)
	}
	if !equality.Semantic.DeepEqual(decode[T](t, string(result)), decode[T](t, want)) {
		t.Errorf("got %s, want %s", result, want)
	}
}

func deployment(annotations string, replicas int, image string) string {
	const format = "{metadata: {labels: {refit.dev/canary: web}, annotations: {%s}}, " +
		"spec: {replicas: %d, template: {spec: {containers: [{name: web, image: %s}]}}}}"
	return fmt.Sprintf(format, annotations, replicas, image)
}

func TestAUsersWriteToATarget(t *testing.T) {
	const (
		three    = `refit.dev/replicas: "3"`
		pending  = `, refit.dev/release: '{"state":"Pending"}'`
		rejected = `, refit.dev/release: '{"state":"Rejected","message":"Bad."}'`
	)
	for name, test := range map[string]struct {
		old, next, want string
		released        bool
	}{
		"the same again": {
			deployment(three, 0, "a"), deployment(three, 3, "a"), deployment(three, 0, "a"), false,
		},
		"a rejected one": {
			deployment(three+rejected, 0, "b"), deployment("", 3, "b"), deployment(three+rejected, 0, "b"), false,
		},
		"a fix": {
			deployment(three+rejected, 0, "b"), deployment("", 3, "c"), deployment(three+pending, 0, "c"), true,
		},
		"zero, during a run": {
			deployment(three+pending, 3, "b"), deployment("", 0, "b"), deployment(three+pending, 3, "b"), false,
		},
		"more replicas": {
			deployment(three, 0, "a"), deployment(three, 5, "a"), deployment(`refit.dev/replicas: "5"`+pending, 0, "a"), false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			patch, released := Target(TargetWrite{
				Old:  workload.Of(decode[appsv1.Deployment](t, test.old)),
				Next: workload.Of(decode[appsv1.Deployment](t, test.next)),
			})
			expectPatched[appsv1.Deployment](t, test.next, patch, test.want)
			if released != test.released {
				t.Errorf("released is %t", released)
			}
		})
	}
}

func TestAUsersWriteToAService(t *testing.T) {
	const stored = `{metadata: {labels: {refit.dev/canary: web}, annotations: {refit.dev/original-selector: app=web}},
    spec: {selector: {app: web-primary}, ports: [{port: 80, targetPort: 8080}]}}`
	for name, test := range map[string]struct{ next, want string }{
		"the same again": {`{metadata: {}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}`, stored},
		"no selector":    {`{metadata: {labels: {refit.dev/canary: web}}, spec: {}}`, `{}`},
		"another selector and port, and one more port": {
			`{metadata: {}, spec: {selector: {app: shop}, ports: [{port: 80, targetPort: 9090}, {port: 81}]}}`,
			`{metadata: {labels: {refit.dev/canary: web}, annotations: {refit.dev/original-selector: app=shop,
    refit.dev/other-target-ports: '{"80/TCP":{"targetPort":9090,"askedAt":"2001-09-09T01:46:40Z"}}'}},
    spec: {selector: {app: web-primary}, ports: [{port: 80, targetPort: 8080}, {port: 81}]}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			patch, _ := Service(decode[corev1.Service](t, stored), decode[corev1.Service](t, test.next), time.Unix(1e9, 0))
			expectPatched[corev1.Service](t, test.next, patch, test.want)
		})
	}
}

func TestToolsWaitForAReleaseAndTheAnalyzerStillSeesTheStatus(t *testing.T) {
	old := decode[appsv1.Deployment](t, deployment(`refit.dev/release: '{"state":"Pending"}'`, 0, "b"))
	old.Generation = 5
	write := func(observed int64) {
		next := old.DeepCopy()
		next.Status.ObservedGeneration = observed
		Status(workload.Of(old), workload.Of(next), time.Unix(1e9, 0))
		old = next
	}
	expect := func(when string, stored int64, observed bool, reason string) {
		t.Helper()
		status := old.Status
		if status.ObservedGeneration != stored || canarytarget.Observed(workload.Of(old)) != observed ||
			status.Conditions[0].Reason != reason {
			t.Errorf("%s: got %+v", when, status)
		}
	}

	write(4)
	expect("before the controller has seen the spec", 3, false, canarytarget.AwaitingReason)
	write(5)
	write(4)
	expect("after it has, and has sent the status back", 4, true, canarytarget.AwaitingReason)
	old.Annotations[canarytarget.ReleaseAnnotation] = `{"state":"Rejected"}`
	write(5)
	expect("after a rejection", 5, true, "ProgressDeadlineExceeded")
}

func TestTheAnalyzerBecomesTheManagerOfNoField(t *testing.T) {
	const metadata = "{kind: Deployment, metadata: {labels: {refit.dev/canary: web}, managedFields: [%s]}}"
	const (
		helm    = `{manager: helm, fieldsV1: {"f:spec": {"f:paused": {}%s}}}`
		others  = `, {manager: flagger, fieldsV1: {"f:spec": {"f:replicas": {}}}}`
		refit   = `, {manager: refit-canary-analyzer, fieldsV1: {"f:spec": {"f:replicas": {}}}}`
		replica = `, "f:replicas": {}`
	)
	old := fmt.Sprintf(metadata, fmt.Sprintf(helm, replica)+others)
	next := fmt.Sprintf(metadata, fmt.Sprintf(helm, "")+refit)
	patch := ByAnalyzer(decode[metav1.PartialObjectMetadata](t, old), decode[metav1.PartialObjectMetadata](t, next))
	expectPatched[metav1.PartialObjectMetadata](t, next, patch, fmt.Sprintf(metadata, fmt.Sprintf(helm, "")))
}

func TestAnyRealWriteOfATemplateThatReadsAConfigMayBeARelease(t *testing.T) {
	manifest := deployment("", 0, "a, envFrom: [{secretRef: {name: login}}]")
	for _, dryRun := range []bool{false, true} {
		old, next := decode[appsv1.Deployment](t, manifest), decode[appsv1.Deployment](t, manifest)
		patch, released := Target(TargetWrite{Old: workload.Of(old), Next: workload.Of(next), DryRun: dryRun})
		if released == dryRun || (len(patch) == 0) != dryRun {
			t.Errorf("with dryRun %t, got %t and %v", dryRun, released, patch)
		}
	}
}

func TestARequestForTheReplicasThatTheCanaryHasIsNoted(t *testing.T) {
	old := workload.Of(decode[appsv1.Deployment](t, "{spec: {replicas: 4}}"))
	for metadata, want := range map[string]int32{
		`labels: {edited: only}`: 0,
		`managedFields: [{operation: Apply, fieldsV1: {"f:spec": {"f:replicas": {}}}}]`:                  4,
		`managedFields: [{operation: Update, fieldsV1: {"f:spec": {"f:replicas": {}}}}]`:                 0,
		`annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"replicas": 4}}'}`:   4,
		`annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"paused": false}}'}`: 0,
	} {
		next := decode[appsv1.Deployment](t, "{metadata: {"+metadata+"}, spec: {replicas: 4}}")
		if got := askedReplicas(old, next); got != want {
			t.Errorf("%s: got %d, want %d", metadata, got, want)
		}
	}
}

func TestApplyingTheOldTargetPortAgainTakesBackTheNewOne(t *testing.T) {
	service := func(app string, port int) *corev1.Service {
		const format = "{spec: {selector: {app: %s}, ports: [{port: 80, targetPort: %d}]}}"
		return decode[corev1.Service](t, fmt.Sprintf(format, app, port))
	}
	stored := service("web-primary", 8080)
	for _, step := range []struct {
		app         string
		port, notes int
	}{{"web", 8081, 1}, {"web-primary", 8080, 1}, {"web", 8080, 0}} {
		next := service(step.app, step.port)
		Service(stored, next, time.Unix(1e9, 0))
		stored = next
		if got := canarytarget.OtherPortsOf(stored); len(got) != step.notes {
			t.Errorf("after %+v the notes are %v", step, got)
		}
	}
}

func TestARecreatedTargetWithAnAutoscalerAsksForNoSize(t *testing.T) {
	canary := &flagger.Canary{Spec: flagger.CanarySpec{AutoscalerRef: &flagger.AutoscalerReference{}}}
	for replicas, want := range map[int]int32{1: 0, 3: 3} {
		created := decode[appsv1.Deployment](t, deployment("", replicas, "a"))
		RecreatedTarget(workload.Of(created), canary)
		if got := canarytarget.Replicas(created); got != want || *created.Spec.Replicas != 0 {
			t.Errorf("with %d replicas it asks for %d, and has %d", replicas, got, *created.Spec.Replicas)
		}
	}
}
