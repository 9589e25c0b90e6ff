// Package background runs a controller's slow calls outside its workers, so that a server that hangs
// delays only the object that uses it.
package background

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Jobs holds at most one job for each object. Losing one costs only time. The zero value is ready to be
// watched as a source, which wakes the controller when a job ends.
type Jobs[Result any] struct {
	mu    sync.Mutex
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
	jobs  map[types.NamespacedName]*job[Result]
}

type job[Result any] struct {
	purpose string
	cancel  context.CancelFunc
	done    bool
	result  Result
}

// Start implements source.Source.
func (j *Jobs[Result]) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queue, j.jobs = queue, map[types.NamespacedName]*job[Result]{}
	return nil
}

// Await returns the result of the object's job, and goes on doing so until Forget. If there is no job for
// this purpose it starts work, in place of any other.
func (j *Jobs[Result]) Await(
	ctx context.Context,
	key types.NamespacedName,
	purpose string,
	work func(context.Context) Result,
) (result Result, done bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.jobs[key]; current != nil && current.purpose == purpose {
		return current.result, current.done
	} else if current != nil {
		current.cancel()
	}
	// A pass's context lasts as long as its controller does.
	ctx, cancel := context.WithCancel(ctx)
	started := &job[Result]{purpose: purpose, cancel: cancel}
	j.jobs[key] = started
	go func() {
		defer cancel()
		result := work(ctx)
		j.mu.Lock()
		defer j.mu.Unlock()
		started.result, started.done = result, true
		j.queue.Add(reconcile.Request{NamespacedName: key})
	}()
	return result, false
}

// Forget drops the object's job, ending it if it still runs.
func (j *Jobs[Result]) Forget(key types.NamespacedName) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.jobs[key]; current != nil {
		current.cancel()
		delete(j.jobs, key)
	}
}
