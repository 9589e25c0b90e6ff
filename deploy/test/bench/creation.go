package bench

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/user"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	manySets = 1000
	// The first creations open connections and fill the API server's caches, and are not timed.
	warmCreations, timedCreations = 300, 300
	// turn is how many pods are created in one namespace before the next. Alternating spreads changes in the
	// machine's load evenly over the namespaces.
	turn = 50
	// No admission webhook is called for the floor's namespace. The other two each have a trivial one, which shows
	// what any admission webhook costs.
	floorNamespace, idleNamespace, fixedNamespace = metav1.NamespacePublic, "idle-webhook", "fixed-webhook"
)

type creationResult struct{ oneSet, manySets, floor time.Duration }

func measureCreation(ctx context.Context, c *cluster, report *Report) error {
	if err := c.Create(ctx, newSet(namespace)); err != nil {
		return err
	}
	c.say("Creating pods with one set")
	if err := c.awaitSets(ctx, 1); err != nil {
		return err
	}
	one, err := c.timeCreations(ctx, namespace, floorNamespace)
	if err != nil {
		return err
	}
	c.say("With injection %s", one.against(namespace))

	c.say("Creating pods with %d sets", manySets)
	if err := inParallel(ctx, manySets-1, func(ctx context.Context, i int) error {
		return c.Create(ctx, newSet(fmt.Sprint("tenant-", i)))
	}); err != nil {
		return fmt.Errorf("creating sets: %w", err)
	}
	if err := c.awaitSets(ctx, manySets); err != nil {
		return err
	}
	many, err := c.timeCreations(ctx, namespace, floorNamespace)
	if err != nil {
		return err
	}
	c.say("With injection %s", many.against(namespace))

	// The floor tells how much faster or slower the machine has become since the first measurement.
	drift := many[floorNamespace].Seconds() / one[floorNamespace].Seconds()
	report.creation = &creationResult{
		oneSet:   one[namespace],
		manySets: time.Duration(float64(many[namespace]) / drift),
		floor:    one[floorNamespace],
	}
	return c.measureOtherWebhooks(ctx)
}

// measureOtherWebhooks shows how near to the floor any webhook could come.
func (c *cluster) measureOtherWebhooks(ctx context.Context) error {
	c.say("Creating pods with no Refit")
	if err := c.removeRefit(ctx); err != nil {
		return err
	}
	server := httptest.NewTLSServer(http.HandlerFunc(answerReview))
	defer server.Close()
	// Once the second webhook injects its sidecar, the API server has loaded both.
	err := errors.Join(c.addWebhook(ctx, server, idleNamespace), c.addWebhook(ctx, server, fixedNamespace))
	if err != nil {
		return err
	}
	bare, err := c.timeCreations(ctx, floorNamespace, idleNamespace, fixedNamespace)
	if err == nil {
		c.say("With a webhook that does nothing %s", bare.against(idleNamespace))
		c.say("With one that adds the sidecar by a fixed patch %s", bare.against(fixedNamespace))
	}
	return err
}

// answerReview is the cheapest possible admission webhook.
func answerReview(w http.ResponseWriter, request *http.Request) {
	var review struct {
		Request struct {
			UID       types.UID
			Namespace string
		}
	}
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	response := &reviewv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if review.Request.Namespace == fixedNamespace {
		response.PatchType = new(reviewv1.PatchTypeJSONPatch)
		response.Patch = fmt.Appendf(nil, `[{"op": "add", "path": "/spec/containers/0", "value": {"name": %q, "image": %q}}]`,
			sidecar, sidecarContainer().Image)
	}
	// The API server reports an answer that it could not read.
	_ = json.NewEncoder(w).
		Encode(reviewv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
			Response: response,
		})
}

