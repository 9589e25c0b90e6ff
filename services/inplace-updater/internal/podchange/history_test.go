package podchange

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
)

// journey takes one pod among random revisions, changing its mind between batches. A stale snapshot has no
// part in it: a patch is made from one version of one pod, and fails on any other.
type journey struct {
	*bench
	dice *rand.Rand
	// env holds the value of the label that each container was last started with.
	env map[string]string
}

func TestRandomEditsBetweenBatches(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			j := newJourney(t, seed)
			for range 2 + j.dice.IntN(8) {
				switch j.dice.IntN(3) {
				case 0:
					j.head(fmt.Sprint("v", 1+j.dice.IntN(len(j.templates))))
				case 1:
					j.start(j.pod.Spec.Containers[j.dice.IntN(3)].Name, true)
				default:
					j.followUp()
				}
			}
			// There is a batch a container at most.
			for range j.pod.Spec.Containers {
				for _, container := range j.pod.Spec.Containers {
					j.start(container.Name, true)
				}
				j.followUp()
			}
			j.checkEnd()
		})
	}
}

func newJourney(t *testing.T, seed uint64) *journey {
	dice := rand.New(rand.NewPCG(seed, 0))
	j := &journey{
		bench: newBench(t, readMode(dice.Perm(3)[:dice.IntN(3)]...), mode("1")),
		dice:  dice,
		env:   map[string]string{"a": "1", "b": "1", "c": "1"},
	}
	either := func() string { return fmt.Sprint(1 + dice.IntN(2)) }
	for _, name := range []string{"v2", "v3", "v4"} {
		j.revise(name, images(either(), either(), either()), mode(either()))
		if dice.IntN(4) == 0 {
			j.templates[name].Labels = nil
		}
	}
	j.head("v2")
	return j
}

func (j *journey) head(revision string) {
	j.take(
		podupdate.Apply(j.pod, owner, j.record(), podupdate.Record{Revision: revision}, j.change(revision), time.Time{}),
	)
}

func (j *journey) followUp() {
	if change, due := j.changes().FollowUp(j.podInfo()); due && j.changes().Unfinished(j.pod) {
		j.take(podupdate.Continue(j.pod, owner, j.record(), change, time.Time{}))
	}
}

// take checks a write, makes it, and restarts containers as the kubelet would.
func (j *journey) take(write podupdate.Write) {
	j.checkValues(write.Change, write.Record.Revision)
	before := j.pod
	j.patch(write)
	var first string
	for i, container := range j.pod.Spec.Containers {
		if container.Image == before.Spec.Containers[i].Image {
			continue
		}
		if first == "" {
			first = container.Name
			j.checkOrder(i, write.Record.Revision)
		} else if len(container.Env) == 0 {
			j.Errorf("%s restarts together with %s, and shares no key with it", container.Name, first)
		}
		j.env[container.Name] = j.pod.Labels["mode"]
		j.start(container.Name, false)
	}
}

// checkOrder fails if a container that is launched before this one has yet to get the revision.
func (j *journey) checkOrder(restarted int, revision string) {
	for _, want := range j.templates[revision].Spec.Containers[:restarted] {
		if !j.runs(want, revision) {
			j.Errorf("container %d restarts before %s has %s", restarted, want.Name, revision)
		}
	}
}

func (j *journey) runs(want corev1.Container, revision string) bool {
	return podupdate.OriginalImage(j.pod, want.Name) == want.Image &&
		(len(want.Env) == 0 || j.env[want.Name] == j.templates[revision].Labels["mode"])
}

func (j *journey) checkEnd() {
	revision := j.podInfo().Revision
	template := j.templates[revision]
	if template == nil || j.changes().Unfinished(j.pod) || j.pod.Labels["mode"] != template.Labels["mode"] {
		j.Fatalf("it did not get to %s: %+v", revision, j.pod.ObjectMeta)
	}
	for _, want := range template.Spec.Containers {
		if !j.runs(want, revision) {
			j.Errorf(
				"%s runs %s with mode %q, which is not %s",
				want.Name,
				podupdate.Image(j.pod, want.Name),
				j.env[want.Name],
				revision,
			)
		}
	}
	if change := j.change(revision); change.Touches() || change.More || len(change.Labels)+len(change.RemoveLabels) > 0 {
		j.Errorf("it would go on with %+v", change)
	}
}
