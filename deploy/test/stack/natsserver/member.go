package natsserver

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats-server/v2/server"
)

// member is one server, alone or in a cluster.
type member struct {
	options *server.Options
	logPath string
	// running is nil while it is stopped.
	running *server.Server
	log     *logFile
}

func (m *member) start(ctx context.Context) error {
	if m.running != nil {
		return nil
	}
	// A server writes to the options that it is given.
	instance, err := server.NewServer(m.options.Clone())
	if err != nil {
		return fmt.Errorf("configuring NATS: %w", err)
	}
	if m.log, err = openLog(m.logPath, m.options.ServerName); err != nil {
		return err
	}
	instance.SetLogger(m.log, false, false)
	m.running = instance
	instance.Start()
	for {
		if err := errors.Join(m.log.failure(), ctx.Err()); err != nil {
			m.stop()
			return fmt.Errorf("starting NATS: %w", err)
		}
		if instance.ReadyForConnections(readyPoll) {
			return nil
		}
	}
}

func (m *member) stop() {
	if m.running == nil {
		return
	}
	m.running.Shutdown()
	m.running.WaitForShutdown()
	m.log.close()
	m.running = nil
}
