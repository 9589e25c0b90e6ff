package deployment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"refit.dev/services/inplace-updater/internal/target"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/revision"
	"refit.dev/shared/service"
	"refit.dev/shared/workload"
)

// Sizing is what one reconcile does to a Deployment's pods and ReplicaSets in order to replace pods.
type Sizing struct {
	// Mark lists the pods that get the lowest deletion cost, and Unmark those that lose it.
	Mark, Unmark []*corev1.Pod
	// Sizes has the new size of every ReplicaSet, by UID.
	Sizes map[types.UID]int
	// Create has the size of a new ReplicaSet for each revision that needs one, by revision name.
	Create map[string]int
}

// Size computes the ReplicaSets' sizes for a plan. Each keeps the pods that it has, less those to remove, and new pods
// are added to the ReplicaSet of their revision.
//
// To remove a particular pod, one reconcile gives it the lowest deletion cost, and the next shrinks its ReplicaSet. The
// ReplicaSet controller has its own cache, and would delete another pod if it saw the new size before the cost.
//
// A ReplicaSet that is to lose a pod gains none until that pod is gone. The two changes would cancel out in its size,
// and it would neither delete the old pod nor create the new one.
func (d Deployment) Size(plan target.Plan) Sizing {
	sizing := Sizing{Sizes: map[types.UID]int{}, Create: map[string]int{}}
	drained := map[types.UID]bool{}
	for _, leaving := range plan.Replacing.Leaving {
		drained[leaving.Pod.UID] = leaving.Drained
	}
	shrinking := map[types.UID]bool{}
	for _, pod := range d.Pods {
		marked := isMarked(pod)
		switch {
		case !podhealth.Active(pod):
			continue
		case drained[pod.UID] && marked:
			shrinking[ownerOf(pod)] = true
			continue
		case drained[pod.UID]:
			sizing.Mark = append(sizing.Mark, pod)
		case marked:
			sizing.Unmark = append(sizing.Unmark, pod)
		}
		sizing.Sizes[ownerOf(pod)]++
	}
	for _, replicaSet := range d.ReplicaSets {
		if active, behind := d.controllerIsBehind(replicaSet); behind && shrinking[replicaSet.UID] {
			sizing.Sizes[replicaSet.UID] = max(sizing.Sizes[replicaSet.UID], min(size(replicaSet), active))
		}
	}
	for name, count := range plan.Replacing.Add {
		current := d.replicaSetFor(plan.Revision(name).Template)
		switch {
		case current == nil && count > 0:
			sizing.Create[name] = count
		case current != nil && !shrinking[current.UID]:
			sizing.Sizes[current.UID] += count
		}
	}
	return sizing
}

// controllerIsBehind reports whether a ReplicaSet's status counts more ready pods than there are. Its controller has
// then not seen a pod being drained, and if the ReplicaSet shrank it could delete a serving pod in that one's place. It
// also returns how many active pods the ReplicaSet has.
func (d Deployment) controllerIsBehind(replicaSet *appsv1.ReplicaSet) (active int, behind bool) {
	ready := 0
	for _, pod := range d.Pods {
		if ownerOf(pod) != replicaSet.UID || !podhealth.Active(pod) {
			continue
		}
		active++
		if podhealth.Ready(pod) {
			ready++
		}
	}
	return active, int(replicaSet.Status.ReadyReplicas) > ready
}

// replace is Apply for a replacement.
func (c Controls) replace(ctx context.Context, plan target.Plan) error {
	sizing := c.Size(plan)
	var failure error
	for _, pod := range sizing.Mark {
		failure = errors.Join(failure, c.Writer.AnnotatePod(ctx, pod, mark(pod)))
	}
	for _, pod := range sizing.Unmark {
		failure = errors.Join(failure, c.Writer.AnnotatePod(ctx, pod, unmark(pod)))
	}
	// Shrink before growing, and stop at the first error, so that the sizes never add up to more than maxSurge allows.
	growth := func(replicaSet *appsv1.ReplicaSet) int { return sizing.Sizes[replicaSet.UID] - size(replicaSet) }
	byGrowth := slices.SortedFunc(
		slices.Values(c.ReplicaSets),
		func(a, b *appsv1.ReplicaSet) int { return growth(a) - growth(b) },
	)
	for _, replicaSet := range byGrowth {
		err := c.patch(ctx, replicaSet, func(next *appsv1.ReplicaSet) { c.scale(next, sizing.Sizes[next.UID]) })
		if err != nil {
			return errors.Join(failure, err)
		}
	}
	for name, count := range sizing.Create {
		failure = errors.Join(failure, c.create(ctx, plan.Revision(name), count))
	}
	return failure
}

