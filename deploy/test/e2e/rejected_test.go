package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	gatedRollout = `{apiVersion: refit.dev/v1alpha1, kind: InPlaceRollout, metadata: {name: web},
  spec: {targetRef: {kind: %s, name: web}, inPlaceUpdateStrategy: {gracePeriodSeconds: 0}, gateRef: {name: by-hand}}}`
	// onePodWorkload has the tag in a variable too, so that a new tag needs a new pod.
	onePodWorkload = `{apiVersion: apps/v1, kind: %s, metadata: {name: web},
  spec: {selector: {matchLabels: {app: lasting}},
  template: {metadata: {labels: {app: lasting}},
    spec: {containers: [{name: shop, image: "refit.local/examples/shop:%[2]s",
    env: [{name: MODE, value: "%[2]s"}]}]}}}}`
)

// rejectedWorkload has a rejected template, which only Refit's hold keeps from reaching its pod.
type rejectedWorkload struct {
	bystander
	kind string
}

// rejectNewPods returns a workload of each kind, whose change needed a new pod and was rejected.
func (i installation) rejectNewPods(t *testing.T) (workloads []rejectedWorkload) {
	t.Helper()
	admin, err := user.New(i.Cluster)
	must(t, err)
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		w := rejectedWorkload{bystander{T: t, admin: admin, namespace: "rejected-" + strings.ToLower(kind)}, kind}
		must(t, admin.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}}))
		w.pods, err = observe.WatchPods(t.Context(), admin, w.namespace, nil)
		must(t, err)
		w.kubectl(
			strings.Join(
				[]string{approvalGate, fmt.Sprintf(gatedRollout, kind), fmt.Sprintf(onePodWorkload, kind, "1")},
				"\n---\n",
			),
			"apply",
			"--filename=-",
		)
		workloads = append(workloads, w)
	}
	for _, w := range workloads {
		w.await(user.Want{Phase: refit.PhaseComplete, Ready: 1})
		w.kubectl(fmt.Sprintf(onePodWorkload, w.kind, "2"), "apply", "--filename=-")
	}
	for _, w := range workloads {
		w.kubectl("", "annotate", "inplacerollout/web", refit.AbortAnnotation+"="+w.awaitApproval())
	}
	for _, w := range workloads {
		w.await(user.Want{Phase: refit.PhaseRolledBack, Ready: 1})
		must(t, w.pods.Reset(t.Context()))
	}
	return workloads
}

// checkStillHeld checks that no pod has come or gone since the rejection.
func (w rejectedWorkload) checkStillHeld() {
	w.Helper()
	eventually(w.T, "the "+w.kind+"'s own controller has had its turn", func(context.Context) error {
		generations := w.kubectl("", "get", w.kind+"/web",
			"--output=jsonpath={.metadata.generation} {.status.observedGeneration}")
		if latest, observed, _ := strings.Cut(generations, " "); latest != observed {
			return fmt.Errorf("it has observed generation %s of %s", observed, latest)
		}
		return nil
	})
	h := w.history()
	if err := errors.Join(h.SamePods(), h.AllRun("shop", "1"), h.CreatedWith("shop", "2", 0)); err != nil {
		w.Errorf("the %s: %v", w.kind, err)
	}
}
