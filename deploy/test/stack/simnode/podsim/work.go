package podsim

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

type action int

const (
	actionNone action = iota
	actionStart
	actionReplace
	actionResize
)

// task holds the spec as its round read it. A later edit does not change work that has begun.
type task struct {
	member
	action action
}

// plan sets out this round's work.
func (p *stepper) plan() {
	initialized := p.appsBegun()
	p.busyUntil = p.now
	for _, m := range p.members {
		c := p.containers[m.Name]
		if action := p.decide(c, m); action != actionNone {
			p.work = append(p.work, task{member{m.DeepCopy(), m.role}, action})
			if action == actionReplace {
				p.busyUntil = p.busyUntil.Add(p.stopTime(m))
			}
			if action != actionResize {
				p.busyUntil = p.busyUntil.Add(hookTime(m))
			}
		}
		if !initialized && !p.letsNextStart(m) {
			break
		}
	}
	if len(p.work) > 0 {
		p.busyUntil = p.busyUntil.Add(p.timings.Start)
	}
}

// hookTime is how long a postStart hook keeps the node from reporting anything.
func hookTime(m member) time.Duration {
	if hooks := m.Lifecycle; hooks != nil && hooks.PostStart != nil && hooks.PostStart.Sleep != nil {
		return time.Duration(hooks.PostStart.Sleep.Seconds) * time.Second
	}
	return 0
}

func (p *stepper) decide(c container, m member) action {
	switch {
	case c.current.running():
		return change(c.current, m)
	case !p.wantsToRun(c, m):
		return actionNone
	case c.waiting == nil || c.waiting.Reason == reasonPullFailed:
		// If it is too early, the attempt only changes the reason to a back-off.
		return actionStart
	case c.waiting.Reason == reasonConfigError && p.missingConfig(m) == nil:
		// If a round starts before the retry is due, it still finds a ConfigMap key that has appeared since.
		return actionStart
	case c.tried != m.Image || reached(c.retryAt, p.now):
		return actionStart
	default:
		return actionNone
	}
}

// change says what it takes to bring a running container in line with its spec.
func change(run instance, m member) action {
	switch {
	case m.role == roleInit:
		return actionNone
	case run.spelling != m.Image:
		return actionReplace
	case equality.Semantic.DeepEqual(run.resources, m.Resources):
		return actionNone
	}
	for _, policy := range m.ResizePolicy {
		name := policy.ResourceName
		if policy.RestartPolicy == corev1.RestartContainer &&
			(!run.resources.Requests[name].Equal(m.Resources.Requests[name]) ||
				!run.resources.Limits[name].Equal(m.Resources.Limits[name])) {
			return actionReplace
		}
	}
	return actionResize
}

// wantsToRun applies the restart policy to a container that is not running.
func (p *stepper) wantsToRun(c container, m member) bool {
	if !c.current.exited() || c.current.replaced {
		return true
	}
	policy := p.pod.Spec.RestartPolicy
	if m.RestartPolicy != nil {
		policy = corev1.RestartPolicy(*m.RestartPolicy)
	}
	switch {
	case policy == corev1.RestartPolicyNever:
		return false
	case policy == corev1.RestartPolicyOnFailure || m.role == roleInit:
		return !c.current.succeeded()
	default:
		return true
	}
}

// appsBegun reports whether the pod got past its init containers. It never goes back to them.
func (p *stepper) appsBegun() bool {
	return p.containers[p.pod.Spec.Containers[0].Name].tried != ""
}

func (p *stepper) letsNextStart(m member) bool {
	run := p.containers[m.Name].current
	switch m.role {
	case roleInit:
		return run.succeeded()
	case roleSidecar:
		return run.running() && reached(run.startedAt, p.now)
	default:
		return true
	}
}

func (p *stepper) finishWork() {
	for _, t := range p.work {
		c := p.containers[t.Name]
		if t.action == actionReplace {
			// The old container goes before anyone knows whether the new image can be pulled.
			c.exit(p.now, 0)
			c.current.replaced = true
		}
		if t.action == actionResize {
			c.current.resources = t.Resources
		} else {
			p.start(&c, t.member)
		}
		p.containers[t.Name] = c
	}
	p.work = nil
}
