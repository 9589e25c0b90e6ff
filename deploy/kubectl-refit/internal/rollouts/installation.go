package rollouts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

// clockSkew is how far the user's clock may be ahead of the cluster's before a running Refit is reported as down.
const clockSkew = 30 * time.Second

// frozenMessage begins what steering.PauseMessage says during a freeze.
const frozenMessage = "Every rollout is frozen: "

// Installation is what keeps every rollout from advancing. What the user may not read is left at its zero value.
type Installation struct {
	namespace    string
	frozen       bool
	freezeReason string
	// mayBeFrozen is set if the user may not read the annotation that says so.
	mayBeFrozen bool
	down        bool
	// stopped names the services that have run here, and whose Leases have run out.
	stopped []string
}

// Notice is something that a user has to know before trusting a list of rollouts.
type Notice struct {
	// Reason is the cause, in one CamelCase word.
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// The reasons of a Notice.
const (
	NoticeFrozen       = "Frozen"
	NoticeNotRunning   = "NotRunning"
	NoticeForbidden    = "Forbidden"
	NoticeDisconnected = "Disconnected"
)

// Installation finds out whether rollouts are frozen, and whether Refit runs.
func (c Cluster) Installation(ctx context.Context, now time.Time) (Installation, error) {
	found := Installation{namespace: c.RefitNamespace}
	var namespace corev1.Namespace
	err := c.Get(ctx, client.ObjectKey{Name: c.RefitNamespace}, &namespace)
	if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return found, fmt.Errorf("finding out whether rollouts are frozen: %w", err)
	}
	found.freezeReason, found.frozen = namespace.Annotations[refit.FrozenAnnotation]
	found.mayBeFrozen = apierrors.IsForbidden(err)

	// An uninstall keeps the CRDs and the rollouts, so only the leader election Leases tell.
	var leases coordinationv1.LeaseList
	err = c.Client.List(ctx, &leases, client.InNamespace(c.RefitNamespace))
	if apierrors.IsForbidden(err) {
		return found, nil
	}
	if err != nil {
		return found, fmt.Errorf("finding out whether Refit is running: %w", err)
	}
	found.down = !slices.ContainsFunc(leases.Items, func(lease coordinationv1.Lease) bool {
		return isHeldByService(lease, now)
	})
	found.stopped = stoppedServices(leases.Items, now)
	return found, nil
}

// stoppedServices leaves out a service with no Lease, which the chart may never have enabled. It also leaves out one
// whose leader has only just given its Lease up, since another replica is about to take it.
func stoppedServices(leases []coordinationv1.Lease, now time.Time) (services []string) {
	for _, lease := range leases {
		if service, isRefits := serviceOf(lease); isRefits && !isCurrent(lease, now) {
			services = append(services, service)
		}
	}
	return services
}

func serviceOf(lease coordinationv1.Lease) (service string, isRefits bool) {
	service, isRefits = strings.CutPrefix(lease.Name, "refit-")
	return service, isRefits && slices.Contains(bus.Services(), bus.Service(service))
}

func isHeldByService(lease coordinationv1.Lease, now time.Time) bool {
	_, isRefits := serviceOf(lease)
	return isRefits && ptr.Deref(lease.Spec.HolderIdentity, "") != "" && isCurrent(lease, now)
}

func isCurrent(lease coordinationv1.Lease, now time.Time) bool {
	if lease.Spec.RenewTime == nil {
		return false
	}
	lasts := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return lease.Spec.RenewTime.Add(lasts + clockSkew).After(now)
}

// Outage says that Refit is not running, or which of its services are not. It is "" if there is no sign of either.
func (i Installation) Outage() string {
	if i.down {
		const format = "Refit is not running in namespace %s: it is uninstalled, or every service is down. " +
			"No rollout advances, and each status is the last that Refit wrote. " +
			"If Refit is in another namespace, pass --refit-namespace."
		return fmt.Sprintf(format, i.namespace)
	}
	if len(i.stopped) > 0 {
		const format = "Part of Refit is down in namespace %s: %s. " +
			"Rollouts that need that part do not advance, and their status may be out of date. " +
			"If you have turned a service off for good, delete its Lease."
		return fmt.Sprintf(format, i.namespace, strings.Join(i.stopped, ", "))
	}
	return ""
}

// Notices puts the installation in words. A user who may not read Refit's namespace learns of a freeze from any of the
// given rollouts that it has stopped.
func (i Installation) Notices(visible []Rollout) []Notice {
	var notices []Notice
	if outage := i.Outage(); outage != "" {
		notices = append(notices, Notice{NoticeNotRunning, outage})
	}
	const thaw = " Rollbacks go on. kubectl refit thaw ends the freeze."
	if i.frozen {
		return append(notices, Notice{NoticeFrozen, fmt.Sprintf("%s%.200q.%s", frozenMessage, i.freezeReason, thaw)})
	}
	for _, r := range visible {
		if _, reason, found := strings.Cut(r.Message, frozenMessage); found && i.mayBeFrozen {
			return append(notices, Notice{NoticeFrozen, frozenMessage + reason + thaw})
		}
	}
	return notices
}
