package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os/exec"

	"refit.dev/deploy/compose/rootfs"
)

const (
	projectLabel = "dev.refit.compose.project"
	digestLabel  = "dev.refit.compose.digest"
)

// Image is the image of one of a project's containers.
type Image struct {
	Project, Container string
	Files              *rootfs.Tree
	Entrypoint         string
	User               int
}

// Import loads an image into Docker, and reports whether it changed. It skips an identical image, because loading it
// again would make Compose replace the container.
func Import(ctx context.Context, image Image) (changed bool, err error) {
	name := image.Project + "-" + image.Container
	settings := []string{
		fmt.Sprintf("--change=ENTRYPOINT [%q]", image.Entrypoint),
		fmt.Sprintf("--change=USER %[1]d:%[1]d", image.User),
		fmt.Sprintf("--change=LABEL %s=%s", projectLabel, image.Project),
	}
	hash := sha256.New()
	fmt.Fprintln(hash, settings)
	if err := image.Files.WriteTar(hash); err != nil {
		return false, fmt.Errorf("reading the files of %s: %w", name, err)
	}
	digest := hex.EncodeToString(hash.Sum(nil))
	// This fails if there is no such image.
	present, _ := docker(ctx, "image", "inspect", fmt.Sprintf("--format={{index .Config.Labels %q}}", digestLabel), name)
	if present == digest {
		return false, nil
	}

	archive, writer := io.Pipe()
	defer archive.Close()
	go func() { writer.CloseWithError(image.Files.WriteTar(writer)) }()
	command := exec.CommandContext(ctx, "docker", "import", "--change=LABEL "+digestLabel+"="+digest)
	command.Args, command.Stdin = append(append(command.Args, settings...), "-", name), archive
	_, err = Output(command)
	return true, err
}

// RemoveReplaced removes a project's images whose tags have moved to newer images.
func RemoveReplaced(ctx context.Context, project string) error {
	_, err := docker(ctx, "image", "prune", "--force", "--filter=label="+projectLabel+"="+project)
	return err
}

// RemoveAll removes a project's images, but for any that a container uses.
func RemoveAll(ctx context.Context, project string) error {
	_, err := docker(ctx, "image", "prune", "--all", "--force", "--filter=label="+projectLabel+"="+project)
	return err
}
