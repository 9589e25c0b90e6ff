package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// The namespaces of the workloads that Refit is upgraded and uninstalled under.
	judged, unjudged = "judged", "unjudged"

	approvalGate = `{apiVersion: refit.dev/v1alpha1, kind: Gate, metadata: {name: by-hand},
  spec: {steps: [{pods: 1, hold: 0s, approval: true}]}}`
	webRollout = `{apiVersion: refit.dev/v1alpha1, kind: InPlaceRollout, metadata: {name: web},
  spec: {targetRef: {kind: Deployment, name: web}, maxUnavailable: 1,
    inPlaceUpdateStrategy: {gracePeriodSeconds: %d}, %s}}`
	webDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  spec: {replicas: 2, selector: {matchLabels: {app: lasting}},
  template: {metadata: {labels: {app: lasting}},
    spec: {containers: [{name: shop, image: "refit.local/examples/shop:1"}]}}}}`
)

// bystander is a managed Deployment of two pods, in a namespace of its own.
type bystander struct {
	*testing.T
	admin     *user.User
	namespace string
	pods      *observe.Pods
}

// bystanders returns one with a Gate and one without. It deploys them unless an earlier step has.
func (i installation) bystanders(t *testing.T) (gated, ungated bystander) {
	t.Helper()
	admin, err := user.New(i.Cluster)
	must(t, err)
	both := []bystander{{T: t, admin: admin, namespace: judged}, {T: t, admin: admin, namespace: unjudged}}
	both[0].deploy(approvalGate + "\n---\n" + fmt.Sprintf(webRollout, 0, "gateRef: {name: by-hand}"))
	both[1].deploy(fmt.Sprintf(webRollout, 10, ""))
	for n, b := range both {
		b.await(user.Want{Phase: refit.PhaseComplete, Ready: 2})
		b.kubectl("", "rollout", "status", "deployment/web", "--timeout=2m")
		both[n].pods, err = observe.WatchPods(t.Context(), admin, b.namespace, nil)
		must(t, err)
		must(t, both[n].pods.Reset(t.Context()))
	}
	return both[0], both[1]
}

func (b bystander) deploy(rollout string) {
	b.Helper()
	err := b.admin.Create(b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: b.namespace}})
	if err != nil {
		must(b.T, client.IgnoreAlreadyExists(err))
		return
	}
	b.kubectl(rollout, "apply", "--filename=-")
	must(b.T, b.admin.AwaitReadinessGate(b.Context(), b.namespace, refit.TargetReference{Kind: "Deployment", Name: "web"}))
	b.kubectl(webDeployment, "apply", "--filename=-")
}

func (b bystander) kubectl(input string, args ...string) string {
	b.Helper()
	if input != "" {
		// Without the separator, kubectl would take the braces for JSON.
		input = "---\n" + input
	}
	output, err := b.admin.KubectlWith(b.Context(), input, append(args, "--namespace", b.namespace)...)
	must(b.T, err)
	return output
}

func (b bystander) await(want user.Want) refit.RolloutStatus {
	b.Helper()
	rollout, err := b.admin.AwaitRollout(b.Context(), client.ObjectKey{Namespace: b.namespace, Name: "web"}, want)
	must(b.T, err)
	return rollout.Status.RolloutStatus
}

func (b bystander) history() observe.History {
	b.Helper()
	history, err := b.pods.History(b.Context())
	must(b.T, err)
	return history
}

func (b bystander) setImage(tag string) {
	b.Helper()
	b.kubectl("", "set", "image", "deployment/web", "shop=refit.local/examples/shop:"+tag)
}

func (b bystander) awaitApproval() (run string) {
	b.Helper()
	return b.await(user.Want{Phase: refit.PhaseProgressing, Reason: "AwaitingApproval"}).Run.Name
}

func (b bystander) awaitDrain() {
	b.Helper()
	eventually(b.T, "a pod is drained", func(ctx context.Context) error {
		drained, err := drainedPods(ctx, b.admin, b.namespace)
		if err == nil && len(drained) == 0 {
			return errors.New("none is")
		}
		return err
	})
}

func drainedPods(ctx context.Context, admin *user.User, namespace string) (names []string, _ error) {
	var pods corev1.PodList
	err := admin.List(ctx, &pods, client.InNamespace(namespace))
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Status == corev1.ConditionFalse &&
				slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: c.Type})
		}) {
			names = append(names, pod.Namespace+"/"+pod.Name)
		}
	}
	return names, err
}

// underRollouts runs upgrade while one rollout waits at its Gate and another drains a pod. Both then have to
// end as they would have: in the same run, with each pod kept and restarted once.
func (i installation) underRollouts(t *testing.T, upgrade func()) {
	gated, ungated := i.bystanders(t)
	gated.setImage("2")
	run := gated.awaitApproval()
	ungated.setImage("2")
	ungated.awaitDrain()

	upgrade()

	if now := gated.awaitApproval(); now != run {
		t.Errorf("run %s became %s", run, now)
	}
	must(t, gated.history().Reached("shop", "2", 1))
	gated.kubectl("", "annotate", "inplacerollout/web", refit.ApproveAnnotation+"="+run+"/1")
	for _, b := range []bystander{gated, ungated} {
		b.await(user.Want{Phase: refit.PhaseComplete, Ready: 2})
		h := b.history()
		must(t, errors.Join(h.SamePods(), h.AllRun("shop", "2"), h.Restarted("shop", 1), h.AtMostDown(1)))
	}
}

// releasing runs uninstall while one workload's template is rejected and another's pod is drained.
func (i installation) releasing(t *testing.T, uninstall func() (output string)) {
	gated, ungated := i.bystanders(t)
	ungated.kubectl(fmt.Sprintf(webRollout, 300, ""), "apply", "--filename=-")
	ungated.setImage("3")
	gated.setImage("3")
	gated.kubectl("", "annotate", "inplacerollout/web", refit.AbortAnnotation+"="+gated.awaitApproval())
	gated.await(user.Want{Phase: refit.PhaseRolledBack, Ready: 2})
	ungated.awaitDrain()

	// Helm 4 prints a hook's log as one quoted string.
	output := strings.ReplaceAll(uninstall(), `\n`, "\n")

	if drained, err := drainedPods(t.Context(), gated.admin, ""); err != nil || len(drained) > 0 {
		t.Errorf("pods are left drained: %v %v", drained, err)
	}
	finalizers := gated.kubectl("", "get", "inplacerollouts,sidecarsets,canaries", "-A", "-o=jsonpath={..finalizers}")
	if finalizers != "" {
		t.Errorf("finalizers are left: %s", finalizers)
	}
	held := gated.kubectl(
		"",
		"get",
		"deployments,statefulsets,daemonsets",
		"-A",
		`-o=jsonpath={range .items[?(@.metadata.annotations.refit\.dev/hold)]}/{.metadata.name} in `+
			`{.metadata.namespace}{"\n"}{end}`,
	)
	for name := range strings.SplitSeq(held, "\n") {
		if !slices.ContainsFunc(strings.Split(output, "\n"), func(line string) bool {
			return strings.Contains(line, name) && strings.Contains(line, "stays held")
		}) {
			t.Errorf("%s is held, and helm did not say so:\n%s", name, output)
		}
	}
	if !strings.Contains(held, "in "+judged) || strings.Contains(held, "in "+unjudged) {
		t.Errorf("of the two workloads only the rejected one should be held, and these are:\n%s", held)
	}
	ungated.kubectl("", "rollout", "status", "deployment/web", "--timeout=2m")
	gated.kubectl("", "delete", "inplacerollout/web", "--timeout=30s")
	h := gated.history()
	must(t, errors.Join(h.SamePods(), h.AllRun("shop", h.Before[0].Containers["shop"].Tag)))
}
