package crash

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"refit.dev/deploy/test/faults/harness"
	"refit.dev/deploy/test/faults/rules"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/shared/bus"
)

// Fatal reports whether a service is to be killed after a write.
type Fatal func(service bus.Service, write Write) bool

// Result is how a run went.
type Result struct {
	// Ends holds the end state of each kind, by its name.
	Ends    map[string]State
	Tallies map[bus.Service]Tally
}

// Player plays one run after another, on one stack for as long as nothing goes wrong. The zero value is usable,
// and the caller must call Close.
type Player struct{ rig *rig }

// Undisturbed plays the kinds in parallel, and kills no service. Its Ends are what Play compares with.
func (p *Player) Undisturbed(ctx context.Context, kinds ...Kind) (Result, error) {
	return p.Play(ctx, func(bus.Service, Write) bool { return false }, nil, kinds...)
}

// Play plays the kinds in parallel. It fails if a rule is broken, or if an end state differs from the one in want.
func (p *Player) Play(
	ctx context.Context,
	fatal Fatal,
	want map[string]State,
	kinds ...Kind,
) (result Result, err error) {
	if p.rig == nil {
		err = p.open(ctx)
	}
	if p.rig == nil {
		return result, err
	}
	if err == nil {
		result, err = p.rig.play(ctx, fatal, want, kinds)
	}
	if err = errors.Join(err, p.rig.CheckNoCrashes()); err != nil {
		err = p.rig.Abandon(ctx, err)
		p.rig.disconnect()
		p.rig = nil
	}
	return result, err
}

func (p *Player) open(ctx context.Context) error {
	cluster, err := harness.Open(ctx, "crash", embedded.Options{})
	if err != nil {
		return err
	}
	p.rig = &rig{Cluster: cluster, killProxies: map[bus.Service]*killProxy{}}
	for _, service := range bus.Services() {
		if err := p.rig.addKillProxy(ctx, service); err != nil {
			return fmt.Errorf("putting a proxy before %s: %w", service, err)
		}
	}
	return nil
}

// Close stops the stack, if there is one.
func (p *Player) Close() {
	if p.rig != nil {
		p.rig.Close()
		p.rig.disconnect()
		p.rig = nil
	}
}

func (r *rig) play(ctx context.Context, fatal Fatal, want map[string]State, kinds []Kind) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	scenarios := make([]*harness.Scenario, len(kinds))
	err := each(kinds, func(i int) (err error) {
		scenarios[i], err = r.NewScenario(ctx, kinds[i].Change)
		return err
	})
	if err != nil {
		return Result{}, err
	}
	for service, proxy := range r.killProxies {
		proxy.arm(func(write Write) bool { return fatal(service, write) })
	}
	played := make([]error, len(kinds))
	failure := each(kinds, func(i int) error {
		scenarios[i].StallExpected = r.stillKilling
		if played[i] = scenarios[i].Edit(ctx); played[i] == nil {
			played[i] = scenarios[i].AwaitEnd(ctx)
		}
		return nil
	})
	if errors.Join(played...) == nil {
		failure = r.AwaitSilence(ctx)
	}
	result := Result{Ends: map[string]State{}, Tallies: map[bus.Service]Tally{}}
	for service, proxy := range r.killProxies {
		tally, err := proxy.disarm()
		result.Tallies[service] = tally
		failure = errors.Join(failure, err)
	}
	ends := make([]State, len(kinds))
	err = errors.Join(failure, each(kinds, func(i int) (err error) {
		ends[i], err = judge(ctx, scenarios[i], played[i], want[kinds[i].Name])
		return err
	}))
	if err != nil {
		return result, err
	}
	for i, kind := range kinds {
		result.Ends[kind.Name] = ends[i]
	}
	return result, each(kinds, func(i int) error { return scenarios[i].Clear(ctx) })
}

// stillKilling reports whether any service was killed recently, in which case a rollout that does not advance has not
// stalled. To update a pod, a service must survive two writes in a row. It may not manage that for one scenario while
// it is killed after every write for another.
func (r *rig) stillKilling() bool {
	const moment = 20 * time.Second
	for _, proxy := range r.killProxies {
		if time.Since(time.Unix(0, proxy.killedAt.Load())) < moment {
			return true
		}
	}
	return false
}

func judge(ctx context.Context, scenario *harness.Scenario, played error, want State) (end State, err error) {
	if played == nil {
		// Refit has stopped writing by now, but Kubernetes' own controllers may not have, so wait for the end state.
		played = scenario.Await(ctx, func(history rules.History) (err error) {
			if end, err = stateOf(scenario, history); err != nil || want == nil {
				return err
			}
			return end.differsFrom(want)
		})
	}
	_, err = scenario.Judge(ctx, played)
	return end, err
}

// each calls do for every kind in parallel, and joins the errors.
func each(kinds []Kind, do func(i int) error) error {
	failures := make([]error, len(kinds))
	var group sync.WaitGroup
	for i, kind := range kinds {
		group.Go(func() {
			if err := do(i); err != nil {
				failures[i] = fmt.Errorf("%s: %w", kind.Name, err)
			}
		})
	}
	group.Wait()
	return errors.Join(failures...)
}
