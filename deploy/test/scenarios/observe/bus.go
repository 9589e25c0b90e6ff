package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/shared/bus"
)

// Bus listens to NATS as an operator would.
type Bus struct {
	conn *nats.Conn

	mu       sync.Mutex
	subjects map[string]bool
}

// Listen follows the bus until ctx ends. heard, if set, is called with each event.
func Listen(ctx context.Context, cluster access.Cluster, heard func(bus.Event)) (*Bus, error) {
	conn, err := nats.Connect(cluster.NATSURL, cluster.NATSOptions...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	context.AfterFunc(ctx, conn.Close)
	b := &Bus{conn: conn, subjects: map[string]bool{}}
	// Events are read from the stream, once it exists, and not by subscribing. With a subscriber, a publisher could
	// not tell that the stream is missing, and each publish would wait for a timeout.
	for _, subject := range []string{"refit.progress.>", "refit.verdict.>"} {
		if _, err := conn.Subscribe(subject, func(msg *nats.Msg) { b.note(msg.Subject) }); err != nil {
			return nil, fmt.Errorf("subscribing to %s: %w", subject, err)
		}
	}
	if err := conn.Flush(); err != nil {
		return nil, fmt.Errorf("subscribing: %w", err)
	}
	// The error is dropped, because a failure shows up as missing events.
	go func() { _ = user.Await(ctx, func(ctx context.Context) error { return b.readStream(ctx, heard) }) }()
	return b, nil
}

func (b *Bus) readStream(ctx context.Context, heard func(bus.Event)) error {
	js, err := jetstream.New(b.conn)
	if err != nil {
		return err
	}
	stream, err := js.Stream(ctx, bus.EventStream)
	if err != nil {
		return err
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
	if err != nil {
		return err
	}
	consuming, err := consumer.Consume(func(msg jetstream.Msg) {
		var event bus.Event
		if json.Unmarshal(msg.Data(), &event) != nil {
			return
		}
		if heard != nil {
			heard(event)
		}
		b.note(msg.Subject())
	})
	if err == nil {
		context.AfterFunc(ctx, consuming.Stop)
	}
	return err
}

func (b *Bus) note(subject string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subjects[subject] = true
}

// Carried waits until the bus has carried a message under each of these subject prefixes.
func (b *Bus) Carried(ctx context.Context, prefixes ...string) error {
	return user.Await(ctx, func(context.Context) error {
		b.mu.Lock()
		defer b.mu.Unlock()
		missing := slices.Clone(prefixes)
		for subject := range b.subjects {
			missing = slices.DeleteFunc(missing, func(prefix string) bool { return strings.HasPrefix(subject, prefix) })
		}
		if len(missing) > 0 {
			return fmt.Errorf("the bus has carried nothing under %v", missing)
		}
		return nil
	})
}
