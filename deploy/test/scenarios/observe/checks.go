package observe

import (
	"errors"
	"fmt"
	"slices"
)

// SamePods checks that no pod was replaced, and that each kept its address.
func (h History) SamePods() error {
	var errs []error
	for _, before := range h.Before {
		if now, found := h.now(before); !found {
			errs = append(errs, fmt.Errorf("pod %s was replaced", before.Name))
		} else if now.IP != before.IP {
			errs = append(errs, fmt.Errorf("pod %s went from address %s to %s", before.Name, before.IP, now.IP))
		}
	}
	if len(h.Now) != len(h.Before) {
		errs = append(errs, fmt.Errorf("there were %d pods and are now %d", len(h.Before), len(h.Now)))
	}
	return errors.Join(errs...)
}

// Restarted checks that in every pod the container restarted exactly so many times.
func (h History) Restarted(container string, times int32) error {
	var errs []error
	for _, before := range h.Before {
		now, _ := h.now(before)
		was, is := before.Containers[container], now.Containers[container]
		if is.Restarts-was.Restarts != times || (is.ID == was.ID) != (times == 0) {
			errs = append(
				errs,
				fmt.Errorf("container %s of pod %s restarted %d times, not %d",
					container, before.Name, is.Restarts-was.Restarts, times),
			)
		}
	}
	return errors.Join(errs...)
}

// AllRun checks that there are pods, and that each is up with this tag in the container.
func (h History) AllRun(container, tag string) error {
	var errs []error
	if len(h.Now) == 0 {
		errs = append(errs, errors.New("there are no pods"))
	}
	for _, pod := range h.Now {
		if got := pod.Containers[container].Tag; got != tag {
			errs = append(errs, fmt.Errorf("container %s of pod %s has tag %q, not %q", container, pod.Name, got, tag))
		} else if pod.Down() {
			errs = append(errs, fmt.Errorf("pod %s is down", pod.Name))
		}
	}
	return errors.Join(errs...)
}

// AtMostDown checks the most pods that were down at once.
func (h History) AtMostDown(limit int) error {
	if h.MostDown > limit {
		return fmt.Errorf("%d pods were down at once, where %d may be", h.MostDown, limit)
	}
	return nil
}

// Reached checks how many pods were ever given this tag in the container.
func (h History) Reached(container, tag string, pods int) error {
	if given := h.Given(container, tag); len(given) != pods {
		return fmt.Errorf("%s:%s reached %d pods, not %d: %v", container, tag, len(given), pods, given)
	}
	return nil
}

// Drained checks that each pod was out of its Services when the container's image changed.
func (h History) Drained(container string) error {
	for _, change := range h.Changes {
		if change.Container == container && !change.Drained {
			return fmt.Errorf("pod %s was still in service when %s changed", change.Pod, container)
		}
	}
	return nil
}

// Given lists the changes to this tag in the container, in order.
func (h History) Given(container, tag string) []ImageChange {
	return slices.DeleteFunc(slices.Clone(h.Changes), func(change ImageChange) bool {
		return change.Container != container || change.Tag != tag
	})
}

func (h History) now(before Pod) (Pod, bool) {
	if i := slices.IndexFunc(h.Now, func(pod Pod) bool { return pod.UID == before.UID }); i >= 0 {
		return h.Now[i], true
	}
	return Pod{}, false
}

// InTurn checks that each pod's images changed in this order, and each only once the containers before
// it were ready again.
func (h History) InTurn(containers ...string) error {
	var errs []error
	for _, pod := range h.Before {
		var order []string
		for _, change := range h.Changes {
			if change.Pod != pod.Name {
				continue
			}
			if len(order) > 0 && slices.Contains(change.Unsettled, order[len(order)-1]) {
				errs = append(
					errs,
					fmt.Errorf("in pod %s, %s changed before %s was ready", pod.Name, change.Container, order[len(order)-1]),
				)
			}
			if slices.ContainsFunc(h.Changes, func(other ImageChange) bool {
				return other.Version == change.Version && other.Container != change.Container
			}) {
				errs = append(errs, fmt.Errorf("in pod %s, %s changed together with another container", pod.Name, change.Container))
			}
			order = append(order, change.Container)
		}
		if !slices.Equal(order, containers) {
			errs = append(
				errs,
				fmt.Errorf("the containers of pod %s changed in the order %v, not %v", pod.Name, order, containers),
			)
		}
	}
	return errors.Join(errs...)
}

// Returned checks that every pod was drained and put back in service exactly so many times.
func (h History) Returned(times int) error {
	var errs []error
	for _, pod := range h.Before {
		if h.Returns[pod.Name] != times {
			errs = append(
				errs,
				fmt.Errorf("pod %s was put back in service %d times, not %d", pod.Name, h.Returns[pod.Name], times),
			)
		}
	}
	return errors.Join(errs...)
}

// CreatedWith checks how many new pods had a tag in a container.
func (h History) CreatedWith(container, tag string, pods int) error {
	created := slices.DeleteFunc(slices.Clone(h.Created), func(pod Pod) bool {
		return pod.Containers[container].Tag != tag
	})
	if len(created) != pods {
		return fmt.Errorf("%d pods were created with %s:%s, not %d", len(created), container, tag, pods)
	}
	return nil
}

// CreatedAs is Given for new pods: it lists those that were created with this tag in the container, in order.
func (h History) CreatedAs(container, tag string) (creations []ImageChange) {
	for _, pod := range h.Created {
		if pod.Containers[container].Tag == tag {
			creations = append(creations, ImageChange{Pod: pod.Name, Container: container, Tag: tag, Version: pod.version})
		}
	}
	return creations
}
