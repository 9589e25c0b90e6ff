package integration

import (
	"encoding/json"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/embedded"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/gatelabel"
)

// TestMistakes checks that no setting which does nothing is accepted in silence.
func TestMistakes(t *testing.T) {
	t.Parallel()
	startRig(t, embedded.Options{}).run(t, map[string]func(*app){
		"a wrong annotation is refused at creation": wrongAnnotationRefused,
		"a stored one leaves the object editable":   wrongAnnotationStored,
		"a missing Gate is warned of":               missingGateWarnedOf,
	})
}

// eachKind returns a valid object of each kind that admission validates.
func (a *app) eachKind() []client.Object {
	return []client.Object{a.rollout(), a.sidecarSet(), released{app: a}.blueGreen(), a.gate(step("1", 0))}
}

// createByKubectl returns what kubectl prints, which includes admission's warnings.
func (a *app) createByKubectl(object client.Object, flags ...string) (string, error) {
	a.t.Helper()
	kind, err := a.GroupVersionKindFor(object)
	a.must(err)
	object.GetObjectKind().SetGroupVersionKind(kind)
	manifest, err := json.Marshal(object)
	a.must(err)
	return a.KubectlWith(a.t.Context(), string(manifest), append([]string{"create", "--filename=-"}, flags...)...)
}

func wrongAnnotationRefused(a *app) {
	for key, value := range map[string]string{
		refit.PausedAnnotation:  "True",
		refit.ApproveAnnotation: "yes",
		refit.FrozenAnnotation:  "belongs on Refit's namespace",
		"refit.dev/pause":       "true",
	} {
		for _, object := range a.eachKind() {
			object.SetAnnotations(map[string]string{key: value})
			a.must(refused(a.Create(a.t.Context(), object), "metadata.annotations["+key+"]"))
		}
	}
	rollout := a.rollout()
	rollout.Annotations = map[string]string{refit.GateAnnotation: "default"}
	a.must(refused(a.Create(a.t.Context(), rollout), "set spec.gateRef"))
}

func wrongAnnotationStored(a *app) {
	for _, object := range a.eachKind() {
		object.SetAnnotations(map[string]string{"refit.dev/pause": "true"})
		// Validation does not apply to Refit's own services, so this stores the object as an older Refit would have.
		_, err := a.createByKubectl(object, "--as="+accountOf(bus.InPlaceUpdater), "--as-group=system:masters")
		a.must(err)
		annotate := func(annotation string) (string, error) {
			kind := object.GetObjectKind().GroupVersionKind().Kind
			return a.kubectl("annotate", "--overwrite", "--namespace="+object.GetNamespace(), kind, object.GetName(), annotation)
		}
		output, err := annotate("example.com/edited=yes")
		a.must(err, says(output, "Warning", "refit.dev/pause"))
		_, err = annotate("refit.dev/pause=false")
		a.must(refused(err, "refit.dev/pause"))
		_, err = annotate("refit.dev/pause-")
		a.must(err)
	}
}

func missingGateWarnedOf(a *app) {
	canary := released{app: a}.blueGreen()
	// An interval below the default minimum would get a warning of its own.
	canary.Spec.Analysis.Interval = ""
	canary.Annotations = map[string]string{refit.GateAnnotation: embedded.Namespace + "/" + a.name}
	gated := []client.Object{a.rollout(a.gatedRollout), a.sidecarSet(a.gatedSet), canary}
	for _, object := range gated {
		output, err := a.createByKubectl(object, "--dry-run=server")
		a.must(err, says(output, "Warning: Gate refit-system/"+a.name+" does not exist"))
	}

	a.create(a.gate(step("1", 0)))
	for _, object := range gated {
		_, err := a.createByKubectl(object, "--dry-run=server", "--warnings-as-errors")
		a.must(err)
	}

	nameOnly := a.rollout(
		func(rollout *refit.InPlaceRollout) { rollout.Spec.GateRef = &refit.GateReference{Name: a.name} },
	)
	warned, err := a.createByKubectl(nameOnly, "--dry-run=server")
	a.must(err, says(warned, "If you mean Gate refit-system/"+a.name+", name its namespace too"))

	labelled := a.sidecarSet(func(set *kruise.SidecarSet) { set.Labels = map[string]string{gatelabel.Label: a.name} })
	output, err := a.createByKubectl(labelled, "--dry-run=server")
	a.must(err, says(output, "Warning: this has no Gate"))
}
