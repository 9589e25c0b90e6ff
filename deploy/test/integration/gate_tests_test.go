package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/embedded"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestTestsAsChecks(t *testing.T) {
	t.Parallel()
	startCanaryRig(t, embedded.Options{}).run(t, map[string]func(*app){
		"a Canary gets no traffic before its test has run":    func(a *app) { canaryAwaitsTest(a.forCanary()) },
		"a Job runs in each step, and is deleted":             smokeJobPasses,
		"a Job that fails rejects the candidate, and stays":   smokeJobFails,
		"a Job that cannot start is inconclusive":             smokeJobCannotStart,
		"a Job is told of the pods, and stopped with its run": loadJobStopped,
		"only a CronJob that agrees to it is run":             cronJobMustAgree,
		"a shared Gate's webhook is hidden from its runs":     as("Deployment", sharedWebhookIsHidden),
		"a webhook is called throughout, until it refuses":    webhookThroughout,
	})
}

const smokeCheck = "{name: smoke, test: {cronJobRef: {name: smoke}}}"

func (a *app) applySmokeTest(tag string, annotations string) {
	a.t.Helper()
	a.mustApply(fmt.Sprintf(`
apiVersion: batch/v1
kind: CronJob
metadata: {name: smoke, annotations: {%s}}
spec:
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: OnFailure, containers: [{name: smoke, image: %q}]}`, annotations, image("smoke", tag)))
}

const agreed = refit.TestAnnotation + `: "true"`

func (a *app) awaitJobs(want int) []batchv1.Job {
	a.t.Helper()
	var jobs batchv1.JobList
	eventually(a.t, func(ctx context.Context) error {
		a.must(a.List(ctx, &jobs, client.InNamespace(a.name)))
		return equal("the number of Jobs", len(jobs.Items), want)
	})
	return jobs.Items
}

func (a *app) testPods() int {
	return len(a.history().CreatedAs("smoke", "1-done"))
}

func smokeJobPasses(a *app) {
	a.applySmokeTest("1-done", agreed)
	a.startChecked("{pods: 1}, {pods: 2}", smokeCheck)
	a.setAppImage("2")
	a.awaitRollout(complete(4))
	a.awaitJobs(0)
	a.must(equal("the test's pods", a.testPods(), 2))
}

func smokeJobFails(a *app) {
	a.applySmokeTest("1-crash", agreed)
	a.startChecked("{pods: 1}", smokeCheck)
	a.setAppImage("2")
	a.awaitSaying(failedCheck(), "check smoke", a.name+"/"+a.awaitJobs(1)[0].Name, "exited with code 1")
	a.must(a.history().Reached(shop, "2", 1), equal("the failed Job's pods", a.awaitJobs(1)[0].Status.Failed, 1))
}

func smokeJobCannotStart(a *app) {
	a.applySmokeTest("1-missing", agreed)
	a.startChecked("{pods: 1}", smokeCheck, "deadline: 1s")
	a.setAppImage("2")
	a.awaitSaying(stalled(refit.ReasonInconclusive), "its Job could not run", "container smoke is waiting")
	a.applySmokeTest("1-done", agreed)
	a.awaitRollout(complete(4))
	a.awaitJobs(0)
}

// addressesOn returns the IP addresses of the app's pods that run a tag.
func addressesOn(h observe.History, tag string) (addresses []string) {
	for _, pod := range h.Now {
		if pod.Containers[shop].Tag == tag {
			addresses = append(addresses, pod.IP)
		}
	}
	return addresses
}

func loadJobStopped(a *app) {
	a.applySmokeTest("1", agreed)
	a.startChecked("{pods: 1}", smokeCheck)
	a.setAppImage("2")
	told := map[string]string{}
	for _, variable := range a.awaitJobs(1)[0].Spec.Template.Spec.Containers[0].Env {
		told[variable.Name] = variable.Value
	}
	h := a.history()
	a.must(
		equal("the candidates", told["REFIT_CANDIDATE_IPS"], strings.Join(addressesOn(h, "2"), " ")),
		says(told["REFIT_STABLE_IPS"], addressesOn(h, "1")...),
	)
	a.plugin(0, "", "abort", web)
	a.awaitJobs(0)
	eventually(a.t, func(ctx context.Context) error {
		var pods corev1.PodList
		a.must(a.List(ctx, &pods, client.InNamespace(a.name), client.HasLabels{batchv1.JobNameLabel}))
		return equal("the test's pods", len(pods.Items), 0)
	})
}

