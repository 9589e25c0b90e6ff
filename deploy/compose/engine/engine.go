// Package engine drives Docker through its own commands, which know the user's contexts and settings.
package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// Check reports why the stack cannot run on the user's engine, if it cannot.
func Check(ctx context.Context) error {
	if _, err := exec.LookPath("docker"); err != nil {
		return errors.New("docker is not on the PATH: install Docker Engine (Debian's package is docker.io)")
	}
	// docker info succeeds with no engine when it is given a format.
	if _, err := docker(ctx, "version", "--format={{.Server.Version}}"); err != nil {
		return fmt.Errorf("no Docker engine answers: start one, and be root or in the group docker\n%w", err)
	}
	security, err := docker(ctx, "info", "--format={{.SecurityOptions}}")
	if err == nil &&
		slices.ContainsFunc(
			[]string{"name=rootless", "name=userns"},
			func(option string) bool { return strings.Contains(security, option) },
		) {
		return errors.New("this Docker engine is rootless or remaps users, and a kubelet needs real root")
	}
	return err
}

func docker(ctx context.Context, args ...string) (string, error) {
	return Output(exec.CommandContext(ctx, "docker", args...))
}

// Output runs a command and returns its standard output. An error includes its standard error.
func Output(command *exec.Cmd) (string, error) {
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", strings.Join(command.Args, " "), err, bytes.TrimSpace(complaints.Bytes()))
	}
	return string(bytes.TrimSpace(output)), nil
}
