// Command node runs the compose stack's kubernetes container: a real one-node cluster that can pull the examples'
// images.
//
// As "node traffic ADDRESS", it instead sends the demo's requests to a Service until its standard input is closed.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/scenarios/traffic"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	code, err := run(ctx, os.Args[1:])
	if ctx.Err() != nil {
		code = 0
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "node:", err)
		code = 1
	}
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string) (int, error) {
	switch {
	case len(args) == 2 && args[0] == "traffic":
		// Docker forwards no signals to a command that it execs, but does close its standard input.
		defer traffic.Generate(ctx, args[1])()
		_, err := io.Copy(io.Discard, os.Stdin)
		return 0, err
	case len(args) > 0:
		return 0, fmt.Errorf("usage: node [traffic ADDRESS], not %q", args)
	case sandbox.CurrentStage() == sandbox.Inside:
		return 0, serve(ctx)
	default:
		return sandbox.InitContainer(ctx)
	}
}
