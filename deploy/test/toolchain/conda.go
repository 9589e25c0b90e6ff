package toolchain

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

var errNotPackaged = errors.New("conda-forge has no build for this platform")

type condaPackage struct{ name, version string }

func (p condaPackage) String() string { return p.name + " " + p.version }

// download returns the directory of a conda environment that holds pkg.
func (c *Cache) download(ctx context.Context, pkg condaPackage) (string, error) {
	dir := c.entry("conda-" + pkg.name + "-" + pkg.version)
	// Remembering the answer keeps later runs on the built program, and off the network.
	absent := dir + ".absent"
	if exists(absent) && !exists(dir) && !c.condaOnly {
		return "", errNotPackaged
	}
	err := c.install(ctx, dir, func(staging string) error { return c.createEnvironment(ctx, pkg, staging) })
	if errors.Is(err, errNotPackaged) {
		c.say(fmt.Sprintf("conda-forge has no %s for this platform", pkg))
		if err := os.WriteFile(absent, nil, 0o644); err != nil {
			return "", err
		}
	}
	return dir, err
}

func (c *Cache) createEnvironment(ctx context.Context, pkg condaPackage, prefix string) error {
	c.say(fmt.Sprintf("Downloading %s from conda-forge", pkg))
	create := c.createCommand(ctx, pkg, prefix)
	var output bytes.Buffer
	create.Stdout, create.Stderr = &output, &output
	err := c.run(ctx, create, func() string { return "still downloading " + pkg.name })
	if err == nil || ctx.Err() != nil {
		return err
	}

	// Ask again for JSON, which distinguishes a missing package from an outage. The first attempt's text is kept,
	// because only that explains an outage.
	answer, _ := c.createCommand(ctx, pkg, prefix, "--dry-run", "--json").Output()
	var report struct {
		Problems []string `json:"solver_problems"`
	}
	if json.Unmarshal(answer, &report) == nil && len(report.Problems) > 0 {
		return errNotPackaged
	}
	return fmt.Errorf("micromamba: %w\n%sSet %s=%s to build from Go modules instead",
		err, &output, SourceVariable, sourceGo)
}

func (c *Cache) createCommand(ctx context.Context, pkg condaPackage, prefix string, flags ...string) *exec.Cmd {
	// micromamba's downloads and records are kept beside the prefix, so that they are removed with the staging directory.
	state := filepath.Join(filepath.Dir(prefix), "micromamba")
	cmd := command(ctx, c.micromamba, append([]string{
		"create", "--yes", "--root-prefix", state, "--prefix", prefix,
		"--override-channels", "-c", "conda-forge", pkg.name + "==" + pkg.version,
	}, flags...)...)
	cmd.Env = append(os.Environ(), "HOME="+state, "XDG_CACHE_HOME="+state, "CONDA_PKGS_DIRS="+filepath.Join(state, "pkgs"))
	cmd.Env = append(cmd.Env, userSettings()...)
	return cmd
}

// userSettings keeps the user's mirrors and proxies in force although micromamba has another home.
func userSettings() []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	var env []string
	for variable, name := range map[string]string{"CONDARC": ".condarc", "MAMBARC": ".mambarc"} {
		if file := filepath.Join(home, name); os.Getenv(variable) == "" && exists(file) {
			env = append(env, variable+"="+file)
		}
	}
	return env
}
