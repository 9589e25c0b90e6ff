// Command mesh is a proxy that can be upgraded hot: a new copy takes the listening socket from the
// old one, which finishes its requests, so that no client notices.
//
// "mesh await" is the container's postStart hook. It returns once this copy has taken over, or at
// once if the copy is idle. Until then the kubelet does not call the container ready.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// crashDelay lets the container be seen running, as one that fails while it starts up would be.
	crashDelay = 300 * time.Millisecond
	// drainLimit is how long a stopping copy waits for its clients.
	drainLimit = 10 * time.Second
	awaitLimit = time.Minute
)

var errCrashed = errors.New("crashing, as this image is built to")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := command(ctx, os.Args[1:], os.Getenv)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func command(ctx context.Context, args []string, getenv func(string) string) error {
	own, err := readSettings(getenv)
	switch {
	case err != nil:
		return err
	case len(args) == 0:
		return run(ctx, own)
	case len(args) == 1 && args[0] == "await":
		return await(ctx, own)
	default:
		return fmt.Errorf("the only argument is await, not %q", args)
	}
}

func run(ctx context.Context, own settings) error {
	if own.idle() {
		log.Printf("%s is idle at version %d, beside version %d", own.identity, own.version, own.peer)
		<-ctx.Done()
		return nil
	}
	socket, old, err := acquire(ctx, own)
	if err != nil {
		return err
	}
	if old != nil {
		defer old.Close()
	}
	server := newServer(own, socket)
	defer server.stop(context.WithoutCancel(ctx))

	// Whatever can go wrong in starting up belongs here, while the old copy still serves.
	if own.crash {
		time.Sleep(crashDelay)
		return errCrashed
	}
	if old != nil {
		old.relieve()
	}
	if err := server.resume(); err != nil {
		return err
	}
	log.Printf("%s serves at version %d", own.identity, own.version)
	return offer(ctx, own.controlPath(own.version), server)
}

// await waits for the control socket to appear, which a copy opens only once it is serving.
func await(ctx context.Context, own settings) error {
	if own.idle() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, awaitLimit)
	defer cancel()
	retry := time.NewTicker(10 * time.Millisecond)
	defer retry.Stop()
	for {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", own.controlPath(own.version))
		if err == nil {
			return conn.Close()
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("version %d has not taken over: %w", own.version, err)
		case <-retry.C:
		}
	}
}
