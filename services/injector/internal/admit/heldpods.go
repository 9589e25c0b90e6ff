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
	raw, answer := request.Object.Raw, h.admitCreation
	if request.Operation == admissionv1.Delete {
		raw, answer = request.OldObject.Raw, h.admitDeletion
	}
	// admission.Decoder would parse the pod twice, and this is in the path of every StatefulSet and DaemonSet pod.
	var pod corev1.Pod
	if err := json.Unmarshal(raw, &pod); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	pod.Namespace = request.Namespace
	response, err := answer(ctx, &pod)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return response
}

// ownerOf returns the pod's StatefulSet or DaemonSet, or nil if there is none that is to keep its pods. The owner's UID
// in the pod authenticates the request: see authenticate.go.
func (h heldPods) ownerOf(ctx context.Context, pod *corev1.Pod) (client.Object, error) {
	owner, found := workload.OwnerOf(pod)
	if !found || owner.Kind == workload.Deployment {
		return nil, nil
	}
	// Read from the API server, since the cache may not yet show a hold that was placed milliseconds ago.
	object := workload.New(owner.Kind)
	if err := h.live.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: owner.Name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	// A workload that is being deleted has to lose its pods, unless it is deleted with --cascade=orphan.
	takesPodsAlong := object.GetDeletionTimestamp() != nil &&
		!slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents)
	if !metav1.IsControlledBy(pod, object) || takesPodsAlong {
		return nil, nil
	}
	return object, nil
}

// readHeld adds to a held workload its revisions, and the template of the stable one.
func (h heldPods) readHeld(ctx context.Context, owner client.Object) (holdpolicy.HeldWorkload, error) {
	record, _ := hold.Of(owner)
	held := holdpolicy.HeldWorkload{Workload: workload.Of(owner), Record: record}
	history, err := held.Workload.History(ctx, h.live)
	if err != nil {
		return held, err
	}
	held.History = history
	held.Stable = history.Template(record.Stable.Hash)
	if held.Stable == nil {
		held.Stable, err = workload.ReadRevision(ctx, h.live, owner.GetNamespace(), record.Stable.Name)
	}
	return held, err
}

func (h heldPods) admitDeletion(ctx context.Context, pod *corev1.Pod) (admission.Response, error) {
	refusal, err := h.deletionRefusal(ctx, pod)
	if refusal == "" || err != nil {
		return admission.Allowed(""), err
	}
	// Never block the deletion of a namespace. Its controller may be the same user as the workload's.
	var namespace corev1.Namespace
	err = h.get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace)
	if err != nil || namespace.DeletionTimestamp != nil {
		return admission.Allowed(""), client.IgnoreNotFound(err)
	}
	return admission.Denied(refusal), nil
}

// deletionRefusal says why the controller may not delete the pod, or returns "".
func (h heldPods) deletionRefusal(ctx context.Context, pod *corev1.Pod) (string, error) {
	if holdpolicy.IsOrphaned(pod) {
		return "the pod no longer belongs to a workload", nil
	}
	object, err := h.ownerOf(ctx, pod)
	if object == nil {
		return "", err
	}
	owner := workload.Of(object)
	// This is the usual case in a cluster, and needs no more requests.
	if !hold.Held(object) && owner.Status.Current {
		return "", nil
	}
	node, err := h.nodeOf(ctx, owner, pod)
	if err != nil {
		return "", err
	}

	if hold.Held(object) {
		held, err := h.readHeld(ctx, object)
		if err != nil || !held.ProtectsFromDeletion(pod, node) {
			return "", err
		}
		return fmt.Sprintf("Refit holds %s, and replaces its pods itself", owner), nil
	}
	history, err := owner.History(ctx, h.live)
	if err != nil || !holdpolicy.IsStaleDeletion(owner, history, pod, node) {
		return "", err
	}
	return fmt.Sprintf("the pod is as the latest spec of %s wants it", owner), nil
}

func (h heldPods) admitCreation(ctx context.Context, pod *corev1.Pod) (admission.Response, error) {
	owner, err := h.ownerOf(ctx, pod)
	if owner == nil || !hold.Held(owner) {
		return admission.Allowed(""), err
	}
	held, err := h.readHeld(ctx, owner)
	if err != nil {
		return admission.Response{}, err
	}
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
	node, err := h.nodeOf(ctx, held.Workload, pod)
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
func (h heldPods) nodeOf(ctx context.Context, owner workload.Workload, pod *corev1.Pod) (*corev1.Node, error) {
	name := workload.NodeOf(pod)
	if owner.Kind != workload.DaemonSet || name == "" {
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
