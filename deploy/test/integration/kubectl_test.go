package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/toolchain"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestKubectlRefit(t *testing.T) {
	t.Parallel()
	r := startCanaryRig(t, embedded.Options{})
	scenarios := undoScenarios()
	maps.Copy(scenarios, map[string]func(*app){
		"an InPlaceRollout is followed and steered": steeredByPlugin,
		"a Canary is followed and steered":          func(a *app) { canaryByPlugin(a.forCanary()) },
		"plan tells what a SidecarSet would do":     plannedSet,
		"plan tells what a workload would do":       plannedWorkload,
		"a team sees what it has rights to":         teamsView,
		"mistakes get one clear line":               pluginMistakes,
		"kubectl completes a rollout's name":        completedByPlugin,
	})
	maps.Copy(scenarios, forEachKind(map[string]func(target){"a stuck replacement is explained": stuckReplacement}))
	r.run(t, scenarios)
	t.Run("a freeze stops every kind but no rollback", func(t *testing.T) {
		frozenCluster(r.newApp(t), r.newApp(t), r.newApp(t).forCanary())
	})
}

func stuckReplacement(w target) {
	w.startGated(three, []string{"1"})
	w.submit(w.withEnv("3-missing"))
	w.awaitStatus(w.ref(), "0 of 1 candidate pods are ready", "container shop is waiting")
	candidate := w.awaitRollout(waiting("WaitingForPods")).Status.CandidateRevision
	why := w.plugin(0, "", "why", podWith(w.history(), "3-missing"))
	w.must(
		says(why, candidate, "container shop is waiting"),
		equal("its waiting for an update", strings.Contains(why, "has not updated it"), false),
	)
	w.plugin(1, "", "undo", w.ref(), "--to-revision", candidate)
	w.awaitStatus(w.ref(), " refused (")
}

// plugin runs kubectl refit as a user would, and checks its exit code.
func (a *app) plugin(code int, input string, args ...string) string {
	a.t.Helper()
	output, got := a.tryPlugin(a.t.Context(), input, args...)
	a.must(equal(fmt.Sprintf("the exit code of %v, which said %q,", args, output), got, code))
	return output
}

func (a *app) tryPlugin(ctx context.Context, input string, args ...string) (output string, code int) {
	root, err := toolchain.RepoRoot()
	a.must(err)
	command := exec.CommandContext(
		ctx,
		a.Cluster.Kubectl,
		append([]string{"refit", args[0], "--namespace=" + a.name}, args[1:]...)...)
	command.Env = append(os.Environ(), "PATH="+filepath.Join(root, "bin"), "KUBECONFIG="+a.Cluster.Kubeconfig)
	var text bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &text, &text
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return err.Error(), -1
	}
	return text.String(), command.ProcessState.ExitCode()
}

func (a *app) awaitStatus(name string, parts ...string) {
	a.t.Helper()
	eventually(a.t, func(ctx context.Context) error {
		output, _ := a.tryPlugin(ctx, "", "status", name)
		return says(output, parts...)
	})
}

func (a *app) approvedGate() *refit.Gate {
	gate := a.gate(step("1", 0))
	gate.Spec.Steps[0].Approval = true
	return gate
}

func steeredByPlugin(a *app) {
	a.create(a.approvedGate())
	a.startWorkload(3, a.gatedRollout)
	a.must(
		says(a.plugin(0, "", "status", web), "Complete", "[########################] 3/3 pods"),
		says(a.plugin(1, "", "abort", web), "no run under way"),
	)
	spec := a.mustKubectl("get", "inplacerollout", web, "--output=jsonpath={.spec}")

	a.setAppImage("2")
	a.awaitStatus(web, "step 1 of 1", "1/3 pods", "1 of 1 candidate pods are ready", "waiting for approval")
	a.plugin(3, "", "status", web, "--watch", "--timeout=1ms")
	a.plugin(0, "", "abort", web)
	a.must(
		says(a.plugin(2, "", "status", web, "--watch"), "RolledBack"),
		says(a.plugin(1, "", "promote", web), "retry it first"),
		says(a.plugin(0, "", "history", web), "stable", "rejected", image(shop, "2"), "RollBack: It was aborted"),
	)

	a.begin()
	a.plugin(0, "", "retry", web)
	a.awaitStatus(web, "waiting for approval")
	a.plugin(0, "", "pause", web)
	a.plugin(0, "", "approve", web)
	a.awaitStatus(web, "paused by "+refit.PausedAnnotation)
	a.must(a.history().Reached(shop, "2", 1))
	a.plugin(0, "", "resume", web)
	a.plugin(0, "", "status", "ipr/"+web, "--watch")

	a.setAppImage("3")
	a.awaitStatus(web, "waiting for approval")
	a.plugin(0, "", "promote", web)
	var view struct{ State, Kind string }
	a.plugin(0, "", "status", web, "--watch")
	a.must(
		yaml.Unmarshal([]byte(a.plugin(0, "", "status", web, "-o", "yaml")), &view),
		equal("the view", view.Kind+" "+view.State, "InPlaceRollout Done"),
		equal("the spec", a.mustKubectl("get", "inplacerollout", web, "--output=jsonpath={.spec}"), spec),
	)
}

