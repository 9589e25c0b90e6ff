// Package access describes a running cluster to the code that uses it, whatever its nodes are.
package access

import (
	"github.com/nats-io/nats.go"
	"k8s.io/client-go/rest"

	"refit.dev/shared/bus"
)

// Cluster is all that a scenario needs.
type Cluster struct {
	// Config and the file Kubeconfig both hold an administrator's credentials.
	Config     *rest.Config
	Kubeconfig string
	// Kubectl is the path of a kubectl that suits the cluster's version.
	Kubectl string
	// NATSURL and NATSOptions connect as bus.Operator.
	NATSURL     string
	NATSOptions []nats.Option
}

// NATSUser returns the options that connect as one of bus.Accounts. Without the inbox prefix, the
// user's requests would get no replies.
func NATSUser(user, password string) []nats.Option {
	return []nats.Option{nats.UserInfo(user, password), nats.CustomInboxPrefix(bus.InboxPrefix(user))}
}
