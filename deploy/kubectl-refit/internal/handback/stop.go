package handback

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/bus"
)

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=list
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,resourceNames=refit,verbs=get;patch

const pollInterval = time.Second

// AwaitDown waits up to timeout until none of Refit's services has a current leader election Lease. A service that
// still ran would place its holds and finalizers again. Leases are checked and not pods, because a service may run
// outside the cluster, and a pod that cannot start does no harm.
func (r Installation) AwaitDown(ctx context.Context, timeout time.Duration) error {
	deadline := r.Clock.Now().Add(timeout)
	for {
		running, err := r.running(ctx)
		if err != nil || len(running) == 0 {
			return err
		}
		if !r.Clock.Now().Before(deadline) {
			return fmt.Errorf(
				"every service has to be down, and these hold their leases: %s. Scale them to zero, and pass --wait=1m",
				strings.Join(running, ", "),
			)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.Clock.After(pollInterval):
		}
	}
}

func (r Installation) running(ctx context.Context) (names []string, err error) {
	leases, err := r.leases(ctx, r.RefitNamespace)
	// Either Refit's namespace has been deleted, or the user named the wrong one. Search all namespaces to be safe.
	if err == nil && len(leases) == 0 && len(r.Namespaces) == 0 {
		leases, err = r.leases(ctx, "")
	}
	for _, lease := range leases {
		spec := lease.Spec
		lasts := time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0)) * time.Second
		renewed := spec.RenewTime != nil && spec.RenewTime.Add(lasts).After(r.Clock.Now())
		if ptr.Deref(spec.HolderIdentity, "") != "" && renewed {
			names = append(names, lease.Namespace+"/"+lease.Name)
		}
	}
	return names, err
}

func (r Installation) leases(ctx context.Context, namespace string) ([]coordinationv1.Lease, error) {
	var list coordinationv1.LeaseList
	if err := r.Client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("finding out whether Refit is down: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(lease coordinationv1.Lease) bool {
		service, ours := strings.CutPrefix(lease.Name, "refit-")
		return !ours || !slices.Contains(bus.Services(), bus.Service(service))
	}), nil
}

// Stop scales Refit's services to zero.
func (r Installation) Stop(ctx context.Context) error {
	for _, service := range bus.Services() {
		deployment := &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: r.RefitNamespace, Name: "refit-" + string(service)},
		}
		err := r.Client.Patch(ctx, deployment, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`)))
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("scaling %s to zero: %w", deployment.Name, err)
		}
	}
	return nil
}

// removeWorkloadWebhooks removes the admission webhooks for workloads, which refuse every write to a managed workload
// while the injector is down. The webhooks for ReplicaSets and pods stay for now, so the holds are still enforced.
func (j *job) removeWorkloadWebhooks(ctx context.Context) error {
	var mutating admissionv1.MutatingWebhookConfiguration
	if err := j.Client.Get(ctx, client.ObjectKey{Name: "refit"}, &mutating); err != nil {
		return client.IgnoreNotFound(err)
	}
	err := patch(ctx, j.Client, &mutating, func(next *admissionv1.MutatingWebhookConfiguration) {
		next.Webhooks = slices.DeleteFunc(next.Webhooks, func(webhook admissionv1.MutatingWebhook) bool {
			return strings.HasSuffix(webhook.Name, "workloads.refit.dev")
		})
	})
	if err != nil {
		return fmt.Errorf("removing the admission webhooks for workloads: %w", err)
	}
	return nil
}

// removeAllWebhooks empties both webhook configurations. An injector that is started later fills them again.
func (j *job) removeAllWebhooks(ctx context.Context) error {
	mutating, validating := &admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}
	for _, configuration := range []client.Object{mutating, validating} {
		if err := j.Client.Get(ctx, client.ObjectKey{Name: "refit"}, configuration); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the webhook configurations: %w", err)
		}
		for _, webhook := range validating.Webhooks {
			for _, rule := range webhook.Rules {
				j.validated = append(j.validated, rule.Resources...)
			}
		}
		if len(mutating.Webhooks)+len(validating.Webhooks) == 0 {
			continue
		}
		err := patch(ctx, j.Client, configuration, func(client.Object) { mutating.Webhooks, validating.Webhooks = nil, nil })
		if err != nil {
			return fmt.Errorf("emptying the webhook configurations: %w", err)
		}
		j.reportDone(configuration, "It is empty, so new pods get no sidecars.")
	}
	return nil
}