func canaryByPlugin(c released) {
	c.start(c.deployment(1), weights(20, 40), c.stoppingAtTheEnd)
	c.setAppImage("2")
	c.plugin(3, "", "status", web)
	c.await(flagger.WaitingPromotion, 1)
	c.must(
		says(c.plugin(3, "", "status", web), "40% of traffic", "step 2 of 2"),
		says(c.plugin(0, "", "list"), "canary/web", "WaitingPromotion"),
	)
	c.plugin(0, "", "abort", web)
	c.plugin(2, "", "status", web, "--watch")
	c.plugin(0, "", "retry", web)
	c.await(flagger.WaitingPromotion, 2)
	c.plugin(0, "", "approve", "canary/"+web)
	c.must(
		says(c.plugin(0, "", "status", web, "--watch"), "Succeeded"),
		says(c.plugin(0, "", "history", web), image(shop, "1"), image(shop, "2")),
	)
}

func (a *app) edited(object, from, to string) string {
	a.t.Helper()
	text := a.mustKubectl("get", object, "--output=yaml")
	a.must(says(text, from))
	return strings.ReplaceAll(text, from, to)
}

func plannedSet(a *app) {
	a.create(a.pod("older"))
	a.startFleet(2)
	a.create(a.budget(1))
	set := "sidecarset/" + a.name
	a.must(
		says(a.plugin(0, a.edited(set, image(proxy, "1"), image(proxy, "2")), "plan", "-f", "-"),
			"2 in place: proxy restarts on "+image(proxy, "2"), "1 to recreate: it lacks the sidecars", a.name+"/older",
			"PodDisruptionBudget "+a.name+"/"),
		says(
			a.plugin(0, a.edited(set, "name: proxy", "name: proxy\n    workingDir: /tmp"), "plan", "-f", "-"),
			"2 to recreate: spec.containers[0].workingDir",
		),
		says(a.plugin(0, a.edited(set, "v1beta1", "v1alpha1"), "plan", "-f", "-"), "2 unchanged"),
		says(a.plugin(2, a.edited(set, "name: proxy", "name: proxy\n    imagine: x"), "plan", "-f", "-"), "Refused",
			"imagine"),
		equal("the set's generation", a.mustKubectl("get", set, "--output=jsonpath={.metadata.generation}"), "1"),
		says(a.plugin(0, "", "why", "older"), set, "older than the SidecarSet"),
	)

	stranger := a.pod("stranger")
	stranger.Labels["app"] = "other"
	a.create(stranger)
	pod := strings.Fields(a.mustKubectl("get", "pods", "--output=name"))[2]
	a.must(
		says(a.plugin(0, "", "why", "stranger"), "its labels do not meet app=web"),
		says(a.plugin(0, "", "why", pod), "it has the sidecars", a.awaitSet(complete(2)).Status.StableRevision),
	)
}

func plannedWorkload(a *app) {
	a.create(a.deployment(4))
	a.mustKubectl("rollout", "status", "deployment/"+web)
	newImage := a.edited("deployment/"+web, image(shop, "1"), image(shop, "2"))
	a.must(says(a.plugin(0, newImage, "plan", "-f", "-"), "4 to recreate: no InPlaceRollout manages it"))
	a.installRollout(func(r *refit.InPlaceRollout) { r.Spec.Policy = refit.InPlaceOnly })
	a.awaitWorkload(4)
	var plans []struct {
		Groups []struct {
			Effect string
			Pods   []string
		}
	}
	// Admission's warnings come first.
	_, list, _ := strings.Cut(a.plugin(0, newImage, "plan", "-f", "-", "-o", "json"), "[\n")
	a.must(json.Unmarshal([]byte("["+list), &plans))
	a.must(
		equal("the effect", plans[0].Groups[0].Effect, "InPlace"),
		equal("the pods", len(plans[0].Groups[0].Pods), 4),
		says(
			a.plugin(2, a.edited("deployment/"+web, "name: shop", "name: shop\n        workingDir: /tmp"), "plan", "-f", "-"),
			"Refused",
			"workingDir",
		),
		equal("the image", a.getDeployment().Spec.Template.Spec.Containers[0].Image, image(shop, "1")),
	)
	a.plugin(0, "", "status", web)
}