// addWebhook creates a namespace, and an admission webhook that sends its pods to server.
func (c *cluster) addWebhook(ctx context.Context, server *httptest.Server, name string) error {
	named := metav1.ObjectMeta{Name: name}
	return errors.Join(
		c.Create(ctx, &corev1.Namespace{ObjectMeta: named}),
		c.Create(ctx, &admissionv1.MutatingWebhookConfiguration{
			ObjectMeta: named, Webhooks: []admissionv1.MutatingWebhook{
				{
					Name:                    name + ".bench.refit.dev",
					SideEffects:             new(admissionv1.SideEffectClassNone),
					AdmissionReviewVersions: []string{"v1"},
					ClientConfig: admissionv1.WebhookClientConfig{
						URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
					},
					NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: name}},
					Rules: []admissionv1.RuleWithOperations{{
						Operations: []admissionv1.OperationType{admissionv1.Create},
						Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
					}},
				},
			},
		}),
	)
}

// awaitSets waits until Refit has reconciled every SidecarSet, so that none of that work is timed.
func (c *cluster) awaitSets(ctx context.Context, sets int) error {
	for _, check := range []func(context.Context, int) error{c.setsComplete, c.namespacesGuarded} {
		if err := user.Await(ctx, func(ctx context.Context) error { return check(ctx, sets) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) setsComplete(ctx context.Context, count int) error {
	var sets kruise.SidecarSetList
	if err := c.List(ctx, &sets); err != nil {
		return err
	}
	complete := slices.DeleteFunc(sets.Items, func(set kruise.SidecarSet) bool {
		return set.Status.Phase != refit.PhaseComplete
	})
	if len(complete) != count {
		return fmt.Errorf("%d of %d sets are complete", len(complete), count)
	}
	return nil
}

// namespacesGuarded checks that the admission webhooks that fail closed name every SidecarSet's namespace. The API
// server evaluates them for each pod, so they are part of the cost.
func (c *cluster) namespacesGuarded(ctx context.Context, count int) error {
	var configuration admissionv1.MutatingWebhookConfiguration
	if err := c.Get(ctx, client.ObjectKey{Name: "refit"}, &configuration); err != nil {
		return err
	}
	guarded := map[string]bool{}
	for _, entry := range configuration.Webhooks {
		for _, requirement := range entry.NamespaceSelector.MatchExpressions {
			if requirement.Key == corev1.LabelMetadataName && requirement.Operator == "In" {
				for _, name := range requirement.Values {
					guarded[name] = true
				}
			}
		}
	}
	if len(guarded) != count {
		return fmt.Errorf("the webhook entries name %d of %d namespaces", len(guarded), count)
	}
	return nil
}

// medians holds a time for each namespace.
type medians map[string]time.Duration

func (m medians) against(namespace string) string {
	return fmt.Sprintf("%.2f ms, which is %.2f x a floor of %.2f ms",
		milliseconds(m[namespace]), m[namespace].Seconds()/m[floorNamespace].Seconds(), milliseconds(m[floorNamespace]))
}

// timeCreations times dry-run creations of pods, alternating between the namespaces. Each pod must come back with its
// sidecar.
func (c *cluster) timeCreations(ctx context.Context, namespaces ...string) (medians, error) {
	times := map[string][]time.Duration{}
	for _, name := range namespaces {
		if err := user.Await(ctx, func(ctx context.Context) error { return c.dryRun(ctx, podFor(name), 2) }); err != nil {
			return nil, err
		}
	}
	for i := range (warmCreations + timedCreations) * len(namespaces) {
		pod := podFor(namespaces[i/turn%len(namespaces)])
		began := c.Clock.Now()
		if err := c.dryRun(ctx, pod, 2); err != nil {
			return nil, err
		}
		times[pod.Namespace] = append(times[pod.Namespace], c.Clock.Since(began))
	}
	result := medians{}
	for name, all := range times {
		result[name] = median(all[warmCreations:])
	}
	return result, nil
}

// podFor returns a pod for a namespace. It includes the sidecar where no webhook would inject it, so that all pods
// end up the same.
func podFor(namespace string) *corev1.Pod {
	pod := newPod("probe")
	if pod.Namespace = namespace; namespace == floorNamespace || namespace == idleNamespace {
		pod.Spec.Containers = append(pod.Spec.Containers, sidecarContainer())
	}
	return pod
}
