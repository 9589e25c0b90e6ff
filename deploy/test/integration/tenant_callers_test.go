package integration

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	reviewv1 "k8s.io/api/admission/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/embedded"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/pki"
)

// Each of these scenarios makes its request twice: as a stranger could, and then with what only a reader of
// the namespace knows. The second shows that the first lacked nothing else.

// podsEntry returns the URL of the admission webhook for new pods, and the authority that the API server trusts
// there.
func (a *app) podsEntry() (*url.URL, []byte) {
	a.t.Helper()
	var configuration admissionv1.MutatingWebhookConfiguration
	a.must(a.Get(a.t.Context(), client.ObjectKey{Name: "refit"}, &configuration))
	for _, entry := range configuration.Webhooks {
		if entry.Name == "pods.refit.dev" {
			address, err := url.Parse(*entry.ClientConfig.URL)
			a.must(err)
			return address, entry.ClientConfig.CABundle
		}
	}
	a.t.Fatal("there is no entry for pods")
	return nil, nil
}

// review sends the stack's injector a review that no API server made, and describes the answer.
func (a *app) review(
	path string,
	operation reviewv1.Operation,
	kind string,
	old, next runtime.Object,
	certificates ...tls.Certificate,
) (string, error) {
	a.t.Helper()
	address, authority := a.podsEntry()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	transport := &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{RootCAs: roots, Certificates: certificates},
	}
	body, err := json.Marshal(reviewv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &reviewv1.AdmissionRequest{
			UID: "made-up", Namespace: a.name, Operation: operation, Kind: metav1.GroupVersionKind{Kind: kind},
			OldObject: runtime.RawExtension{Object: old}, Object: runtime.RawExtension{Object: next},
		},
	})
	a.must(err)
	request, err := http.NewRequestWithContext(a.t.Context(), http.MethodPost, "https://"+address.Host+path,
		bytes.NewReader(body))
	a.must(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return "", errors.Join(err, fmt.Errorf("%s: %s", response.Status, body))
	}
	var review reviewv1.AdmissionReview
	a.must(json.Unmarshal(body, &review))
	if !review.Response.Allowed {
		return "", errors.New(review.Response.Result.Message)
	}
	return string(review.Response.Patch) + strings.Join(review.Response.Warnings, "\n"), nil
}

// disowned returns a pod as someone who knows only names would describe it.
func disowned(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.UID, pod.OwnerReferences[0].UID = "", "guessed"
	return pod
}

// siblingOf returns a pod as the controller of a running one would send it.
func (a *app) siblingOf(name string) *corev1.Pod {
	running, pod := a.getPod(name), a.pod("sibling")
	pod.Labels, pod.OwnerReferences = running.Labels, running.OwnerReferences
	return pod
}

func strangersGetNoSidecar(a *app) {
	a.create(a.gate(step("1", forever)))
	a.startFleet(1, a.gatedSet)
	a.editSet(reconfigured("2"))
	a.awaitSlots(1)
	sibling := a.siblingOf(a.history().Now[0].Name)
	for _, pod := range []*corev1.Pod{a.pod("bare"), disowned(sibling)} {
		_, guarded := a.review("/pods", reviewv1.Create, "Pod", nil, pod)
		_, guessed := a.review("/pods/key/guessed", reviewv1.Create, "Pod", nil, pod)
		a.must(refused(guarded, "503", "has not been injected"), refused(guessed, "403"))
	}
	slots := a.awaitSet(waiting("")).Status.Slots
	a.must(equal("the open slots", slots.Open, 1), equal("the claims", len(slots.Claims), 0))

	keyed, _ := a.podsEntry()
	patch, err := a.review(keyed.Path, reviewv1.Create, "Pod", nil, a.pod("bare"))
	a.must(err, says(patch, image(proxy, "1")))
	eventually(a.t, func(context.Context) error {
		patch, err := a.review("/pods", reviewv1.Create, "Pod", nil, sibling)
		return errors.Join(err, says(patch, image(proxy, "2"), "made-up"))
	})
}

