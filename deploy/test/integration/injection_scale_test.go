package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/bus"
)

const crowdedSets = 1000

// crowdSets creates many SidecarSets, each with its own selector. Their namespaces need not exist.
func crowdSets(ctx context.Context, a *app, count int) error {
	const workers = 4
	errs := make([]error, count)
	var creating sync.WaitGroup
	for worker := range workers {
		creating.Go(func() {
			for i := worker; i < count; i += workers {
				errs[i] = a.Create(ctx, a.sidecarSet(func(set *kruise.SidecarSet) {
					set.Name = fmt.Sprint("tenant-", i)
					set.Spec.Namespace, set.Spec.NamespaceSelector, set.Spec.Selector.MatchLabels["tenant"] = set.Name, nil, set.Name
				}))
			}
		})
	}
	creating.Wait()
	return errors.Join(errs...)
}

func TestAThousandSetsAreEachGuardedExactly(t *testing.T) {
	r := startRig(t, embedded.Options{})
	a, unselected := r.newApp(t), r.newApp(t)
	a.installSet()
	a.must(a.stack.Service(bus.SidecarUpgrader).Stop(t.Context()))
	a.must(crowdSets(t.Context(), a, crowdedSets-1))
	a.create(a.sidecarSet(func(set *kruise.SidecarSet) {
		values := make([]string, 1024)
		for i := range values {
			values[i] = fmt.Sprintf("%063d", i)
		}
		set.Name, set.Spec.Containers[0].Name, set.Spec.NamespaceSelector = "huge", "huge", nil
		set.Spec.Selector = &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "id", Operator: metav1.LabelSelectorOpIn, Values: values}},
		}
	}))
	// This edit comes last, so admission webhooks that mention it cover all the other SidecarSets too.
	a.editSet(func(set *kruise.SidecarSet) { set.Spec.Containers[0].Name = "last" })
	a.admittedAs(a.pod("probe"), admittedWith("[last shop]"))
	a.awaitGuardsFor("lacks last", "in tenant tenant-998|")

	a.must(a.stack.Service(bus.Injector).Stop(t.Context()))
	eventually(t, func(ctx context.Context) error { return a.heldUp(ctx, a.pod("selected"), true) })
	eventually(t, func(ctx context.Context) error {
		return a.heldUp(ctx, unselected.labelledPod("listed", map[string]string{"id": fmt.Sprintf("%063d", 1023)}), true)
	})
	a.must(
		a.heldUp(t.Context(), a.labelledPod("bare", nil), false),
		a.heldUp(t.Context(), unselected.pod("elsewhere"), false),
	)
}

// BenchmarkPodCreation times the dry run of an injected pod, through the API server.
func BenchmarkPodCreation(b *testing.B) {
	ctx := b.Context()
	check := func(errs ...error) {
		b.Helper()
		if err := errors.Join(errs...); err != nil {
			b.Fatal(err)
		}
	}
	stack, err := embedded.Start(ctx, embedded.Options{})
	check(err)
	defer func() { check(stack.Stop()) }()
	admin, err := user.New(stack.Access())
	check(err, stack.Service(bus.SidecarUpgrader).Stop(ctx))
	a := &app{rig: &rig{User: admin}, name: "measured"}
	check(a.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.name}}), a.Create(ctx, a.sidecarSet()))
	admit := func(ctx context.Context) error {
		pod := a.pod("probe")
		return errors.Join(a.Create(ctx, pod, client.DryRunAll), admittedWith("[proxy shop]")(pod))
	}

	for _, sets := range []int{1, crowdedSets} {
		check(crowdSets(ctx, a, sets-1), user.Await(ctx, admit), user.Await(ctx, func(ctx context.Context) error {
			entries, err := a.Kubectl(ctx, "get", "mutatingwebhookconfiguration", "refit",
				"-o=jsonpath={.webhooks[*].namespaceSelector}")
			return errors.Join(
				err,
				says(entries, a.name),
				equal("the guarded tenants", strings.Count(entries, "tenant-"), sets-1),
			)
		}))
		b.Run(fmt.Sprint("sets=", sets), func(b *testing.B) {
			for b.Loop() {
				if err := admit(ctx); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
