// Package bus carries progress, verdicts and events between Refit's services over NATS.
//
// The bus stores no state. Every message is either stored in the API server first or sent again later. A message that
// is lost, late or repeated therefore only costs time.
package bus

import "strings"

// Service names one of Refit's binaries. It is also that binary's NATS user.
type Service string

// The four services.
const (
	Injector        Service = "injector"
	SidecarUpgrader Service = "sidecar-upgrader"
	InPlaceUpdater  Service = "inplace-updater"
	CanaryAnalyzer  Service = "canary-analyzer"
)

// Services lists every service.
func Services() []Service {
	return []Service{Injector, SidecarUpgrader, InPlaceUpdater, CanaryAnalyzer}
}

// The kinds of rollout that report progress and receive verdicts.
const (
	KindSidecarSet     = "SidecarSet"
	KindInPlaceRollout = "InPlaceRollout"
	// KindCanary is judged where it is run, and reports only so that sidecar upgrades can wait for it.
	KindCanary = "Canary"
)

const (
	// EventStream is the JetStream stream that keeps every service's events.
	EventStream = "REFIT_EVENTS"
	// EventSubjects matches every event.
	EventSubjects = "refit.event.>"

	// clusterScope stands in for the namespace of an object that has none. No namespace can be
	// called this.
	clusterScope = "_cluster"
	anyToken     = "*"
)

// Subjects contain UIDs, never object names: a name may contain dots, which would split it into tokens.

func progressSubject(kind, uid string) string {
	return "refit.progress." + strings.ToLower(kind) + "." + uid
}

func verdictSubject(kind, uid string) string {
	return "refit.verdict." + strings.ToLower(kind) + "." + uid
}

func eventSubject(from Service, namespace, kind, uid string) string {
	if namespace == "" {
		namespace = clusterScope
	}
	return strings.Join([]string{"refit.event", string(from), namespace, strings.ToLower(kind), uid}, ".")
}
