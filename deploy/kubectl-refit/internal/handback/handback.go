// Package handback implements `kubectl refit release`, which hands a cluster back to Kubernetes' own controllers while
// Refit is down. It removes what only a running Refit would otherwise remove: admission webhooks, holds, closed
// readiness gates and finalizers.
//
// It never lets a template roll out that a Gate has not passed. It is safe to run again after a failure, and a Refit
// that is started afterwards carries on from what it finds.
//
// Start with Installation.Run.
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

// Report lists what was handed back (Released), and what is left for the user to do (Left).
type Report struct {
	Released []Entry `json:"released"`
	Left     []Entry `json:"left"`
}

// Entry is one line of a Report.
type Entry struct {
	Object  string `json:"object"`
	Message string `json:"message"`
}

// Installation is a Refit that is installed in one cluster.
type Installation struct {
	Client client.Client
	Clock  clock.Clock
	// RefitNamespace is the namespace that Refit runs in.
	RefitNamespace string
	// Namespaces are the namespaces to hand back. If there are none, all are.
	Namespaces []string
}

// job is the state of one call of Run.
type job struct {
	Installation
	rollouts rollouts
	report   Report
	// validated lists the resources that the validating webhook covered, and so shows which APIs Refit served.
	validated []string
}

// Run hands the cluster back. If it cannot change one object it goes on with the others, and returns the errors at the
// end.
func (r Installation) Run(ctx context.Context) (Report, error) {
	j := &job{Installation: r, report: Report{Released: []Entry{}, Left: []Entry{}}}
	err := j.endAdmission(ctx)
	if err != nil {
		return j.report, err
	}
	// Pods come first, since a workload's controller would wait for drained pods to become ready.
	err = errors.Join(j.handBackPods(ctx), j.eachWorkload(ctx, j.handBackWorkload))
	if err != nil {
		// Keep the finalizers. A rollout that is being deleted is the only record of which templates were rejected, and
		// the next run of this command needs that record.
		return j.report, err
	}
	err = j.removeFinalizers(ctx)
	return j.report, err
}

// endAdmission removes Refit's admission webhooks. Only they enforce a hold, so it first moves each hold that has to
// stay into its workload's spec. Otherwise the workload's controller would roll out a rejected template at once.
func (j *job) endAdmission(ctx context.Context) (err error) {
	if err := j.removeWorkloadWebhooks(ctx); err != nil {
		return err
	}
	j.rollouts, err = j.readRollouts(ctx)
	if err != nil {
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

// each visits every object of a namespaced kind, in the namespaces that are being handed back.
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

// pages lists objects a page at a time, and visits each. An error from visit does not stop it.
func (j *job) pages(
	ctx context.Context,
	empty client.ObjectList,
	visit func(client.Object) error,
	options ...client.ListOption,
) (failure error) {
	next := ""
	for {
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
		next = list.GetContinue()
		if next == "" {
			return failure
		}
	}
}

// conflictBackoff lasts about ten seconds. A workload's controller writes its status many times in a row once its pods
// are back in service, and client-go's default backoff would give up in the middle of that.
func conflictBackoff() wait.Backoff {
	return wait.Backoff{Duration: 20 * time.Millisecond, Factor: 1.5, Jitter: 0.2, Steps: 14}
}

// retryOnConflict runs change until it meets no conflict, and reads object again before each retry. An object that has
// been deleted needs no change, so NotFound is not an error.
func (j *job) retryOnConflict(ctx context.Context, object client.Object, change func() error) error {
	key, name := client.ObjectKeyFromObject(object), j.name(object)
	first := true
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
		return fmt.Errorf("handing back %s: %w", name, err)
	}
	return nil
}

// patch applies edit to object and sends the difference. It fails with a conflict if object is out of date.
func patch[T client.Object](ctx context.Context, writer client.Writer, object T, edit func(T)) error {
	before, _ := object.DeepCopyObject().(client.Object)
	edit(object)
	return writer.Patch(ctx, object, patches.IfUnchanged(before))
}
