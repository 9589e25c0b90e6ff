package admit

import (
	"refit.dev/shared/bus"
)

// Controllers returns the users of Refit's other three services, for a Refit that runs in namespace.
func Controllers(namespace string) []string {
	return []string{
		userOf(namespace, bus.SidecarUpgrader),
		userOf(namespace, bus.InPlaceUpdater),
		userOf(namespace, bus.CanaryAnalyzer),
	}
}

// Injector is the injector's own user.
func Injector(namespace string) string { return userOf(namespace, bus.Injector) }

// Analyzer is canary-analyzer's user.
func Analyzer(namespace string) string { return userOf(namespace, bus.CanaryAnalyzer) }

// ReplicaSetWriters are the users that may change the ReplicaSets of a held Deployment.
func ReplicaSetWriters(namespace string) []string {
	return []string{userOf(namespace, bus.InPlaceUpdater), Injector(namespace)}
}

func userOf(namespace string, name bus.Service) string {
	return "system:serviceaccount:" + namespace + ":refit-" + string(name)
}

// ControllerManager is the user of every built-in controller, if kube-controller-manager runs without
// --use-service-account-credentials.
const ControllerManager = "system:kube-controller-manager"

// WorkloadControllers returns the users of the controllers that create and delete workloads' pods, if each controller
// has its own ServiceAccount.
func WorkloadControllers() []string {
	const prefix = "system:serviceaccount:kube-system:"
	return []string{prefix + "replicaset-controller", prefix + "statefulset-controller", prefix + "daemon-set-controller"}
}

// NodesGroup is the group of every kubelet.
const NodesGroup = "system:nodes"
