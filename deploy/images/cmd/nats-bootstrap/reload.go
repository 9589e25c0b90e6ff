package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// reloader makes a NATS server in the same process namespace serve a renewed certificate. The server reads its
// certificate only at start-up and on SIGHUP, so without the signal it would serve the old one until that expires.
// https://docs.nats.io/running-a-nats-service/nats_admin/signals
type reloader struct {
	certificate string
	pidFile     string
	interval    time.Duration
	log         io.Writer
}

func reloadCommand() *cobra.Command {
	r := reloader{interval: 10 * time.Second, log: os.Stderr}
	command := &cobra.Command{
		Use:   "reload",
		Short: "Signal the NATS server whenever its certificate changes",
		Args:  cobra.NoArgs,
		Run:   func(command *cobra.Command, _ []string) { r.run(command.Context()) },
	}
	command.Flags().StringVar(&r.certificate, "certificate", "", "file to watch")
	command.Flags().StringVar(&r.pidFile, "pid-file", "", "file to which the server writes its process ID")
	for _, flag := range []string{"certificate", "pid-file"} {
		cobra.CheckErr(command.MarkFlagRequired(flag))
	}
	return command
}

// run returns when ctx ends. It polls, because the kubelet updates a Secret's volume by swapping a symbolic link,
// which a watch on the file would miss. The first poll always signals, because the certificate may have changed
// after the server read it and before this container started.
func (r reloader) run(ctx context.Context) {
	ticker := time.NewTicker(r.interval)
	defer ticker.Stop()
	var loaded []byte
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		current, err := os.ReadFile(r.certificate)
		if err == nil && !bytes.Equal(current, loaded) {
			err = r.signal()
		}
		if err != nil {
			fmt.Fprintf(r.log, "Cannot have NATS reload %s; still trying: %v\n", r.certificate, err)
			continue
		}
		loaded = current
	}
}

// signal reads the process ID each time, because the server's container may have restarted.
func (r reloader) signal() error {
	text, err := os.ReadFile(r.pidFile)
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || pid <= 0 {
		return fmt.Errorf("%s has %q, which is not a process ID", r.pidFile, text)
	}
	server, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	defer func() { _ = server.Release() }()
	return server.Signal(syscall.SIGHUP)
}
