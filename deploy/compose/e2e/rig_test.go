package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"
	"github.com/testcontainers/testcontainers-go/modules/compose"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/project"
	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/ports"
)

// awaitTimeout limits each wait. It is long so that busy machines pass.
const awaitTimeout = 5 * time.Minute

func portNames() []string {
	return []string{project.Kubernetes, project.Shop, project.NATS, project.Prometheus, project.Jaeger}
}

// rig is a Compose project with its own name and ports, so that the test cannot disturb a stack that the user is
// running.
type rig struct {
	*project.Project
	stack *compose.DockerCompose
	// admin is set once make up has run.
	admin *user.User
}

func newRig(t *testing.T) *rig {
	t.Helper()
	if sandbox.CurrentStage() == sandbox.Inside {
		startDocker(t)
	}
	// The reaper is an image that would have to be pulled.
	t.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
	t.Setenv("TESTCONTAINERS_HOST_OVERRIDE", "127.0.0.1")
	t.Setenv("COMPOSE_PROJECT_NAME", "refit-test-"+strings.ToLower(rand.Text()[:6]))
	t.Setenv("MAKEFLAGS", "--no-print-directory")
	var pool ports.Pool
	t.Cleanup(pool.Release)
	for _, name := range portNames() {
		address, err := pool.Reserve(t.Context())
		must(t, err)
		t.Setenv(project.PortVariable(name), strconv.Itoa(int(address.Port())))
	}

	p, err := project.Open(t.Context(), t.Output())
	must(t, err)
	stack, err := compose.NewDockerComposeWith(compose.WithStackFiles(p.File()), compose.StackIdentifier(p.Name),
		compose.WithLogger(log.TestLogger(t)))
	must(t, err)
	stack.WithOsEnv()
	t.Cleanup(func() {
		must(t, errors.Join(p.Down(context.WithoutCancel(t.Context())), stack.Close()))
	})
	return &rig{Project: p, stack: stack}
}

// step runs a subtest, and shows the containers and the cluster as they were if that fails.
func (r *rig) step(t *testing.T, name string, test func(t *testing.T)) bool {
	t.Helper()
	if t.Run(name, test) {
		return true
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, args := range [][]string{
		{"ps", "--all"},
		{"logs", "--tail=15"},
		{
			"exec",
			"-T",
			project.Kubernetes,
			"kubectl",
			"--kubeconfig=/credentials/kubeconfig",
			"get",
			"--all-namespaces",
			"pods,sidecarsets,inplacerollouts,gateruns",
		},
	} {
		command := r.Compose(ctx, args...)
		command.Stdout, command.Stderr = t.Output(), t.Output()
		_ = command.Run()
	}
	return false
}

// make runs a target as a user would, and returns what it printed.
func (r *rig) make(t *testing.T, args ...string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*awaitTimeout)
	defer cancel()
	var printed bytes.Buffer
	command := exec.CommandContext(ctx, "make", args...)
	command.Dir, command.WaitDelay = filepath.Dir(r.File()), time.Second
	command.Stdout = io.MultiWriter(&printed, t.Output())
	command.Stderr = command.Stdout
	err := command.Run()
	return printed.String(), err
}

func (r *rig) container(t *testing.T, name string) *testcontainers.DockerContainer {
	t.Helper()
	container, err := r.stack.ServiceContainer(t.Context(), name)
	must(t, err)
	return container
}

// starts says, for each running container, which one it is and since when it has run.
func (r *rig) starts(t *testing.T) map[string]string {
	t.Helper()
	containers, err := r.Containers(t.Context())
	must(t, err)
	starts := map[string]string{}
	for _, container := range containers {
		if container.State == "running" {
			starts[container.Service] = docker(t, "inspect", "--format={{.Id}} {{.State.StartedAt}}", container.ID)
		}
	}
	return starts
}

func (r *rig) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	output, err := r.admin.Kubectl(t.Context(), args...)
	must(t, err)
	return output
}

func docker(t *testing.T, args ...string) string {
	t.Helper()
	output, err := engine.Output(exec.CommandContext(t.Context(), "docker", args...))
	must(t, err)
	return output
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
