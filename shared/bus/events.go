package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// outboxSize bounds the memory that a NATS outage can cost. Beyond it the oldest events are dropped.
	outboxSize     = 4096
	publishTimeout = 2 * time.Second
	retryDelay     = 500 * time.Millisecond
	eventsMaxAge   = 7 * 24 * time.Hour
	eventsMaxBytes = 64 << 20
	eventsReplicas = 3
	// notClustered is the error with which a single server refuses a stream that has replicas.
	notClustered jetstream.ErrorCode = 10074
)

// outbox queues events for the stream, so that no caller ever waits for NATS.
type outbox struct {
	stream   jetstream.JetStream
	queue    chan *nats.Msg
	process  string
	sequence atomic.Int64
	dropped  atomic.Int64
}

func newOutbox(conn *nats.Conn) (*outbox, error) {
	stream, err := jetstream.New(conn)
	if err != nil {
		return nil, fmt.Errorf("setting up JetStream: %w", err)
	}
	return &outbox{stream: stream, queue: make(chan *nats.Msg, outboxSize), process: rand.Text()}, nil
}

// Announce queues an event and returns at once.
func (c *Client) Announce(ctx context.Context, event Event) {
	event.Version = formatVersion
	event.Service = c.service
	event.Time = c.clock.Now().UTC()
	event.Sequence = c.events.sequence.Add(1)
	msg, err := encode(ctx, event)
	if err != nil {
		c.log.Error(err, "Dropping an event")
		return
	}
	// The ID lets the stream discard a retry whose first attempt did arrive.
	msg.Header.Set(jetstream.MsgIDHeader, c.events.process+"-"+strconv.FormatInt(event.Sequence, 10))
	c.events.add(msg)
}

// DroppedEvents counts the events that were given up because NATS was away for too long.
func (c *Client) DroppedEvents() int64 { return c.events.dropped.Load() }

// DeliverEvents moves queued events to the stream until ctx ends, then sends what it quickly can.
func (c *Client) DeliverEvents(ctx context.Context) {
	var unsent *nats.Msg
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case msg := <-c.events.queue:
			if !c.deliver(ctx, msg) {
				unsent = msg
			}
		}
	}

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), publishTimeout)
	defer cancel()
	if !c.Connected() || (unsent != nil && !c.deliver(last, unsent)) {
		return
	}
	for len(c.events.queue) > 0 && last.Err() == nil {
		c.deliver(last, <-c.events.queue)
	}
}

// deliver tries until the stream has msg, and reports false if ctx ended first.
func (c *Client) deliver(ctx context.Context, msg *nats.Msg) bool {
	for reported := false; ; {
		if c.Connected() {
			err := c.events.store(ctx, msg)
			if err == nil {
				return true
			}
			if !reported && ctx.Err() == nil {
				reported = true
				c.log.Error(err, "Cannot store an event; still trying")
			}
		}
		select {
		case <-ctx.Done():
			return false
		case <-c.clock.After(retryDelay):
		}
	}
}

func (o *outbox) add(msg *nats.Msg) {
	for {
		select {
		case o.queue <- msg:
			return
		default:
		}
		select {
		case <-o.queue:
			o.dropped.Add(1)
		default:
		}
	}
}

func (o *outbox) store(ctx context.Context, msg *nats.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	_, err := o.stream.PublishMsg(ctx, msg, jetstream.WithRetryAttempts(0))
	// A subscriber to the subject hides the "no responders" reply, so a missing stream can also
	// look like a timeout.
	if errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, context.DeadlineExceeded) {
		return o.createStreamAndStore(context.WithoutCancel(ctx), msg)
	}
	return err
}

func (o *outbox) createStreamAndStore(ctx context.Context, msg *nats.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	config := jetstream.StreamConfig{
		Name:     EventStream,
		Subjects: []string{EventSubjects},
		MaxAge:   eventsMaxAge,
		MaxBytes: eventsMaxBytes,
		Replicas: eventsReplicas,
	}
	// Three replicas are tried first, and one if the server is alone. A setting could be out of date: while one server is
	// scaled to three, a process that started before the change may be the one to create the stream.
	_, err := o.stream.CreateStream(ctx, config)
	if refusal, is := errors.AsType[*jetstream.APIError](err); is && refusal.ErrorCode == notClustered {
		config.Replicas = 1
		_, err = o.stream.CreateStream(ctx, config)
	}
	// An operator may have created the stream with other limits, which are kept.
	if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return fmt.Errorf("creating stream %s: %w", EventStream, err)
	}
	_, err = o.stream.PublishMsg(ctx, msg)
	return err
}
