// Command tool prints the path of a pinned program, fetching it first if need be.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"refit.dev/deploy/test/toolchain"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintf(os.Stderr, "usage: tool NAME...\nnames: %v\n", toolchain.Programs())
		os.Exit(2)
	}
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "tool:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cache, err := toolchain.Open(os.Stderr)
	if err != nil {
		return err
	}
	for _, name := range names {
		path, err := cache.Path(ctx, toolchain.Program(name))
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
