package podsim

import (
	"cmp"
	"time"
)

// deadline is when the pod's activeDeadlineSeconds runs out, or zero.
func (p *stepper) deadline() time.Time {
	if seconds := p.pod.Spec.ActiveDeadlineSeconds; seconds != nil {
		return p.admitted.Add(time.Duration(*seconds) * time.Second)
	}
	return time.Time{}
}

// beginShutdown abandons the current round's work, and waits for the slowest container to stop.
func (p *stepper) beginShutdown() {
	p.stopping, p.noticed, p.work = true, true, nil
	longest := p.timings.Stop
	for _, m := range p.members {
		if p.containers[m.Name].current.running() {
			longest = max(longest, p.stopTime(m))
		}
	}
	p.busyUntil = p.now.Add(longest)
}

func (p *stepper) stopTime(m member) time.Duration {
	var sleep int64
	if hooks := m.Lifecycle; hooks != nil && hooks.PreStop != nil && hooks.PreStop.Sleep != nil {
		sleep = hooks.PreStop.Sleep.Seconds
	}
	if grace := cmp.Or(p.pod.DeletionGracePeriodSeconds, p.pod.Spec.TerminationGracePeriodSeconds); grace != nil {
		sleep = min(sleep, *grace)
	}
	return p.timings.Stop + time.Duration(sleep)*time.Second
}

// ranToCompletion reports whether no app container runs or ever will. Sidecars do not count.
func (p *stepper) ranToCompletion() bool {
	for _, m := range p.members {
		c := p.containers[m.Name]
		over := c.current.exited() && !p.wantsToRun(c, m)
		if m.role == roleInit && over && !c.current.succeeded() {
			return true
		}
		if m.role == roleApp && !over {
			return false
		}
	}
	return true
}

func (p *stepper) stopAll() {
	for name, c := range p.containers {
		if c.current.running() {
			c.exit(p.now, 0)
		}
		if c.current.exited() {
			c.waiting = nil
		}
		p.containers[name] = c
	}
	p.finished = true
}
