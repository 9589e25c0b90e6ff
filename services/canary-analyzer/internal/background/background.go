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

// Jobs has at most one job for each object. Jobs are only in memory: after a restart the next reconcile starts them
// again. The controller must watch Jobs as a source, which enqueues an object when its job ends.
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

// Await does not block. If the object has no job for this purpose, it starts work and cancels any other job of the
// object's. Once the job has ended it returns the result, and goes on doing so until Forget is called.
func (j *Jobs[Result]) Await(
	ctx context.Context,
	key types.NamespacedName,
	purpose string,
	work func(context.Context) Result,
) (result Result, done bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if current := j.jobs[key]; current != nil {
		if current.purpose == purpose {
			return current.result, current.done
		}
		current.cancel()
	}
	// A reconcile's context is cancelled only when its controller stops, so the job can outlast the reconcile.
	ctx, cancel := context.WithCancel(ctx)
	started := &job[Result]{purpose: purpose, cancel: cancel}
	j.jobs[key] = started
	go func() {
		defer cancel()
		result := work(ctx)
		j.mu.Lock()
		defer j.mu.Unlock()
		started.result = result
		started.done = true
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
