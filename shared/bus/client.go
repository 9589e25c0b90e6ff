package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/nats-io/nats.go"
	"k8s.io/utils/clock"

	"refit.dev/shared/telemetry"
)

// traceHeader is in lower case because NATS headers are case-sensitive and W3C spells it so.
const traceHeader = "traceparent"

// Config says how to reach NATS.
type Config struct {
	// URL is one or more server addresses, separated by commas.
	URL          string
	PasswordFile string
	CAFile       string
}

// Client is one service's connection to the bus. It is usable whether or not NATS is up.
type Client struct {
	service Service
	conn    *nats.Conn
	clock   clock.Clock
	log     logr.Logger
	events  *outbox
}

// Connect returns at once, and keeps trying to reach NATS for as long as the client lives.
func Connect(service Service, config Config, clk clock.Clock, log logr.Logger) (*Client, error) {
	options := []nats.Option{
		nats.Name("refit-" + string(service)),
		nats.CustomInboxPrefix(InboxPrefix(string(service))),
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(time.Second),
		// A server that has not loaded its users yet refuses the login. By default the client would then give up for good.
		nats.IgnoreAuthErrorAbort(),
		// Progress and verdicts are sent again when needed. Buffered ones would only arrive stale.
		nats.ReconnectBufSize(-1),
		nats.PingInterval(10 * time.Second),
		nats.ConnectHandler(func(*nats.Conn) { log.Info("Connected to NATS") }),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info("Reconnected to NATS") }),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Error(err, "Lost NATS; gated rollouts wait until it is back")
			}
		}),
		nats.ReconnectErrHandler(reportChanges(log)),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Error(err, "NATS reported an error") }),
	}
	if config.PasswordFile != "" {
		options = append(options, nats.UserInfoHandler(credentials(service, config.PasswordFile, log)))
	}
	if config.CAFile != "" {
		options = append(options, nats.RootCAs(config.CAFile))
	}
	conn, err := nats.Connect(config.URL, options...)
	if err != nil {
		return nil, fmt.Errorf("setting up the NATS client: %w", err)
	}
	events, err := newOutbox(conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Client{service: service, conn: conn, clock: clk, log: log, events: events}, nil
}

// credentials reads the file on every attempt, so that a changed password needs no restart.
func credentials(service Service, file string, log logr.Logger) nats.UserInfoCB {
	return func() (string, string) {
		password, err := os.ReadFile(file)
		if err != nil {
			log.Error(err, "Cannot read the NATS password")
		}
		return string(service), strings.TrimSpace(string(password))
	}
}

// reportChanges logs why connecting fails, once for each cause and not at every retry.
func reportChanges(log logr.Logger) nats.ConnErrHandler {
	var last string
	return func(_ *nats.Conn, err error) {
		if err != nil && err.Error() != last {
			last = err.Error()
			log.Info("Cannot reach NATS; still trying", "cause", last)
		}
	}
}

// Connected reports whether NATS is reachable now.
func (c *Client) Connected() bool { return c.conn.IsConnected() }

// Close ends the connection.
func (c *Client) Close() { c.conn.Close() }

// SendProgress reports on a run. Delivery is not guaranteed.
func (c *Client) SendProgress(ctx context.Context, progress Progress) error {
	progress.Version = formatVersion
	return publish(ctx, c.conn, progress)
}

// SendVerdict tells a rollout of a decision. Delivery is not guaranteed.
func (c *Client) SendVerdict(ctx context.Context, verdict Verdict) error {
	verdict.Version = formatVersion
	return publish(ctx, c.conn, verdict)
}

// OnProgress calls handle with every rollout's progress, until ctx ends.
func (c *Client) OnProgress(ctx context.Context, handle func(context.Context, Progress)) error {
	return subscribe(ctx, c, progressSubject(anyToken, anyToken), handle)
}

// OnWorkloadProgress calls handle with the progress of the rollouts that each have one workload.
func (c *Client) OnWorkloadProgress(ctx context.Context, handle func(context.Context, Progress)) error {
	return errors.Join(
		subscribe(ctx, c, progressSubject(KindInPlaceRollout, anyToken), handle),
		subscribe(ctx, c, progressSubject(KindCanary, anyToken), handle),
	)
}

// OnVerdict calls handle with the verdicts for one kind of rollout, until ctx ends.
func (c *Client) OnVerdict(ctx context.Context, kind string, handle func(context.Context, Verdict)) error {
	return subscribe(ctx, c, verdictSubject(kind, anyToken), handle)
}

// OnInjectorEvent calls handle with the injector's events about one kind of rollout, until ctx ends.
func (c *Client) OnInjectorEvent(ctx context.Context, kind string, handle func(context.Context, Event)) error {
	return subscribe(ctx, c, eventSubject(Injector, anyToken, kind, anyToken), handle)
}

func encode[M message](ctx context.Context, m M) (*nats.Msg, error) {
	data, err := json.Marshal(m)
	if err != nil {
		return nil, fmt.Errorf("encoding a message: %w", err)
	}
	_, subject := m.header()
	msg := nats.NewMsg(subject)
	msg.Data = data
	if parent := telemetry.TraceParent(ctx); parent != "" {
		msg.Header.Set(traceHeader, parent)
	}
	return msg, nil
}

func publish[M message](ctx context.Context, conn *nats.Conn, m M) error {
	msg, err := encode(ctx, m)
	if err != nil {
		return err
	}
	if err := conn.PublishMsg(msg); err != nil {
		return fmt.Errorf("publishing to %s: %w", msg.Subject, err)
	}
	return nil
}

func subscribe[M message](ctx context.Context, c *Client, subject string, handle func(context.Context, M)) error {
	subscription, err := c.conn.Subscribe(subject, func(msg *nats.Msg) {
		m, err := decode[M](msg.Subject, msg.Data)
		if err != nil {
			c.log.Error(err, "Ignoring a message", "subject", msg.Subject)
			return
		}
		handle(telemetry.Resume(ctx, msg.Header.Get(traceHeader)), m)
	})
	if err != nil {
		return fmt.Errorf("subscribing to %s: %w", subject, err)
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	return nil
}
