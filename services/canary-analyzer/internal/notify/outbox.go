package notify

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/services/canary-analyzer/internal/background"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/telemetry"
)

const (
	// A failed alert is tried again after a tenth of its age, within minRetry and maxRetry.
	minRetry = time.Second
	maxRetry = time.Minute
	// giveUpAfter is the age at which an alert that still fails is dropped.
	giveUpAfter = 7 * 24 * time.Hour
	// maxQueued keeps status small while a provider is down. The oldest alerts are dropped first.
	maxQueued = 64
)

// Occurrence is something that people may want an alert for.
type Occurrence struct {
	// ID distinguishes it from the object's other occurrences.
	ID       string
	Severity refit.Severity
	Message  string
	At       time.Time
}

// Queue adds to an object's status.notices an entry for each subscription that covers the occurrence's severity.
func Queue(queued []refit.Notice, subscriptions []refit.Alert, occurrence Occurrence) []refit.Notice {
	for i, subscription := range subscriptions {
		if !subscription.Severity.Includes(occurrence.Severity) {
			continue
		}
		notice := refit.Notice{
			ID:       occurrence.ID + "/" + strconv.Itoa(i),
			Alert:    subscription.Name,
			Severity: occurrence.Severity,
			Message:  occurrence.Message,
			At:       metav1.NewTime(occurrence.At),
		}
		if subscription.ProviderRef.Name != "" {
			notice.ProviderRef = &subscription.ProviderRef
		}
		queued = append(queued, notice)
	}
	return queued[max(0, len(queued)-maxQueued):]
}

// Attempt is one try at sending all of an object's queued alerts.
type Attempt struct {
	// failures has an entry for each alert that was tried, by its ID. It is empty if the alert was delivered.
	failures map[string]string
	began    time.Time
}

// Outbox delivers the alerts that are queued in objects' statuses, each at least once.
type Outbox struct {
	background.Jobs[Attempt]
	Sender Sender
}

// Origin is what all the alerts of one object have in common.
type Origin struct {
	Key types.NamespacedName
	// Namespace is where references to AlertProviders are resolved from.
	Namespace string
	Author    string
	Fields    []Field
}

// Deliver sends an object's queued alerts in the background. It returns those that remain, for the caller to store.
// It also returns how soon to call it again, or zero if the end of the background job will cause a reconcile.
func (o *Outbox) Deliver(
	ctx context.Context,
	origin Origin,
	queued []refit.Notice,
	now time.Time,
) (remaining []refit.Notice, retryIn time.Duration) {
	if len(queued) == 0 {
		o.Forget(origin.Key)
		return nil, 0
	}
	toSend := slices.Clone(queued)
	attempt, done := o.Await(ctx, origin.Key, "", func(ctx context.Context) Attempt {
		return Attempt{failures: o.Sender.sendAll(ctx, origin, toSend), began: now}
	})
	if !done {
		return queued, 0
	}

	remaining, hasUntried := attempt.remaining(queued, now)
	// The attempt is remembered until the stored status no longer has what it delivered. If that write failed and the
	// attempt were forgotten, the alerts would be sent twice.
	if len(remaining) < len(queued) {
		return remaining, minRetry
	}
	backoff := min(max(now.Sub(remaining[0].At.Time)/10, minRetry), maxRetry)
	if wait := attempt.began.Add(backoff).Sub(now); wait > 0 && !hasUntried {
		return remaining, wait
	}
	o.Forget(origin.Key)
	return remaining, time.Millisecond
}

// remaining returns the alerts that the attempt did not deliver, and whether any was queued after it began.
func (a Attempt) remaining(queued []refit.Notice, now time.Time) (remaining []refit.Notice, hasUntried bool) {
	for _, notice := range queued {
		failure, tried := a.failures[notice.ID]
		if !tried {
			remaining = append(remaining, notice)
			hasUntried = true
		} else if failure != "" && now.Sub(notice.At.Time) <= giveUpAfter {
			notice.Failure = failure
			remaining = append(remaining, notice)
		}
	}
	return remaining, hasUntried
}

// sendAll keeps each subscription's alerts in order, by sending none after the first that fails.
func (s Sender) sendAll(ctx context.Context, origin Origin, notices []refit.Notice) map[string]string {
	failureByID, failureBySubscription := map[string]string{}, map[string]string{}
	for _, notice := range notices {
		if failureBySubscription[notice.Alert] == "" {
			if err := s.sendOne(ctx, origin, notice); err != nil {
				failureBySubscription[notice.Alert] = err.Error()
				telemetry.Log(ctx).Info("An alert was not delivered; still trying", "alert", notice.Alert, "cause", err.Error())
			}
		}
		failureByID[notice.ID] = failureBySubscription[notice.Alert]
	}
	return failureByID
}

func (s Sender) sendOne(ctx context.Context, origin Origin, notice refit.Notice) error {
	channel := s.Default
	if notice.ProviderRef != nil {
		var err error
		channel, err = s.Channel(ctx, origin.Namespace, *notice.ProviderRef)
		if err != nil {
			return err
		}
	}
	message := Message{Author: origin.Author, Text: notice.Message, Severity: notice.Severity, Fields: origin.Fields}
	if err := s.Send(ctx, channel, message); err != nil {
		return fmt.Errorf("posting to %s: %w", channel.Type, err)
	}
	return nil
}
