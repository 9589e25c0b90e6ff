package autorollout

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
)

// atRest is a labelled Deployment that has its generated rollout.
func atRest() snapshot {
	s := snapshot{
		target: refit.TargetReference{Kind: "Deployment", Name: "web"},
		gate:   &refit.GateReference{Namespace: "refit-system", Name: "default"},
		workload: &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: "web", UID: "first",
				Labels: map[string]string{"app.kubernetes.io/instance": "shop"},
			},
			Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}},
		},
	}
	s.generated = decide(s).rollout
	return s
}

func TestDecide(t *testing.T) {
	type edits = []func(*snapshot)
	var (
		noRollout  = func(s *snapshot) { s.generated = nil }
		noLabel    = func(s *snapshot) { s.gate = nil }
		noWorkload = func(s *snapshot) { s.workload, s.gate = nil, nil }
		recreated  = func(s *snapshot) { s.workload.SetUID("second") }
		orphaned   = func(s *snapshot) { s.generated.OwnerReferences = nil }
		podsLeft   = func(s *snapshot) { s.hasOrphanedPods = true }
		deleting   = func(s *snapshot) { s.generated.DeletionTimestamp = new(metav1.Now()) }
		paused     = func(s *snapshot) { s.generated.Spec.Paused = true }
		ownGate    = func(s *snapshot) { s.gate = &refit.GateReference{Name: "default"} }
		nameTaken  = func(s *snapshot) { s.nameTaken = true }
		canary     = func(s *snapshot) { s.hasCanary = true }
		candidate  = func(s *snapshot) { s.generated.Status.CandidateRevision = "web-2" }
		undone     = func(s *snapshot) { s.generated.Status.UndoneRevision = "web-2" }
		incoming   = func(s *snapshot) { s.generated.Status.Incoming = &refit.IncomingChange{} }
		ungated    = func(s *snapshot) { s.userRollouts = []*refit.InPlaceRollout{{}} }
		gated      = func(s *snapshot) {
			s.userRollouts = []*refit.InPlaceRollout{{Spec: refit.InPlaceRolloutSpec{GateRef: s.gate}}}
		}
	)
	for name, test := range map[string]struct {
		edits edits
		want  verb
	}{
		"at rest":                                  {nil, keep},
		"newly labelled":                           {edits{noRollout}, create},
		"never labelled":                           {edits{noRollout, noLabel}, keep},
		"the name is taken":                        {edits{noRollout, nameTaken}, report},
		"the user's rollout was first":             {edits{noRollout, ungated}, keep},
		"a Canary was first":                       {edits{noRollout, canary}, keep},
		"the label is removed":                     {edits{noLabel, candidate}, remove},
		"it is already being deleted":              {edits{noLabel, deleting}, keep},
		"the namespace gets its own Gate":          {edits{ownGate}, update},
		"the user pauses it":                       {edits{paused}, keep},
		"the user's rollout arrives":               {edits{ungated}, remove},
		"a Canary arrives":                         {edits{canary}, remove},
		"a gated rollout judges the change itself": {edits{gated, candidate}, remove},
		"an ungated rollout would ship the change": {edits{ungated, candidate}, keep},
		"a Canary would ship the change":           {edits{canary, candidate}, keep},
		"a Canary would ship what was undone":      {edits{canary, undone}, keep},
		"a Canary would ship what was admitted":    {edits{canary, incoming}, keep},
		"the garbage collector has yet to act":     {edits{noWorkload}, keep},
		"orphaned with its pods":                   {edits{noWorkload, orphaned, podsLeft}, keep},
		"the orphaned pods are gone":               {edits{noWorkload, orphaned}, remove},
		"recreated after an orphaning delete":      {edits{orphaned, recreated}, update},
		"recreated after a cascading delete":       {edits{recreated}, remove},
	} {
		s := atRest()
		for _, edit := range test.edits {
			edit(&s)
		}
		if got := decide(s); got.verb != test.want {
			t.Errorf("%s: got %s (%s), want %s", name, got.verb, got.reason, test.want)
		}
	}
}

func TestAGeneratedRolloutHasNoneOfTheWorkloadsLabels(t *testing.T) {
	rollout := atRest().generated
	if len(rollout.Labels) != 1 || !gatelabel.Generated(rollout) {
		t.Errorf("its labels are %v", rollout.Labels)
	}
}

func TestOnlyOnDeleteSetsGetThePolicyReplace(t *testing.T) {
	statefulSet, daemonSet := &appsv1.StatefulSet{}, &appsv1.DaemonSet{}
	statefulSet.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	daemonSet.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	for object, want := range map[client.Object]refit.UpdatePolicy{
		statefulSet:           refit.Replace,
		daemonSet:             refit.Replace,
		&appsv1.StatefulSet{}: "",
		&appsv1.DaemonSet{}:   "",
	} {
		if got := withDesiredFields(atRest().generated, object, refit.GateReference{}).Spec.Policy; got != want {
			t.Errorf("a %T gets the policy %q, want %q", object, got, want)
		}
	}
}
