// Package handback undoes what only a running Refit would otherwise undo: its admission, its holds on
// workloads, the gates that keep pods out of service, and its finalizers.
//
// It ships nothing that a Gate has not passed. It can be run again at any point, and a Refit that comes
// back afterwards carries on from what it finds.
package handback

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/patches"
)

// pageSize keeps a cluster's pods from all being in memory at once.
const pageSize = 500

// Report is what was done, and what the user has to see to.
type Report struct {
	Released []Entry `json:"released"`
	Left     []Entry `json:"left"`
}

// Entry says something of one object.
type Entry struct {
	Object  string `json:"object"`
	Message string `json:"message"`
}

// Installation works on one cluster.
type Installation struct {
	Client client.Client
	Clock  clock.Clock
	// RefitNamespace is Refit's own. Namespaces are those to look in; none means all.
	RefitNamespace string
	Namespaces     []string
}

type job struct {
	Installation
	rollouts rollouts
	report   Report
	// validated names the resources that admission was set up to validate.
	validated []string
}

// Run goes on past an object that it cannot change, since every other one is worth releasing.
func (r Installation) Run(ctx context.Context) (Report, error) {
	j := &job{Installation: r, report: Report{Released: []Entry{}, Left: []Entry{}}}
	err := j.endAdmission(ctx)
	if err != nil {
		return j.report, err
	}
	// A workload's controller waits for drained pods, so they go first.
	err = errors.Join(j.handBackPods(ctx), j.eachWorkload(ctx, j.handBackWorkload))
	if err != nil {
		// A rollout that is being deleted is the only record of what its workload may not ship.
		return j.report, err
	}
	err = j.removeFinalizers(ctx)
	return j.report, err
}

// endAdmission first moves into their specs the holds that have to stay. Admission is all that enforces a hold, so a
// workload's controller would otherwise roll out a rejected template as soon as admission stopped.
func (j *job) endAdmission(ctx context.Context) (err error) {
	if err := j.removeWorkloadWebhooks(ctx); err != nil {
		return err
	}
	if j.rollouts, err = j.readRollouts(ctx); err != nil {
		return err
	}
	if err := j.eachWorkload(ctx, j.keepHold); err != nil {
		return err
	}
	return j.removeAllWebhooks(ctx)
}

func (j *job) name(object client.Object) string {
	kind, _ := j.Client.GroupVersionKindFor(object)
	name := strings.ToLower(kind.Kind) + "/" + object.GetName()
	if object.GetNamespace() == "" {
		return name
	}
	return name + " in " + object.GetNamespace()
}

func (j *job) reportDone(object client.Object, message string) {
	j.report.Released = append(j.report.Released, Entry{j.name(object), message})
}

func (j *job) reportLeft(object client.Object, message string) {
	j.report.Left = append(j.report.Left, Entry{j.name(object), message})
}

// each visits the objects of a namespaced kind.
func (j *job) each(
	ctx context.Context,
	list client.ObjectList,
	visit func(client.Object) error,
	options ...client.ListOption,
) (err error) {
	if len(j.Namespaces) == 0 {
		return j.pages(ctx, list, visit, options...)
	}
	for _, namespace := range j.Namespaces {
		err = errors.Join(err, j.pages(ctx, list, visit, append(slices.Clone(options), client.InNamespace(namespace))...))
	}
	return err
}

func (j *job) pages(
	ctx context.Context,
	empty client.ObjectList,
	visit func(client.Object) error,
	options ...client.ListOption,
) (failure error) {
	for next := ""; ; {
		list, _ := empty.DeepCopyObject().(client.ObjectList)
		err := j.Client.List(ctx, list, append(slices.Clone(options), client.Limit(pageSize), client.Continue(next))...)
		if err != nil {
			return errors.Join(failure, err)
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(client.Object); ok {
				failure = errors.Join(failure, visit(object))
			}
			return nil
		})
		if next = list.GetContinue(); next == "" {
			return failure
		}
	}
}

// conflictBackoff lasts about ten seconds. A workload's controller writes its status many times in a row once its
// pods are back in service, and client-go's default would give up in the middle of that.
func conflictBackoff() wait.Backoff {
	return wait.Backoff{Duration: 20 * time.Millisecond, Factor: 1.5, Jitter: 0.2, Steps: 14}
}

// retryOnConflict runs change until it meets no conflict, reading object again before each further try.
func (j *job) retryOnConflict(ctx context.Context, object client.Object, change func() error) error {
	key, name, first := client.ObjectKeyFromObject(object), j.name(object), true
	err := retry.RetryOnConflict(conflictBackoff(), func() error {
		if !first {
			if err := j.Client.Get(ctx, key, object); err != nil {
				return err
			}
		}
		first = false
		return change()
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("releasing %s: %w", name, err)
	}
	return nil
}

// patch sends what edit changes of object, unless object has changed since it was read.
func patch[T client.Object](ctx context.Context, writer client.Writer, object T, edit func(T)) error {
	before, _ := object.DeepCopyObject().(client.Object)
	edit(object)
	return writer.Patch(ctx, object, patches.IfUnchanged(before))
}
