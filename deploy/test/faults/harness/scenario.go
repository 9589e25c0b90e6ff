package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/faults/rules"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
)

// Scenario is one Change with its workload, in a namespace of its own. Unless it uses a Canary, it has both a
// SidecarSet and an InPlaceRollout, so that the rules also check that the one with no change does nothing.
type Scenario struct {
	Change
	Namespace string
	Observer  *rules.Observer
	// StallExpected, if set, reports whether the test's own faults are keeping the rollout from advancing. While it
	// returns true, a lack of progress is not a failure.
	StallExpected func() bool

	cluster *Cluster
	user    *user.User
	// edited is set once the change has been asked for, and recreated counts the calls of Recreate and
	// RecreateWorkload.
	edited    bool
	recreated int
	lostNodes int
	// values is what the user's manifests say, if the Change is Applied.
	values appValues
}

// NewScenario creates a change's workload in a new namespace, and returns once it is ready. The namespace is observed
// until ctx ends.
func (c *Cluster) NewScenario(ctx context.Context, change Change) (*Scenario, error) {
	namespace := fmt.Sprintf("fault-%05d", c.scenarios.Add(1))
	scenario := &Scenario{Change: change, Namespace: namespace, cluster: c, user: c.User}
	if err := scenario.install(ctx); err != nil {
		return nil, fmt.Errorf("setting up %s: %w", scenario.Namespace, err)
	}
	return scenario, nil
}

func (s *Scenario) install(ctx context.Context) error {
	if err := s.create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, s.gate()); err != nil {
		return err
	}
	prepare := s.prepareRollouts
	if s.Canary {
		prepare = s.prepareCanary
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	if s.Hooked {
		go s.runHook(ctx)
	}
	// The observer whose history is judged must start after the setup has settled. A temporary observer waits for
	// that.
	settling, settled := context.WithCancel(ctx)
	defer settled()
	if err := s.observe(settling); err != nil {
		return err
	}
	if err := s.AwaitEnd(ctx); err != nil {
		return errors.Join(err, s.saveHistory(ctx))
	}
	return s.observe(ctx)
}

func (s *Scenario) observe(ctx context.Context) (err error) {
	s.Observer, err = rules.Watch(ctx, rules.Scope{
		Etcd:      s.cluster.EtcdURL(),
		Namespace: s.Namespace,
		Refit:     embedded.Namespace,
	})
	return err
}

func (s *Scenario) prepareRollouts(ctx context.Context) error {
	rollout := s.inPlaceRollout()
	if err := s.create(ctx, s.disruptionBudget(), s.sidecarSet(stableTag), rollout); err != nil {
		return err
	}
	if err := s.user.AwaitReadinessGate(ctx, s.Namespace, rollout.Spec.TargetRef); err != nil {
		return err
	}
	if err := user.Await(ctx, s.injects); err != nil {
		return err
	}
	return s.create(ctx, s.workload())
}

func (s *Scenario) prepareCanary(ctx context.Context) error {
	if err := s.cluster.installRoutes(ctx); err != nil {
		return err
	}
	if s.Applied == "" {
		return s.create(ctx, s.workload(), s.canary())
	}
	if err := s.applyApp(ctx); err != nil {
		return err
	}
	return s.create(ctx, s.canary())
}

// create retries each creation, because the admission webhooks may be down.
func (s *Scenario) create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := user.Await(ctx, func(ctx context.Context) error { return s.user.Create(ctx, object) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scenario) injects(ctx context.Context) error {
	probe := s.probePod()
	if err := s.user.Create(ctx, probe, client.DryRunAll); err != nil {
		return err
	}
	if len(probe.Spec.Containers) == 1 {
		return fmt.Errorf("new pods get no %s", sidecar)
	}
	return nil
}

// Edit starts the rollouts.
func (s *Scenario) Edit(ctx context.Context) error {
	s.edited = true
	if s.Applied != "" {
		s.values.tag = s.Tag
		return s.apply(ctx, s.target())
	}
	if s.Sidecar {
		if err := s.replace(ctx, s.sidecarSet(s.Tag), "/spec/containers/0", container(sidecar, s.Tag)); err != nil {
			return err
		}
	}
	if s.App || s.Canary {
		return s.replace(ctx, s.workload(), "/spec/template/spec/containers/0", s.appTemplate(0).Spec.Containers[0])
	}
	return nil
}

// EditAgain asks for another image, which is good, whatever has become of the first.
func (s *Scenario) EditAgain(ctx context.Context) error {
	s.Tag = laterTag
	return s.Edit(ctx)
}

// replace gives the container at a path of an object the image, variables and resources of another.
func (s *Scenario) replace(ctx context.Context, object client.Object, path string, with corev1.Container) error {
	env, envErr := json.Marshal(with.Env)
	resources, resourcesErr := json.Marshal(with.Resources)
	if err := errors.Join(envErr, resourcesErr); err != nil {
		return err
	}
	const format = `[{"op": "replace", "path": "%[1]s/image", "value": %[2]q},
		{"op": "add", "path": "%[1]s/env", "value": %[3]s}, {"op": "add", "path": "%[1]s/resources", "value": %[4]s}]`
	patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, format, path, with.Image, env, resources))
	if err := user.Await(ctx, func(ctx context.Context) error { return s.user.Patch(ctx, object, patch) }); err != nil {
		return fmt.Errorf("changing %s: %w", with.Name, err)
	}
	s.Observer.Edited(object)
	return nil
}
