package rules

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Scope is what an Observer looks at.
type Scope struct {
	// Etcd is the URL of the cluster's etcd.
	Etcd string
	// Namespace contains the workload. The SidecarSet must have the same name, and no other SidecarSet's name may
	// begin with it, because keys are matched by prefix.
	Namespace string
	// Refit is Refit's own namespace.
	Refit string
}

// Observer records a History.
type Observer struct {
	etcd  etcd
	kinds kinds

	mu      sync.Mutex
	history History
	// live has the latest object under each key, because etcd's deletion events carry no object.
	live map[string]client.Object
	// reached is the revision up to which history is complete.
	reached int64
	// moved is closed to wake Await whenever reached, history or failure changes.
	moved   chan struct{}
	failure error
}

// Watch observes until ctx ends. It takes the images in the current specs as stable, so call it while no rollout is
// in progress.
func Watch(ctx context.Context, scope Scope) (*Observer, error) {
	o := &Observer{
		etcd:  etcd(scope.Etcd),
		kinds: kindsIn(scope),
		live:  map[string]client.Object{},
		moved: make(chan struct{}),
	}
	start, err := o.etcd.revision(ctx)
	if err != nil {
		return nil, err
	}
	var found []event
	for prefix := range o.kinds {
		entries, err := o.etcd.list(ctx, prefix, start)
		if err != nil {
			return nil, err
		}
		for _, stored := range entries {
			found = append(found, event{Entry: stored})
		}
	}
	slices.SortFunc(found, func(a, b event) int { return cmp.Compare(a.Entry.Revision, b.Entry.Revision) })
	if err := o.record(found); err != nil {
		return nil, err
	}
	o.history.Start, o.reached = start, start
	go func() {
		err := o.etcd.watch(ctx, start, o.record)
		o.mu.Lock()
		defer o.mu.Unlock()
		o.failure = err
		close(o.moved)
	}()
	return o, nil
}

func (o *Observer) record(events []event) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range events {
		key, write := string(e.Entry.Key), Write{Version: e.Entry.Revision, SeenAt: time.Now(), Gone: e.Type == "DELETE"}
		if write.Gone {
			write.Object = o.live[key]
			delete(o.live, key)
		} else if object, err := o.kinds.decode(e.Entry); err != nil {
			return err
		} else if object != nil {
			write.Object, o.live[key] = object, object
		}
		o.reached = write.Version
		if write.Object != nil {
			o.history.Writes = append(o.history.Writes, write)
		}
	}
	o.wake()
	return nil
}

// wake has Await look at the history again. The caller must hold the lock.
func (o *Observer) wake() {
	close(o.moved)
	o.moved = make(chan struct{})
}

// Edited says that the user wrote this version of an object. Any other change of a spec breaks a rule.
func (o *Observer) Edited(object client.Object) {
	// The API server's resource versions are etcd revisions, so parsing cannot fail.
	version, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.history.Edits = append(o.history.Edits, version)
}

// Applied is Edited for a manifest that the user applied.
func (o *Observer) Applied(apply Apply) {
	o.Edited(apply.Manifest)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.history.Applies = append(o.history.Applies, apply)
	// Refit may already have made its last write for this apply, so Await cannot count on another to wake it.
	if o.failure == nil {
		o.wake()
	}
}

// KillingAPIServer says that the API server is about to be killed.
func (o *Observer) KillingAPIServer() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.history.APIServerKilled = true
}

// Rested says that the rollouts are over. Whatever is done to Refit from now on must leave the pods alone.
func (o *Observer) Rested() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.history.Rest = o.reached
}

// History returns everything up to now.
func (o *Observer) History(ctx context.Context) (History, error) {
	return o.Await(ctx, func(History) bool { return true })
}

// Await calls done with the history so far, and again after each write or apply, until done returns true. With an
// error, it returns as much of the history as it has.
func (o *Observer) Await(ctx context.Context, done func(History) bool) (History, error) {
	now, err := o.etcd.revision(ctx)
	for shown := -1; ; {
		o.mu.Lock()
		history, reached, moved, failure := o.history, o.reached, o.moved, o.failure
		o.mu.Unlock()
		if err := cmp.Or(ctx.Err(), err, failure); err != nil {
			return history, err
		}
		if length := len(history.Writes) + len(history.Applies); reached >= now && length > shown {
			if shown = length; done(history) {
				return history, nil
			}
		}
		select {
		case <-ctx.Done():
		case <-moved:
		}
	}
}
