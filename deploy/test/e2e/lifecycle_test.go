package e2e

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/images/natsaccess"
	"refit.dev/deploy/test/e2e/install"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// generated is what the running release wrote into objects that the chart leaves empty.
type generated struct {
	Mutating   []admissionv1.MutatingWebhook
	Validating []admissionv1.ValidatingWebhook
	// Secrets holds digests by name and key, so that a failure prints no credential.
	Secrets map[string]string
	// Generations reveal a write that removed these values, even if they were soon restored.
	Generations [2]int64
}

func (i installation) generated(t *testing.T) generated {
	t.Helper()
	admission := i.Client.AdmissionregistrationV1()
	mutating, err := admission.MutatingWebhookConfigurations().Get(t.Context(), "refit", metav1.GetOptions{})
	must(t, err)
	validating, err := admission.ValidatingWebhookConfigurations().Get(t.Context(), "refit", metav1.GetOptions{})
	must(t, err)
	secrets, err := i.Client.CoreV1().
		Secrets(i.Namespace).
		List(t.Context(), metav1.ListOptions{LabelSelector: install.Selector})
	must(t, err)

	state := generated{
		Mutating: mutating.Webhooks, Validating: validating.Webhooks, Secrets: map[string]string{},
		Generations: [2]int64{mutating.Generation, validating.Generation},
	}
	for _, secret := range secrets.Items {
		for key, value := range secret.Data {
			state.Secrets[secret.Name+"/"+key] = fmt.Sprintf("%x", sha256.Sum256(value))
		}
	}
	if len(state.Mutating) == 0 || len(state.Validating) == 0 || len(state.Secrets) == 0 {
		t.Fatalf("the release has not filled in its webhooks and Secrets: %+v", state)
	}
	return state
}

// storyNamespace holds the pods that the story leaves under Refit's management.
const storyNamespace = "shop"

// containers maps the ID of each container in namespaces to its pod. Preflight pods come and go.
func (i installation) containers(t *testing.T, namespaces ...string) map[string]string {
	t.Helper()
	ids := map[string]string{}
	for _, namespace := range namespaces {
		pods, err := i.Client.CoreV1().
			Pods(namespace).
			List(t.Context(), metav1.ListOptions{LabelSelector: "!" + refit.PreflightLabel})
		must(t, err)
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil {
				continue
			}
			for _, status := range containerStatuses(pod) {
				ids[status.ContainerID] = pod.Name
			}
		}
	}
	return ids
}

func (i installation) testUpgradeWithNoChanges(t *testing.T) {
	state, containers := i.generated(t), i.containers(t, i.Namespace, storyNamespace)
	must(t, i.Upgrade(t.Context()))
	if diff := cmp.Diff(state, i.generated(t)); diff != "" {
		t.Errorf("webhooks and Secrets (-before +after):\n%s", diff)
	}
	if diff := cmp.Diff(containers, i.containers(t, i.Namespace, storyNamespace)); diff != "" {
		t.Errorf("containers (-before +after):\n%s", diff)
	}
}

// testUpgradeWithEveryValue replaces all of Refit's pods, so it also runs the bootstrap a second time.
func (i installation) testUpgradeWithEveryValue(t *testing.T) {
	const mirror, tag = catalog.Registry + "/mirror/", ":next"
	for _, image := range i.rig.archives(t, catalog.Chart) {
		name, _, _ := strings.Cut(path.Base(image.Reference), ":")
		must(t, i.rig.Publish(t.Context(), mirror+name+tag, image.Image))
	}
	before, managed := i.generated(t), i.containers(t, storyNamespace)
	i.underRollouts(t, func() {
		must(t, i.Upgrade(t.Context(), "--values=testdata/values.yaml"))
		i.awaitImages(t, mirror, tag)
		i.awaitService(t)
	})
	i.testServicesAreOnTheBus(t)
	i.testEventsAreReplicated(t)
	i.testRanCleanly(t)
	after := i.generated(t).Secrets
	delete(after, natsaccess.RoutesSecret+"/"+natsaccess.PasswordKey)
	if diff := cmp.Diff(before.Secrets, after); diff != "" {
		t.Errorf("Secrets (-before +after):\n%s", diff)
	}
	if diff := cmp.Diff(managed, i.containers(t, storyNamespace)); diff != "" {
		t.Errorf("managed containers (-before +after):\n%s", diff)
	}
}

func (i installation) awaitImages(t *testing.T, mirror, tag string) {
	t.Helper()
	eventually(t, "only pods with the mirror's images are left", func(ctx context.Context) error {
		pods, err := i.pods(ctx)
		for _, pod := range pods {
			if image := pod.Spec.Containers[0].Image; !strings.HasPrefix(image, mirror) || !strings.HasSuffix(image, tag) {
				return fmt.Errorf("%s runs %s", pod.Name, image)
			}
		}
		return err
	})
}

func (i installation) testUninstall(t *testing.T) {
	crds := i.crds(t)
	rejected := i.rejectNewPods(t)
	i.releasing(t, func() string {
		output, err := i.Uninstall(t.Context())
		must(t, err)
		return output
	})
	for _, workload := range rejected {
		workload.checkStillHeld()
	}
	log, err := exec.CommandContext(t.Context(), i.Cluster.Kubectl,
		"logs", "job/refit-release", "--namespace", i.Namespace, "--kubeconfig", i.Cluster.Kubeconfig).CombinedOutput()
	if err != nil || !strings.Contains(string(log), "stays held") {
		t.Errorf("the hook's log is not there to read: %v: %s", err, log)
	}

	// Admission webhooks that were left behind would refuse requests, since no injector is there to answer them.
	admission := i.Client.AdmissionregistrationV1()
	_, err = admission.MutatingWebhookConfigurations().Get(t.Context(), "refit", metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		t.Errorf("getting the mutating webhooks: got %v, want not found", err)
	}
	_, err = admission.ValidatingWebhookConfigurations().Get(t.Context(), "refit", metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		t.Errorf("getting the validating webhooks: got %v, want not found", err)
	}
	if kept := i.crds(t); crds == "" || kept != crds {
		t.Errorf("the CRDs were %q and are now %q", crds, kept)
	}
}

func (i installation) crds(t *testing.T) string {
	t.Helper()
	names, err := exec.CommandContext(t.Context(), i.Cluster.Kubectl,
		"get", "crds", "--output=name", "--selector", install.Selector, "--kubeconfig", i.Cluster.Kubeconfig).Output()
	must(t, err)
	return string(names)
}

// testReinstall installs Refit again, over CRDs that still name the previous release's namespace. This installation
// uses an existing NATS, watches only some namespaces, and must leave OpenKruise's and Flagger's CRDs alone.
func (i installation) testReinstall(t *testing.T) {
	i.createNamespace(t)
	must(t, i.Install(t.Context(), append(i.existingNATS(t),
		"--take-ownership", "--set=apis.openKruise=false,apis.flagger=false,watchNamespaces={"+unjudged+"}")...))
	i.testHelmTest(t)
	i.testRanCleanly(t)
}