func cronJobMustAgree(a *app) {
	a.applySmokeTest("1-done", "")
	a.startChecked("{pods: 1}", smokeCheck)
	a.setAppImage("2")
	a.awaitSaying(stalled("CronJobInvalid"), refit.TestAnnotation)

	other := a.newApp(a.t)
	other.applySmokeTest("1-done", agreed)
	a.applyGate("{pods: 1}", "{name: smoke, test: {cronJobRef: {name: smoke, namespace: "+other.name+"}}}")
	a.awaitSaying(stalled("CronJobNotShared"))
	a.must(a.history().Reached(shop, "2", 0), equal("the test's pods", a.testPods()+other.testPods(), 0))
}

func webhookThroughout(a *app) {
	var mu sync.Mutex
	var calls []string
	// The second call meets a proxy with no backend, which is no verdict.
	statuses := []int{http.StatusOK, http.StatusServiceUnavailable, http.StatusOK, http.StatusInternalServerError}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var payload struct {
			Name, Namespace, Phase string
			Metadata               map[string]string
		}
		err := json.NewDecoder(r.Body).Decode(&payload)
		mu.Lock()
		defer mu.Unlock()
		w.WriteHeader(statuses[min(len(calls), len(statuses)-1)])
		calls = append(calls, fmt.Sprintln(err, payload.Name, payload.Namespace, payload.Phase, payload.Metadata["cmd"]))
	}))
	defer server.Close()
	a.startChecked("{pods: 1, hold: 1h}", fmt.Sprintf(
		`{name: load, test: {when: Throughout, webhook: {url: %q, metadata: {cmd: "hey $(REFIT_CANDIDATE_IP)"}}}}`,
		server.URL,
	))
	a.setAppImage("2")
	a.awaitSaying(failedCheck(), "check load", "it answered 500")

	candidate := a.getPod(a.history().Given(shop, "2")[0].Pod)
	mu.Lock()
	defer mu.Unlock()
	a.must(
		equal("the number of calls", len(calls), len(statuses)),
		equal("the last call", calls[3], fmt.Sprintln(nil, web, a.name, "Progressing", "hey "+candidate.Status.PodIP)),
	)
}

func sharedWebhookIsHidden(w target) {
	const secret = "s3cret"
	var broken atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		var payload struct{ Metadata map[string]string }
		err := json.NewDecoder(r.Body).Decode(&payload)
		if err != nil || r.URL.Path != "/"+secret || payload.Metadata["key"] != secret || broken.Load() {
			http.Error(reply, "Cannot POST "+r.URL.Path, http.StatusInternalServerError)
		}
	}))
	defer server.Close()
	gate := w.gate(awaitsApproval("1"))
	webhook := &refit.TestWebhook{URL: server.URL + "/" + secret, Metadata: map[string]string{"key": secret}}
	gate.Spec.Checks = []refit.Check{{Name: "smoke", Test: &refit.Test{Webhook: webhook}}}
	w.create(gate)
	w.submit(w.yaml("1"))
	w.awaitTags(map[string]int{"1": three})
	w.manage(w.gatedRollout)
	w.awaitRollout(complete(three))

	w.submit(w.yaml("2"))
	expect := func(want user.Want, outcome refit.Outcome) {
		var run refit.GateRun
		name := w.awaitRollout(want).Status.Run.Name
		w.must(w.Get(w.t.Context(), client.ObjectKey{Namespace: w.name, Name: name}, &run))
		stored, err := json.Marshal(run)
		w.must(err,
			equal("the test's outcome", run.Status.Checks[0].Outcome, outcome),
			equal("whether the GateRun shows the secret", strings.Contains(string(stored), secret), false),
		)
	}
	expect(waiting("AwaitingApproval"), refit.OutcomePass)
	broken.Store(true)
	w.submit(w.yaml("3"))
	expect(rolledBack(three), refit.OutcomeFail)
}

func canaryAwaitsTest(c released) {
	c.applySmokeTest("1", agreed)
	c.applyGate("{pods: 1}", smokeCheck)
	c.start(c.deployment(1), func(canary *flagger.Canary) {
		canary.Annotations = labels.Merge(canary.Annotations, labels.Set{refit.GateAnnotation: web})
	})
	c.setAppImage("2")
	c.awaitJobs(1)
	c.awaitSaying("AwaitingGate", "no traffic", "smoke")
	c.must(equal("the steps taken", len(c.await(flagger.Progressing, 1).Run.Steps), 0))

	c.applySmokeTest("1-done", agreed)
	c.plugin(0, "", "retry", "canary/"+web)
	c.await(flagger.Succeeded, 2)
}
