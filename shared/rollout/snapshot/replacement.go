package snapshot

// Replacement says how a workload's pods are replaced when they cannot be updated in place.
type Replacement struct {
	// Required, if set, says why pods are replaced even if none of them has an obstacle of its own.
	Required string
	Identity Identity
	// MaxSurge is how many pods there may be above the workload's size, and MaxUnavailable how many available ones
	// may be missing from it. At least one of the two is not zero.
	MaxSurge, MaxUnavailable int
	// Recreate is set if two revisions must never run at once.
	Recreate bool
	// OnDelete is set if only the user takes pods forward, by deleting them. Rollbacks do not wait for that.
	OnDelete bool
	// Terminating counts the pods that are being deleted. They are not in Input.Pods.
	Terminating int
	// Unstarted counts the pods that a StatefulSet will not create until an unready pod ahead of them is ready.
	Unstarted int
	// CreateRefused is set if the API server refuses new pods of the desired revision, as it does over a quota.
	CreateRefused bool
}

// Identity is what a pod shares with its replacement.
type Identity int

const (
	// Interchangeable pods, a Deployment's, share nothing. Refit decides how many of each revision there are.
	Interchangeable Identity = iota
	// Ordinals are a StatefulSet's. Its pods are replaced one after another, in order.
	Ordinals
	// Nodes are a DaemonSet's.
	Nodes
)
