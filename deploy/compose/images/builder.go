// Package images builds the compose stack's images from the repository, its pinned programs and this
// machine's container runtime. None starts from a base image, so no registry is ever asked.
package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/compose/rootfs"
	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/test/e2e/node"
	"refit.dev/deploy/test/toolchain"
	"refit.dev/shared/bus"
)

// Builder builds one project's images.
type Builder struct {
	// Root is the repository's.
	Root     string
	Project  string
	Tools    *toolchain.Cache
	Progress io.Writer
}

// recipe adds an image's files, except for the health probe, and sets its entrypoint.
type recipe func(context.Context, *engine.Image) error

func (b Builder) recipes() map[string]recipe {
	recipes := map[string]recipe{
		"kubernetes": b.kubernetes, "setup": b.setup, "customers": b.customers,
		"nats": b.nats, "prometheus": b.prometheus, "jaeger": b.jaeger,
	}
	for _, service := range bus.Services() {
		recipes[string(service)] = b.service
	}
	return recipes
}

// Containers lists the containers that have an image, which is all of them.
func Containers() []string { return slices.Sorted(maps.Keys(Builder{}.recipes())) }

// Check returns an error for the first thing that the images need and this machine lacks.
func Check() error {
	if runtime.GOOS != "linux" {
		return errors.New(
			"the compose stack takes its container runtime from this machine, and so needs Linux; make dev runs anywhere",
		)
	}
	if _, err := exec.LookPath("ip"); err != nil {
		return errors.New("ip is not on the PATH: install iproute2")
	}
	return node.Check()
}

// Build gives the engine the images of some containers. It leaves alone those that have not changed.
func (b Builder) Build(ctx context.Context, containers ...string) error {
	images, err := b.Assemble(ctx, containers...)
	if err != nil {
		return err
	}
	for _, image := range images {
		changed, err := engine.Import(ctx, image)
		if err != nil {
			return err
		}
		outcome := "up to date"
		if changed {
			outcome = "built"
		}
		fmt.Fprintf(b.Progress, "  %-17s %s\n", image.Container, outcome)
	}
	return nil
}

// Assemble is the part of Build that needs no engine, and the only one that may download.
func (b Builder) Assemble(ctx context.Context, containers ...string) ([]engine.Image, error) {
	probe, err := b.compile(ctx, own("probe"))
	if err != nil {
		return nil, err
	}
	var images []engine.Image
	for _, container := range containers {
		image := engine.Image{Project: b.Project, Container: container, Files: rootfs.New(), User: layout.NonRoot}
		err := errors.Join(
			image.Files.Program(ctx, path.Join(layout.Programs, "probe"), probe),
			b.recipes()[container](ctx, &image),
		)
		if err != nil {
			return nil, fmt.Errorf("building the image of %s: %w", container, err)
		}
		images = append(images, image)
	}
	return images, nil
}

func own(name string) catalog.Program {
	return catalog.Program{Name: name, Module: "deploy/compose", Package: "./cmd/" + name}
}

func (b Builder) cache(elements ...string) string {
	return filepath.Join(append([]string{b.Root, ".cache", "compose"}, elements...)...)
}

func (b Builder) config(name string) string {
	return filepath.Join(b.Root, "deploy", "compose", "config", name)
}

// compile always writes to the same file, so that Go links again only after a change.
func (b Builder) compile(ctx context.Context, program catalog.Program) (string, error) {
	binary := b.cache("bin", program.Name)
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-tags=grpcnotrace",
		"-ldflags=-s -w -X main.version="+program.Version, "-o", binary, program.Package)
	build.Dir = filepath.Join(b.Root, program.Module)
	build.Env = append(build.Environ(), "CGO_ENABLED=0", "GOOS=", "GOARCH=")
	_, err := engine.Output(build)
	return binary, err
}

// run makes a Go program the image's entrypoint.
func (b Builder) run(ctx context.Context, image *engine.Image, program catalog.Program) error {
	binary, err := b.compile(ctx, program)
	if err != nil {
		return err
	}
	image.Entrypoint = path.Join(layout.Programs, program.Name)
	return image.Files.Program(ctx, image.Entrypoint, binary)
}

func (b Builder) addTool(ctx context.Context, files *rootfs.Tree, program toolchain.Program) error {
	source, err := b.Tools.Path(ctx, program)
	if err != nil {
		return err
	}
	return files.Program(ctx, path.Join(layout.Programs, string(program)), source)
}

// addRoots adds the certificate authorities that this machine trusts, if it has any.
func addRoots(files *rootfs.Tree) {
	const usual = "/etc/ssl/certs/ca-certificates.crt"
	for _, bundle := range []string{usual, "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"} {
		if _, err := os.Stat(bundle); err == nil {
			files.Copy(usual, bundle)
			return
		}
	}
}
