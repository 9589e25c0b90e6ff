// Command probe is the health check of images that have no shell. It fails unless every URL that it
// is given answers 200.
package main

import (
	"context"
	"fmt"
	"os"

	"refit.dev/deploy/test/stack/process"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: probe URL...")
		os.Exit(1)
	}
	for _, url := range os.Args[1:] {
		if err := process.HTTPOK(url)(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}
