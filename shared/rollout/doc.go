// Package rollout is the engine that SidecarSets and InPlaceRollouts share. It keeps a stable revision and a
// candidate, follows a Gate's verdicts, and moves pods between the two revisions.
//
// # One reconcile
//
// Start with Driver.Run in reconcile.go. One reconcile goes through these files:
//
//  1. cache.go: the controller calls CheckCache and Overlay, so that it does not act on a stale cache. In a large
//     fleet, selection.go tells it which pods to read. It describes the rollout and its pods in an Input, and calls
//     Run.
//  2. reconcile.go: Run gathers the Cluster, which has the latest verdict, the PodDisruptionBudgets and the results
//     of preflights. On a new leader, takeover.go looks for writes that the cache lacks.
//  3. decide.go: Decide turns the Input and the Cluster into a Decision. It makes no request.
//  4. store.go: the new status is stored before any pod is changed. events.go announces what changed in it.
//  5. budgets.go reserves the chosen pods in their PodDisruptionBudgets, podwrites.go patches them, and removals.go
//     evicts those that have to be recreated.
//  6. preflights.go creates the pods that test new images, and progress.go reports the run to the analyzer.
//  7. watches.go requeues the rollout when a verdict arrives or a pod changes.
//
// # The pipeline
//
// Decide runs five pipeline stages. Each is a package below this one, and changes nothing that an earlier one
// returned:
//
//	revisions  Which revision is stable, which is the candidate, and how many pods may run it?
//	assess     What state is each pod in?
//	plan       Which pods move next, within the disruption budgets?
//	strategy   Which writes and evictions move them?
//	status     What are users and the analyzer told?
//
// # One pod
//
// A verdict allows one pod, which revisions stores as the Goal's Quota. plan picks the pod. strategy first records on
// the pod that it is to be drained, and in a later reconcile patches its image. Package podupdate builds both patches,
// and sees from the pod's new container ID when the update is done.
//
// If the Gate rejects the candidate, revisions lists it as withdrawn. That makes the stable revision the pod's
// destination, and the same code updates the pod again. A rollback differs only in what it waits for: it ignores a
// pause and the partition, and a pod that the candidate broke needs no disruption budget.
package rollout