func strangersSeeNoStableTemplate(w target) {
	w.hold("1")
	var set appsv1.DaemonSet
	w.must(w.Get(w.t.Context(), w.key(web), &set))
	pod := w.siblingOf(w.history().Now[0].Name)
	pod.Spec.Containers[0].Image, pod.Spec.NodeName = image(shop, "2"), w.getPod(w.history().Now[0].Name).Spec.NodeName
	pod.Labels = map[string]string{"pod-template-generation": set.Annotations[appsv1.DeprecatedTemplateGeneration]}

	patch, err := w.review("/setpods", reviewv1.Create, "Pod", nil, disowned(pod))
	w.must(err, equal("what a stranger is told", patch, ""))
	patch, err = w.review("/setpods", reviewv1.Create, "Pod", nil, pod)
	w.must(err, says(patch, image(shop, "1")))
}

func strangersLeaveARolloutReady(a *app) {
	a.startWorkload(1)
	old := a.getDeployment()
	next, guessed := old.DeepCopy(), old.DeepCopy()
	next.Spec.Template.Spec.Containers[0].Image, guessed.UID = image(shop, "2"), "guessed"
	expectsAChange := func() bool {
		var rollout refit.InPlaceRollout
		a.must(a.Get(a.t.Context(), a.key(web), &rollout))
		return rollout.Status.Incoming != nil
	}

	_, err := a.review("/workloads", reviewv1.Update, "Deployment", guessed, next)
	a.must(refused(err, "there is no", "guessed"), equal("the rollout expecting a change", expectsAChange(), false))
	_, err = a.review("/workloads", reviewv1.Update, "Deployment", old, next)
	a.must(err, equal("the rollout expecting a change", expectsAChange(), true))
}

func strangersNoteNoDeletion(a *app) {
	a.startMarked(1, preDelete(false))
	pod := a.getPod(a.awaitStandings("Normal")[0])

	_, err := a.review("/deletions", reviewv1.Delete, "Pod", disowned(pod), nil)
	a.must(err, equal("the note", a.getPod(pod.Name).Annotations[refit.DeletionAskedAnnotation], ""))
	_, err = a.review("/deletions", reviewv1.Delete, "Pod", pod, nil)
	a.must(refused(err, "preDelete hook"))
}

func clientCertificate(t *testing.T) (authority, client pki.Pair) {
	t.Helper()
	authority, err := pki.NewAuthority("api-servers", time.Now(), time.Hour)
	must(t, err)
	client, err = pki.NewPeer(authority, []string{"api-server"}, time.Now(), time.Hour)
	must(t, err)
	return authority, client
}

// presenting returns the flag that has an API server show a certificate to any webhook that asks for one.
func presenting(t *testing.T, pair pki.Pair) string {
	t.Helper()
	dir := t.TempDir()
	plugin := func(name string) string {
		return fmt.Sprintf(
			"{name: %s, configuration: {apiVersion: apiserver.config.k8s.io/v1, kind: WebhookAdmissionConfiguration, "+
				"kubeConfigFile: %q}}",
			name,
			filepath.Join(dir, "kubeconfig"),
		)
	}
	for name, text := range map[string]string{
		"tls.crt": string(pair.Cert), "tls.key": string(pair.Key),
		"kubeconfig": fmt.Sprintf("apiVersion: v1\nkind: Config\n"+
			"users: [{name: '*', user: {client-certificate: %q, client-key: %q}}]",
			filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")),
		"admission.yaml": fmt.Sprintf("apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration\n"+
			"plugins: [%s, %s]",
			plugin("MutatingAdmissionWebhook"), plugin("ValidatingAdmissionWebhook")),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return "--admission-control-config-file=" + filepath.Join(dir, "admission.yaml")
}

func onlyCertifiedClients(a *app, authority pki.Pair) {
	a.checkLogs(a.t)
	a.must(
		a.stack.Upgrade(a.t.Context(), embedded.Chart{Values: fmt.Sprintf("admission: {clientCA: %q}", authority.Cert)}),
	)
	a.refuses(a.gate(step("50%", 0), step("10%", 0)), "earlier step")
	a.installSet()

	keyed, _ := a.podsEntry()
	for _, path := range []string{keyed.Path, "/pods", "/validate"} {
		_, err := a.review(path, reviewv1.Create, "Pod", nil, a.pod("bare"))
		a.must(refused(err, "403", "certificate"))
	}
	_, other := clientCertificate(a.t)
	certificate, err := other.TLS()
	a.must(err)
	_, err = a.review(keyed.Path, reviewv1.Create, "Pod", nil, a.pod("bare"), certificate)
	a.must(refused(err))
}
