// Command nats is the NATS server, with one more flag: --reload-on. The server reads its certificate only
// when it is told to, and in a pod nothing tells it that an issuer has renewed that.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const reloadCheck = 10 * time.Second

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "nats-server:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("nats-server", flag.ExitOnError)
	watched := flags.String("reload-on", "", "Reload the configuration whenever this `file` changes.")
	options, err := server.ConfigureOptions(
		flags,
		args,
		server.PrintServerAndExit,
		func() { flags.Usage(); os.Exit(0) },
		server.PrintTLSHelpAndDie,
	)
	if err != nil || options.CheckConfig {
		return err
	}
	running, err := server.NewServer(options)
	if err != nil {
		return err
	}
	running.ConfigureLogger()
	running.Start()
	if *watched != "" {
		go reloadOn(ctx, running, *watched, reloadCheck)
	}
	running.WaitForShutdown()
	return nil
}