func teamsView(a *app) {
	a.startWorkload(2)
	a.create(
		&rbacv1.Role{
			ObjectMeta: a.meta("team"),
			Rules: []rbacv1.PolicyRule{
				{APIGroups: []string{"refit.dev", "flagger.app"}, Resources: []string{"*"}, Verbs: []string{"get", "list"}},
			},
		},
	)
	a.mustKubectl("create", "rolebinding", "team", "--role=team", "--user=team")
	eventually(a.t, func(ctx context.Context) error {
		output, _ := a.tryPlugin(ctx, "", "list", "--as=team")
		return says(output, "inplacerollout/web", "Warning: sidecarsets.apps.kruise.io is forbidden")
	})
	a.plugin(0, "", "status", web, "--as=team")
	a.must(
		says(a.plugin(1, "", "pause", web, "--as=team"), "forbidden"),
		says(a.plugin(1, "", "freeze", "--as=team"), "forbidden"),
	)
}

func completedByPlugin(a *app) {
	a.create(a.rollout())
	root, err := toolchain.RepoRoot()
	links := a.t.TempDir()
	a.must(err, os.Symlink(filepath.Join(root, "bin", "kubectl-refit"), filepath.Join(links, "kubectl_complete-refit")))
	command := exec.CommandContext(a.t.Context(), a.Cluster.Kubectl, "__complete", "refit", "status",
		"--namespace="+a.name, "")
	command.Env = append(
		os.Environ(),
		"PATH="+filepath.Join(root, "bin")+string(filepath.ListSeparator)+links,
		"KUBECONFIG="+a.Cluster.Kubeconfig,
	)
	offered, err := command.Output()
	a.must(err, says(string(offered), "inplacerollout/web\n"))
}

func pluginMistakes(a *app) {
	for line, want := range map[string]string{
		"status absent":                    "no such rollout",
		"status pod/web":                   "no kind of rollout",
		"list -o wide":                     "json or yaml",
		"plan":                             "-f",
		"plan -f absent.yaml":              "does not exist",
		"plan -f -":                        "no objects",
		"why absent":                       "not found",
		"freeze --refit-namespace=default": "is not Refit's",
	} {
		output := a.plugin(1, "", strings.Fields(line)...)
		a.must(says(output, "error: ", want), equal("the lines that "+line+" prints", strings.Count(output, "\n"), 1))
	}
}

func frozenCluster(fleet, gated *app, c released) {
	fleet.startFleet(2)
	gated.create(gated.approvedGate())
	gated.startWorkload(3, gated.gatedRollout)
	gated.setAppImage("2")
	c.start(c.deployment(1), c.stoppingAtTheEnd, c.calling(flagger.Rollout))
	c.setAppImage("2")
	gated.awaitStatus(web, "waiting for approval")
	c.await(flagger.WaitingPromotion, 1)

	fleet.plugin(0, "", "freeze", "an", "incident")
	const frozen = `Every rollout is frozen: "an incident".`
	c.awaitSaying(frozen)
	c.hooks.agree(flagger.ConfirmPromotion)
	// Each service sees the freeze at its own time, so the SidecarSet stays paused until its status shows the freeze.
	fleet.editSet(func(set *kruise.SidecarSet) { set.Spec.UpdateStrategy.Paused = true })
	fleet.setSidecarImage("2")
	fleet.awaitStatus(fleet.name, frozen)
	fleet.editSet(func(set *kruise.SidecarSet) { set.Spec.UpdateStrategy.Paused = false })
	fleet.awaitSetSaying(waiting("Paused"), frozen)
	gated.plugin(0, "", "abort", web)
	gated.plugin(2, "", "status", web, "--watch")
	checks := len(c.hooks.to("rollout"))
	eventually(c.t, func(context.Context) error {
		return equal("two more checks", len(c.hooks.to("rollout")) >= checks+2, true)
	})
	c.hooks.refuse(flagger.Rollout)
	c.await(flagger.Failed, 1)
	c.hooks.agree(flagger.Rollout)
	c.setAppImage("3")
	c.must(
		equal("the weight", c.awaitSaying(frozen).CanaryWeight, 0),
		c.neverServed("2", primaryService),
		fleet.history().Reached(proxy, "2", 0),
	)
	born := fleet.pod("born")
	fleet.create(born)
	fleet.must(equal("a new pod's containers", len(born.Spec.Containers), 2))

	fleet.plugin(0, "", "thaw")
	fleet.plugin(0, "", "status", fleet.name, "--watch")
	c.await(flagger.Succeeded, 2)
}
