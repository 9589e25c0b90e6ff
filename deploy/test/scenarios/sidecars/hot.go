package sidecars

import (
	"context"
	"errors"
	"slices"

	"refit.dev/deploy/test/scenarios/observe"
)

const firstSlot, secondSlot = "mesh-1", "mesh-2"

func hotUpgrade(s *scenario) {
	s.deploy(s.example("hot-upgrade"))
	s.must(inSlot(s.history(), firstSlot, "1", secondSlot))
	traffic := s.startLoad("mesh 1")

	s.edit("mesh:1", "mesh:2")
	h := s.complete()
	s.must(inSlot(h, secondSlot, "2", firstSlot), handedOver(h))
	traffic.AwaitAnswersFrom(through("mesh 2"))

	s.edit("mesh:2", "mesh:1")
	h = s.complete()
	s.must(inSlot(h, firstSlot, "1", secondSlot), handedOver(h))
	traffic.AwaitAnswersFrom(through("mesh 1"))

	s.edit("mesh:1", "mesh:3-crash")
	s.eventually(func(context.Context) error {
		h = s.history()
		// One restart is for the new image, and the second after its crash.
		return claim(slices.ContainsFunc(h.Now, func(now observe.Pod) bool {
			i := slices.IndexFunc(h.Before, func(before observe.Pod) bool { return before.UID == now.UID })
			return i >= 0 && now.Containers[secondSlot].Restarts >= h.Before[i].Containers[secondSlot].Restarts+2
		}), "mesh:3-crash has not crashed yet")
	})
	s.must(h.Reached(secondSlot, "3-crash", 1), h.Restarted(firstSlot, 0), h.Restarted(shop, 0), h.SamePods())
	traffic.AwaitAnswersFrom(through("mesh 1"))

	broken := h.Given(secondSlot, "3-crash")[0].Pod
	s.edit("mesh:3-crash", "mesh:1")
	h = s.complete()
	s.must(h.Restarted(shop, 0), h.SamePods())
	for _, change := range h.Changes {
		s.must(claim(change.Pod == broken, "the revert changed pod %s, which the broken image never reached", change.Pod))
	}
	for _, pod := range h.Now {
		tags := []string{pod.Containers[firstSlot].Tag, pod.Containers[secondSlot].Tag}
		s.must(
			claim(slices.Contains(tags, "1") && slices.Contains(tags, "empty") && !pod.Down(),
				"pod %s has the slots %v and is down: %t",
				pod.Name, tags, pod.Down()),
		)
	}
	traffic.AwaitAnswersFrom(through("mesh 1"))
	s.must(traffic.Finish())
}

func inSlot(h observe.History, working, tag, idle string) error {
	return errors.Join(h.AllRun(working, tag), h.AllRun(idle, "empty"))
}

// handedOver expects each of the two containers to restart once: the idle one for the new image, and the active one
// to become idle.
func handedOver(h observe.History) error {
	return errors.Join(
		h.Restarted(firstSlot, 1),
		h.Restarted(secondSlot, 1),
		h.Restarted(shop, 0),
		h.SamePods(),
		h.AtMostDown(1),
	)
}
