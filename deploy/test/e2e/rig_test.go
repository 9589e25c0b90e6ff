package e2e

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"refit.dev/deploy/images/archive"
	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/test/e2e/cpulock"
	"refit.dev/deploy/test/e2e/node"
	"refit.dev/deploy/test/toolchain"
)

// awaitTimeout limits each wait. It is long so that busy machines pass.
const awaitTimeout = 3 * time.Minute

// rig is a running node that can pull the example images.
type rig struct {
	*node.Node
	root   string
	tools  *toolchain.Cache
	client kubernetes.Interface
}

func startRig(t testing.TB) *rig {
	t.Helper()
	began := time.Now()
	r := &rig{}
	var err error
	r.root, err = toolchain.RepoRoot()
	must(t, err)
	r.tools, err = toolchain.Open(t.Output())
	must(t, err)
	examples := r.archives(t, catalog.Examples)

	r.Node, err = node.Start(t.Context(), node.Options{
		Tools:        r.tools,
		PauseArchive: r.archives(t, catalog.Node)[0].Path,
		LogDir:       os.Getenv(logsVariable),
		// Going on would only bury the cause under timeouts.
		OnCrash: func(err error) {
			fmt.Fprintln(os.Stderr, "e2e:", err)
			os.Exit(1)
		},
	})
	must(t, err)
	r.client, err = kubernetes.NewForConfig(r.Access().Config)
	must(t, err)
	for _, example := range examples {
		must(t, r.Publish(t.Context(), example.Reference, example.Image))
	}
	t.Logf("the node was ready in %s", time.Since(began).Round(time.Second))
	return r
}

func (r *rig) archives(t testing.TB, group catalog.Group) []archive.Archive {
	t.Helper()
	dir := group.Dir(catalog.DefaultOutput(r.root))
	archives, err := archive.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(archives) == 0) {
		t.Fatalf("%s has no image archives: run make images", dir)
	}
	must(t, err)
	return archives
}

// step runs a subtest, and shows the cluster as it was if that fails.
func (r *rig) step(t *testing.T, name string, test func(t *testing.T)) bool {
	t.Helper()
	passed := t.Run(name, test)
	if !passed {
		ctx, cancel := context.WithTimeout(t.Context(), awaitTimeout)
		defer cancel()
		r.Report(ctx, "failed-"+strings.ReplaceAll(name, " ", "-"), t.Output())
	}
	return passed
}

// withCPULock runs steps that need most of the machine, once the compose test is not in such a step.
func (r *rig) withCPULock(t *testing.T, steps func()) {
	t.Helper()
	release, err := cpulock.Acquire(t.Context(), r.root)
	must(t, err)
	defer release()
	steps()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually retries check until it returns nil. On a timeout, it fails the test with check's last error.
func eventually(t testing.TB, what string, check func(context.Context) error) {
	t.Helper()
	var complaint error
	if wait.PollUntilContextTimeout(
		t.Context(),
		200*time.Millisecond,
		awaitTimeout,
		true,
		func(context.Context) (bool, error) {
			// Do not use the poll's context, or the last error would only say that time ran out.
			attempt, cancel := context.WithTimeout(t.Context(), awaitTimeout/6)
			defer cancel()
			complaint = check(attempt)
			return complaint == nil, nil
		},
	) != nil {
		t.Fatalf("waiting until %s: %v", what, complaint)
	}
}
