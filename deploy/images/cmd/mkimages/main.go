// Command mkimages writes Refit's images as archives that `docker load` and `ctr images import`
// take, or pushes the chart's to a registry. It needs only Go, and runs in the repository's root.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"refit.dev/deploy/images/archive"
	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/images/chart"
	"refit.dev/deploy/images/publish"
)

type options struct {
	output  string
	arch    string
	version string
	push    string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mkimages:", err)
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	var opts options
	command := &cobra.Command{
		Use:           "mkimages [group...]",
		Short:         fmt.Sprintf("Write image archives for the groups named, or for all of %v", catalog.Groups()),
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("push") && (opts.push == "" || len(args) > 0) {
				return errors.New(
					"--push needs a registry, as in make push REGISTRY=registry.example.com/refit, and takes no groups",
				)
			}
			groups, err := parseGroups(args)
			if err != nil {
				return err
			}
			return run(command.Context(), opts, groups, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&opts.output, "output", "", "directory for the archives (default: the repository's dist/images)")
	flags.StringVar(&opts.arch, "arch", runtime.GOARCH, "architecture, as in GOARCH")
	flags.StringVar(&opts.version, "version", "", "tag and version of the chart's images (default: its appVersion)")
	flags.StringVar(&opts.push, "push", "",
		"push the chart's images, for amd64 and arm64, to this `registry` and write no archives")
	command.MarkFlagsMutuallyExclusive("push", "arch")
	command.MarkFlagsMutuallyExclusive("push", "output")
	return command
}

func parseGroups(names []string) ([]catalog.Group, error) {
	if len(names) == 0 {
		return catalog.Groups(), nil
	}
	var groups []catalog.Group
	for _, name := range names {
		if !slices.Contains(catalog.Groups(), catalog.Group(name)) {
			return nil, fmt.Errorf("no group is called %q; there are %v", name, catalog.Groups())
		}
		groups = append(groups, catalog.Group(name))
	}
	return groups, nil
}

func run(ctx context.Context, opts options, groups []catalog.Group, progress io.Writer) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	if opts.output == "" {
		opts.output = catalog.DefaultOutput(root)
	}
	if opts.version == "" {
		if opts.version, err = chart.AppVersion(root); err != nil {
			return err
		}
	}
	if opts.push != "" {
		return push(ctx, root, opts, progress)
	}
	writer := archive.NewWriter(root, opts.arch)
	for _, group := range groups {
		dir := group.Dir(opts.output)
		for _, image := range group.Images(opts.version) {
			fmt.Fprintf(progress, "%-38s %s\n", image.Reference, filepath.Join(dir, image.File))
			if err := writer.Write(ctx, image, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func push(ctx context.Context, root string, opts options, progress io.Writer) error {
	publisher := publish.New(root, opts.push)
	for _, image := range catalog.Chart.Images(opts.version) {
		pushed, err := publisher.Push(ctx, image)
		if err != nil {
			return err
		}
		fmt.Fprintln(progress, pushed)
	}
	fmt.Fprintf(progress, "Install them with --set image.registry=%s --set-string image.tag=%s\n", opts.push, opts.version)
	return nil
}
