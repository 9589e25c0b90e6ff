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
	// A notice is tried again after a tenth of its age, within these bounds, until it has lapsed.
	minRetry, maxRetry = time.Second, time.Minute
	lapsesAfter        = 7 * 24 * time.Hour
	// maxNotices keeps status small while a provider is down. The oldest go first.
	maxNotices = 64
)

// Post adds a notice for each alert that subscribes to its severity. cause tells it from every other.
func Post(
	notices []refit.Notice,
	alerts []refit.Alert,
	cause string,
	severity refit.Severity,
	message string,
	now time.Time,
) []refit.Notice {
	for i, alert := range alerts {
		if alert.Severity.Includes(severity) {
			notice := refit.Notice{
				ID:       cause + "/" + strconv.Itoa(i),
				Alert:    alert.Name,
				Severity: severity,
				Message:  message,
				At:       metav1.NewTime(now),
			}
			if alert.ProviderRef.Name != "" {
				notice.ProviderRef = &alert.ProviderRef
			}
			notices = append(notices, notice)
		}
	}
	return notices[max(0, len(notices)-maxNotices):]
}

// Round is one attempt at an object's notices.
type Round struct {
	// failures holds each notice that was tried, by its ID, with why it was not delivered or "".
	failures map[string]string
	began    time.Time
}

// Outbox delivers the notices in objects' status, each at least once.
type Outbox struct {
	background.Jobs[Round]
	Sender Sender
}

// Letter is what an object's notices have in common.
type Letter struct {
	Key types.NamespacedName
	// From is the namespace that their providers are referred to from.
	From   string
	Author string
	Fields []Field
}

// Deliver works on notices in the background. It returns those that are left, for the caller to store,
// and when to call again if nothing else happens, or zero.
func (o *Outbox) Deliver(
	ctx context.Context,
	letter Letter,
	notices []refit.Notice,
	now time.Time,
) ([]refit.Notice, time.Duration) {
	if len(notices) == 0 {
		o.Forget(letter.Key)
		return nil, 0
	}
	pending := slices.Clone(notices)
	round, done := o.Await(
		ctx,
		letter.Key,
		"",
		func(ctx context.Context) Round { return Round{o.Sender.round(ctx, letter, pending), now} },
	)
	if !done {
		return notices, 0
	}
	var left []refit.Notice
	stored, fresh := true, false
	for _, notice := range notices {
		failure, tried := round.failures[notice.ID]
		switch {
		case !tried:
			left, fresh = append(left, notice), true
		case failure == "" || now.Sub(notice.At.Time) > lapsesAfter:
			stored = false
		default:
			notice.Failure = failure
			left = append(left, notice)
		}
	}
	// The round is kept until status shows it, or a write that failed would have it sent again.
	if !stored {
		return left, minRetry
	}
	if wait := round.began.Add(min(max(now.Sub(left[0].At.Time)/10, minRetry), maxRetry)).Sub(now); wait > 0 && !fresh {
		return left, wait
	}
	o.Forget(letter.Key)
	return left, time.Millisecond
}

// round keeps each provider's notices in order, by stopping at its first failure.
func (s Sender) round(ctx context.Context, letter Letter, notices []refit.Notice) map[string]string {
	failures, down := map[string]string{}, map[string]string{}
	for _, notice := range notices {
		if down[notice.Alert] == "" {
			if err := s.deliver(ctx, letter, notice); err != nil {
				down[notice.Alert] = err.Error()
				telemetry.Log(ctx).Info("An alert was not delivered; still trying", "alert", notice.Alert, "cause", err.Error())
			}
		}
		failures[notice.ID] = down[notice.Alert]
	}
	return failures
}

func (s Sender) deliver(ctx context.Context, letter Letter, notice refit.Notice) (err error) {
	channel := s.Own
	if notice.ProviderRef != nil {
		if channel, err = s.Channel(ctx, letter.From, *notice.ProviderRef); err != nil {
			return err
		}
	}
	if err := s.Send(
		ctx,
		channel,
		Message{Author: letter.Author, Text: notice.Message, Severity: notice.Severity, Fields: letter.Fields},
	); err != nil {
		return fmt.Errorf("posting to %s: %w", channel.Type, err)
	}
	return nil
}
