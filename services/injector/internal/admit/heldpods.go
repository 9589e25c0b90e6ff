package admit

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/services/injector/internal/holdpolicy"
	"refit.dev/services/injector/internal/mutation"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/hold"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/workload"
)

// +kubebuilder:rbac:groups=apps,resources=statefulsets;daemonsets,verbs=get;list;watch
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=get;list
// +kubebuilder:rbac:groups="",resources=nodes,verbs=get
// +kubebuilder:rbac:groups="",resources=pods,verbs=create;list

// heldPods enforces the hold on a StatefulSet or DaemonSet, by admitting its controller's pod creations and deletions.
// During a hold, the controller may not delete a pod in order to update it, and the pods that it creates get the stable
// revision.
type heldPods struct {
	reader
	writer client.Writer
}

func (h heldPods) Handle(ctx context.Context, request admission.Request) admission.Response {
	raw, answer := request.Object.Raw, h.create
	if request.Operation == admissionv1.Delete {
		raw, answer = request.OldObject.Raw, h.delete
	}
	// admission.Decoder would parse the pod twice, and this is in the path of every StatefulSet and DaemonSet pod.
	var pod corev1.Pod
	if err := json.Unmarshal(raw, &pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	pod.Namespace = request.Namespace
	held, err := h.heldOwner(ctx, &pod)
	response := admission.Allowed("")
	if held != nil && err == nil {
		response, err = answer(ctx, *held, &pod)
	}
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return response
}

// heldOwner returns the pod's StatefulSet or DaemonSet, or nil unless that is held. The owner's UID in the pod
// authenticates the request: see authenticate.go.
func (h heldPods) heldOwner(ctx context.Context, pod *corev1.Pod) (*holdpolicy.HeldWorkload, error) {
	owner, found := workload.OwnerOf(pod)
	if !found || owner.Kind == workload.Deployment {
		return nil, nil
	}
	// Read from the API server, since the cache may not yet show a hold that was placed milliseconds ago.
	object := workload.New(owner.Kind)
	if err := h.live.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: owner.Name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	record, isHeld := hold.Of(object)
	// A workload that is being deleted has to lose its pods, unless it is deleted with --cascade=orphan.
	takesPodsAlong := object.GetDeletionTimestamp() != nil &&
		!slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents)
	if !isHeld || !metav1.IsControlledBy(pod, object) || takesPodsAlong {
		return nil, nil
	}
	held := &holdpolicy.HeldWorkload{Workload: workload.Of(object), Record: record}
	history, err := held.Workload.History(ctx, h.live)
	if err != nil {
		return nil, err
	}
	held.History = history
	held.Stable = history.Template(record.Stable.Hash)
	if held.Stable == nil {
		held.Stable, err = workload.ReadRevision(ctx, h.live, pod.Namespace, record.Stable.Name)
	}
	return held, err
}

func (h heldPods) delete(
	ctx context.Context,
	held holdpolicy.HeldWorkload,
	pod *corev1.Pod,
) (admission.Response, error) {
	// Never block the deletion of a namespace. Its controller may be the same user as the workload's.
	var namespace corev1.Namespace
	err := h.get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace)
	if err != nil || namespace.DeletionTimestamp != nil {
		return admission.Allowed(""), client.IgnoreNotFound(err)
	}
	node, err := h.nodeOf(ctx, held, pod)
	if err != nil || !held.ProtectsFromDeletion(pod, node) {
		return admission.Allowed(""), err
	}
	return admission.Denied(fmt.Sprintf("Refit holds %s, and replaces its pods itself", held)), nil
}

func (h heldPods) create(
	ctx context.Context,
	held holdpolicy.HeldWorkload,
	pod *corev1.Pod,
) (admission.Response, error) {
	if surges, err := h.surges(ctx, held, pod); surges || err != nil {
		return admission.Denied(fmt.Sprintf("Refit holds %s, and chooses the nodes that get a second pod", held)), err
	}
	if held.Admits(pod) {
		return admission.Allowed(""), nil
	}
	if held.Stable == nil {
		return admission.Denied(
			fmt.Sprintf("%s is held, and the template of its stable revision is gone. Change its template, "+
				"or annotate it with %s=true once it has no InPlaceRollout", held, refit.AllowReplaceAnnotation),
		), nil
	}
	node, err := h.nodeOf(ctx, held, pod)
	if err != nil || (node != nil && !workload.StartsOn(held.Stable, node)) {
		return admission.Denied(fmt.Sprintf("Refit holds %s, whose stable revision does not run on this node", held)), err
	}
	return h.replaceWithStable(ctx, held, pod)
}

// replaceWithStable rewrites a new pod so that it has the stable revision.
//
// Earlier webhooks have already changed the pod according to the wrong template. A mesh may have injected it because of
// an annotation that was rejected, for instance. So a pod of the stable revision is sent through all of admission as a
// dry run, and the result replaces the request's pod.
func (h heldPods) replaceWithStable(
	ctx context.Context,
	held holdpolicy.HeldWorkload,
	pod *corev1.Pod,
) (admission.Response, error) {
	stable := held.StablePod(pod)
	if err := h.writer.Create(ctx, stable, client.DryRunAll); err != nil {
		return admission.Denied(
			fmt.Sprintf("%s is held, and a pod of its stable revision cannot be created: %v", held, err),
		), nil
	}
	patch := mutation.Patch{
		jsonpatch.NewOperation("add", mutation.Labels, stable.Labels),
		jsonpatch.NewOperation("add", "/spec", stable.Spec),
	}
	if len(stable.Annotations)+len(pod.Annotations) > 0 {
		patch = append(patch, jsonpatch.NewOperation("add", mutation.Annotations, stable.Annotations))
	}
	if len(stable.Finalizers)+len(pod.Finalizers) > 0 {
		patch = append(patch, jsonpatch.NewOperation("add", "/metadata/finalizers", stable.Finalizers))
	}
	return patched(patch), nil
}

// nodeOf returns the node of a DaemonSet's pod. It returns nil if there is no such node, and for a StatefulSet.
func (h heldPods) nodeOf(ctx context.Context, held holdpolicy.HeldWorkload, pod *corev1.Pod) (*corev1.Node, error) {
	name := workload.NodeOf(pod)
	if held.Kind != workload.DaemonSet || name == "" {
		return nil, nil
	}
	var node corev1.Node
	if err := h.live.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &node, nil
}

// surges reports whether the DaemonSet controller is creating a surge pod: a second pod on a node that has one.
func (h heldPods) surges(ctx context.Context, held holdpolicy.HeldWorkload, pod *corev1.Pod) (bool, error) {
	if !held.Strategy.Surges() {
		return false, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(held.Selector)
	if err != nil {
		return false, err
	}
	node := workload.NodeOf(pod)
	// A pod that is not scheduled yet has no node in its spec.
	for _, scheduledOn := range []string{"", node} {
		var pods corev1.PodList
		err := h.live.List(ctx, &pods, client.InNamespace(pod.Namespace),
			client.MatchingLabelsSelector{Selector: selector}, client.MatchingFields{"spec.nodeName": scheduledOn})
		if err != nil {
			return false, fmt.Errorf("listing the pods of %s: %w", held, err)
		}
		if slices.ContainsFunc(pods.Items, func(other corev1.Pod) bool {
			return metav1.IsControlledBy(&other, held) && podhealth.Active(&other) && workload.NodeOf(&other) == node
		}) {
			return true, nil
		}
	}
	return false, nil
}
