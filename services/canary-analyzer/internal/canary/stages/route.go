package stages

import (
	"crypto/sha256"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
)

// setRoute asks the router for a new split of the traffic, and keeps the session affinity cookies in step with it.
func (d *decider) setRoute(route flagger.Route) {
	if route == d.run.Route {
		return
	}
	d.run.Route = route
	d.run.RoutedAt = nil

	status, affinity := d.status, d.spec.Analysis.SessionAffinity
	hasCookie := status.SessionAffinityCookie != ""
	switch {
	case route.Weight == 0 && hasCookie:
		// The router expires the previous cookie, so that no client stays with a canary that has gone.
		status.PreviousSessionAffinityCookie = status.SessionAffinityCookie
		status.SessionAffinityCookie = ""
		status.PrimarySessionAffinityCookie = ""
	case route.Weight > 0 && !hasCookie && affinity != nil:
		status.SessionAffinityCookie = d.newCookie(affinity.CookieName)
		if affinity.PrimaryCookieName != "" {
			status.PrimarySessionAffinityCookie = d.newCookie(affinity.PrimaryCookieName)
		}
	}
}

// newCookie returns name=value. The value is a hash and not random, so that Decide stays pure.
func (d *decider) newCookie(name string) string {
	sum := sha256.Sum256([]byte(string(d.Canary.UID) + d.run.Name + d.Now.String() + name))
	for i := range sum {
		sum[i] = 'a' + sum[i]%26
	}
	return name + "=" + string(sum[:10])
}

// awaitRoute reports whether the router has applied the run's route. If not, it records that wait.
func (d *decider) awaitRoute() bool {
	if d.run.RoutedAt == nil {
		d.wait("AwaitingRoute", fmt.Sprintf("Waiting for the route to give the canary %d%%.", d.run.Route.Weight))
		return false
	}
	return true
}

// awaitDrain reports whether every proxy has had time to get the run's route, and to finish the requests that it sent
// by the one before. If not, it records that wait.
func (d *decider) awaitDrain() bool {
	if !d.awaitRoute() {
		return false
	}
	if !d.reached(d.run.RoutedAt.Add(d.Settings.Drain)) {
		d.wait("Draining", fmt.Sprintf("Giving the route %s to take effect.", d.Settings.Drain))
		return false
	}
	return true
}

// rejectIfRouteIsLate ends a run whose route the router has not accepted by the progress deadline.
func (d *decider) rejectIfRouteIsLate() {
	if d.progressDeadlinePassed() {
		message := fmt.Sprintf("The route did not take the new weight within %s.", d.Settings.ProgressDeadline)
		d.reject("RouteNotAccepted", message)
	}
}

// routeAwayFromEmptyCanary takes all traffic from a canary that has no available pod, in any stage, because every
// request sent there fails. A step that was under way is taken again once the canary has pods.
func (d *decider) routeAwayFromEmptyCanary() {
	run := d.run
	if run.Route.Weight == 0 || d.Target.Available > 0 || d.Primary.Available == 0 {
		return
	}
	if run.Stage == flagger.StageAnalysing && run.Pending == nil {
		run.Pending = new(run.Route)
	}
	d.setRoute(flagger.Route{})
}

// RecordRouted notes that the controller has given the router the run's route. waiting says what the router still
// waits for, if anything. A step's interval starts only once the router waits for nothing.
func (d *Decision) RecordRouted(waiting string, settings Settings, now time.Time) {
	run := d.Status.Run
	d.Status.CanaryWeight = run.Route.Weight
	if run.RoutedAt != nil {
		return
	}
	if waiting != "" {
		d.Waiting = Problem{Reason: "AwaitingRoute", Message: "Waiting for the route: " + waiting + "."}
		return
	}
	run.RoutedAt = new(metav1.NewMicroTime(now.Truncate(time.Microsecond)))
	if run.Stage == flagger.StageAnalysing && run.Pending == nil && len(run.Steps) > 0 {
		run.Steps[len(run.Steps)-1].At = metav1.NewTime(now)
		run.NextCallAt = new(metav1.NewMicroTime(run.RoutedAt.Add(settings.Interval)))
	}
}
