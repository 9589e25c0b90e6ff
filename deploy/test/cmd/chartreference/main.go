// Command chartreference writes what an operator looks up to configure the chart: the page of its values, and
// the account that an existing NATS needs.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"refit.dev/deploy/images/chart"
	"refit.dev/deploy/images/natsaccess"
	"refit.dev/deploy/test/toolchain"
	"refit.dev/shared/bus"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "chartreference:", err)
		os.Exit(1)
	}
}

func run() error {
	root, err := toolchain.RepoRoot()
	if err != nil {
		return err
	}
	values, err := os.ReadFile(filepath.Join(chart.Dir(root), "values.yaml"))
	if err != nil {
		return err
	}
	page, err := reference(values)
	if err != nil {
		return fmt.Errorf("in the chart's values.yaml: %w", err)
	}
	return errors.Join(
		os.WriteFile(filepath.Join(root, "docs", "reference", "values.md"), []byte(page), 0o644),
		os.WriteFile(filepath.Join(chart.Dir(root), "files", "nats-account.conf"),
			[]byte(natsaccess.AccountConfig(bus.Accounts())), 0o644),
	)
}
