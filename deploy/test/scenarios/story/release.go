package story

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// release is one of the two ways to change a container of the store's pods.
type release struct {
	container, other string
	change           func(ctx context.Context, tag string) error
	// await returns the rollout's latest GateRun.
	await func(ctx context.Context, want user.Want) (client.ObjectKey, error)
}

func (s *store) changeProxy(ctx context.Context, tag string) error {
	if tag == flakyTag {
		return s.apply(ctx, "metrics/3-flaky.yaml")
	}
	return s.apply(ctx, "metrics/4-healthy.yaml")
}

func (s *store) awaitProxy(ctx context.Context, want user.Want) (client.ObjectKey, error) {
	set, err := s.user.AwaitSidecarSet(ctx, storeSet, want)
	if err != nil {
		return client.ObjectKey{}, err
	}
	return runKey(refitNamespace, set.Status.Run), nil
}

func (s *store) changeShop(ctx context.Context, tag string) error {
	return s.kubectl(ctx, "-n", storeNamespace, "set", "image", "deployment/"+workload,
		app+"=refit.local/examples/shop:"+tag)
}

func (s *store) awaitShop(ctx context.Context, want user.Want) (client.ObjectKey, error) {
	rollout, err := s.user.AwaitRollout(ctx, client.ObjectKey{Namespace: storeNamespace, Name: workload}, want)
	if err != nil {
		return client.ObjectKey{}, err
	}
	return runKey(storeNamespace, rollout.Status.Run), nil
}

// runKey has no name if nothing has been judged yet.
func runKey(namespace string, run *refit.Run) client.ObjectKey {
	if run == nil {
		return client.ObjectKey{Namespace: namespace}
	}
	return client.ObjectKey{Namespace: namespace, Name: run.Name}
}