// scale sets a ReplicaSet's size, with the annotation that the Deployment controller writes when it scales one.
func (d Deployment) scale(replicaSet *appsv1.ReplicaSet, replicas int) {
	replicaSet.Spec.Replicas = new(int32(replicas))
	if replicas > 0 {
		wanted := strconv.Itoa(int(ptr.Deref(d.Object.Spec.Replicas, 1)))
		metav1.SetMetaDataAnnotation(&replicaSet.ObjectMeta, workload.DesiredReplicasAnnotation, wanted)
	}
}

// create creates the ReplicaSet for a revision. The Deployment controller does not always provide one: under the
// strategy Recreate it creates none while old pods run, and it may have pruned the stable revision's.
func (c Controls) create(ctx context.Context, of target.Revision, replicas int) error {
	// Check with the API server, since the Deployment controller or the previous leader may have just created the
	// ReplicaSet. A second one would double the revision's pods.
	stored, err := StoredReplicaSets(ctx, c.Live, c.Object)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(
		stored,
		func(replicaSet *appsv1.ReplicaSet) bool { return hasTemplate(replicaSet, of.Template) },
	) {
		return fmt.Errorf("%w: it lacks the ReplicaSet of revision %s", service.ErrStale, of.Name)
	}
	replicaSet := c.newReplicaSet(of.Name, of.Template)
	c.scale(replicaSet, replicas)
	err = c.Writer.Client.Create(ctx, replicaSet)
	c.Writes.RecordCreate(replicaSet, err)
	if err != nil {
		return fmt.Errorf("creating ReplicaSet %s: %w", replicaSet.Name, err)
	}
	return nil
}

// newReplicaSet returns a ReplicaSet with no replicas. Its name is derived from seed, so that a retry cannot create a
// second one. A name that is taken is skipped: its ReplicaSet may have got another template in an in-place update.
func (d Deployment) newReplicaSet(seed string, template *corev1.PodTemplateSpec) *appsv1.ReplicaSet {
	name := ""
	taken := func(other *appsv1.ReplicaSet) bool { return other.Name == name }
	for attempt := int32(0); name == "" || slices.ContainsFunc(d.ReplicaSets, taken); attempt++ {
		name = revision.Name(d.Object.Name, []byte(string(d.Object.UID)+seed), attempt)
	}
	hash := name[strings.LastIndex(name, "-")+1:]
	spec := appsv1.ReplicaSetSpec{
		Replicas: new(int32(0)), MinReadySeconds: d.Object.Spec.MinReadySeconds, Template: *template.DeepCopy(),
		Selector: metav1.CloneSelectorAndAddLabel(d.Object.Spec.Selector, appsv1.DefaultDeploymentUniqueLabelKey, hash),
	}
	setHash(&spec.Template.ObjectMeta, hash)
	replicaSet := &appsv1.ReplicaSet{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: d.Object.Namespace, Name: name, Labels: maps.Clone(spec.Template.Labels),
		OwnerReferences: []metav1.OwnerReference{workload.Of(d.Object).ControllerReference()},
	}}
	metav1.SetMetaDataLabel(&replicaSet.ObjectMeta, refit.HeldLabel, strconv.FormatInt(d.Object.Generation-1, 10))
	return replicaSet
}

// setHash sets the pod-template-hash label, unless hash is empty. An adopted ReplicaSet may have no hash.
func setHash(object *metav1.ObjectMeta, hash string) {
	if hash != "" {
		metav1.SetMetaDataLabel(object, appsv1.DefaultDeploymentUniqueLabelKey, hash)
	}
}
