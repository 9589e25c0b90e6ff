// Package project starts and stops the stack in docker-compose.yaml, and fetches the addresses and credentials for
// using it. Start at lifecycle.go.
package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/images"
	"refit.dev/deploy/test/toolchain"
)

// Project is the stack that the file and the environment describe, whether or not it is up.
type Project struct {
	// Name is "refit" unless COMPOSE_PROJECT_NAME says otherwise.
	Name string

	root  string
	tools *toolchain.Cache
	out   io.Writer
	// compose is the command that runs Compose.
	compose []string
	ports   []port
}

// Open reads the file of the repository that holds the working directory. Progress goes to out.
func Open(ctx context.Context, out io.Writer) (*Project, error) {
	// Debian leaves these off the PATH of all but root, and iptables and runc are there.
	if err := os.Setenv("PATH", os.Getenv("PATH")+":/usr/local/sbin:/usr/sbin:/sbin"); err != nil {
		return nil, err
	}
	if err := engine.Check(ctx); err != nil {
		return nil, err
	}
	p := &Project{out: out}
	var err error
	if p.root, err = toolchain.RepoRoot(); err != nil {
		return nil, err
	}
	if p.tools, err = toolchain.Open(out); err != nil {
		return nil, err
	}
	if p.compose, err = findCompose(ctx, p.tools); err != nil {
		return nil, err
	}
	return p, p.read(ctx)
}

func findCompose(ctx context.Context, tools *toolchain.Cache) ([]string, error) {
	pinned, err := tools.Path(ctx, toolchain.DockerCompose)
	if !errors.Is(err, toolchain.ErrCondaOnly) {
		return []string{pinned}, err
	}
	if exec.CommandContext(ctx, "docker", "compose", "version").Run() != nil {
		return nil, errors.New(
			"there is no Compose: install Docker's compose plugin, or put micromamba on the PATH to have one fetched",
		)
	}
	return []string{"docker", "compose"}, nil
}

// read gets the configuration from Compose itself, so that variables and a .env file are applied as Compose applies
// them.
func (p *Project) read(ctx context.Context) error {
	text, err := engine.Output(p.Compose(ctx, "config", "--format=json"))
	if err != nil {
		return err
	}
	var config struct {
		Name     string
		Services map[string]struct{ Ports []port }
	}
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return fmt.Errorf("reading %s: %w", p.File(), err)
	}
	p.Name = config.Name
	for _, container := range images.Containers() {
		p.ports = append(p.ports, config.Services[container].Ports...)
	}
	return validate(p.ports)
}

// File is the path of docker-compose.yaml.
func (p *Project) File() string { return filepath.Join(p.root, "docker-compose.yaml") }

// Dir holds the credentials of a project that is up.
func (p *Project) Dir() string { return filepath.Join(p.root, ".local", "compose-"+p.Name) }

// Compose returns a command that runs Compose on the file.
func (p *Project) Compose(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, p.compose[0], slices.Concat(p.compose[1:], []string{"--file", p.File()}, args)...)
}

// Build gives the engine the images of some containers.
func (p *Project) Build(ctx context.Context, containers ...string) error {
	if err := images.Check(); err != nil {
		return err
	}
	fmt.Fprintln(p.out, "Building images from local files (a few minutes the first time)")
	return images.Builder{Root: p.root, Project: p.Name, Tools: p.tools, Progress: p.out}.Build(ctx, containers...)
}
