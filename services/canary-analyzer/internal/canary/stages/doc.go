// Package stages decides what a Canary does next. It is pure: Decide takes a Snapshot of the cluster and returns the
// Canary's next status, with a Plan of what the cluster should look like.
//
// The terms are Flagger's. The target is the user's workload, and the primary is Refit's copy of it, which serves the
// stable revision. During a run the target's pods run the candidate, and are called the canary.
//
// A run is a sequence of stages, stored in status.run.stage. A stage ends when the cluster looks as it asks.
//
//	Initialization  Copying, Switching, Stopping                            initialize.go
//	Start           Confirming, Recycling, Starting                         start.go
//	Analysis        Analysing                                               analyse.go, confirm.go
//	Promotion       Covering, Updating                                      promote.go
//	Every end       Returning, Draining, Stopping, Closing, then Ended      finish.go
//	Deletion        Restoring, HandingBack                                  deletion.go
//
// Traffic always moves in the same order, so that no request is lost: the pods that will get it are ready, the route
// changes, the proxies get time to drain, and only then are the other pods removed.
//
// Start reading at decide.go.
package stages
