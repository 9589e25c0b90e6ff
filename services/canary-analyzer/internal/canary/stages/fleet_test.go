package stages

import (
	"slices"

	"refit.dev/shared/canarytarget"
)

// fleet is a Deployment pod by pod, for histories in which it matters which revision serves.
type fleet struct {
	// version is the resourceVersion, which a change of status moves too.
	version int
	// running is the revision of new pods. It falls behind the template while the Deployment is guarded.
	template, running  string
	guarded, recreates bool
	// release is what admission tells the user's tools of a target.
	release canarytarget.Release
	// Pods is what the object shows, which is out of date until its controller has had a turn.
	Pods
	pods []pod
}

type pod struct {
	revision string
	ready    bool
}

func newFleet(revision string, shown Pods, recreates bool) fleet {
	return fleet{
		template:  revision,
		running:   revision,
		recreates: recreates,
		Pods:      shown,
		pods:      slices.Repeat([]pod{{revision, true}}, int(shown.Available)),
	}
}

func (f *fleet) count(matches func(pod) bool) (count int32) {
	for _, p := range f.pods {
		if matches(p) {
			count++
		}
	}
	return count
}

func (f *fleet) up() int32 { return f.count(func(p pod) bool { return p.ready }) }

func (f *fleet) write(template string, replicas int32, guarded bool) {
	f.Observed = f.Observed && template == f.template && replicas == f.Wanted
	f.template, f.Wanted, f.Stopped, f.guarded = template, replicas, replicas == 0, guarded
	f.version++
}

// turn is one of the Deployment's controller, in which at most one pod gets ready.
func (f *fleet) turn(starts func(revision string) bool) {
	if !f.guarded {
		f.running = f.template
	}
	var fresh, old []pod
	for _, p := range f.pods {
		if p.revision == f.running {
			fresh = append(fresh, p)
		} else if p.ready && !f.recreates {
			old = append(old, p)
		}
	}
	if i := slices.Index(fresh, pod{f.running, false}); i >= 0 && starts(f.running) {
		fresh[i].ready = true
	}
	f.pods = append(fresh, slices.Repeat([]pod{{f.running, false}}, int(f.Wanted))...)[:f.Wanted]
	f.pods = append(f.pods, old[:min(len(old), max(0, int(f.Wanted-f.up())))]...)
	f.report(true)
}

func (f *fleet) crash() {
	for i := range f.pods {
		f.pods[i].ready = false
	}
	f.report(f.Observed)
}

func (f *fleet) report(observed bool) {
	before := f.Pods
	f.Observed, f.Total, f.Available = observed, int32(len(f.pods)), f.up()
	if f.Updated = f.count(func(p pod) bool { return p.revision == f.template }); f.Pods != before {
		f.version++
	}
}
