package e2e

import (
	"encoding/json"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/testcontainers/testcontainers-go/modules/compose"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/project"
	"refit.dev/deploy/test/e2e/cpulock"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/shared/bus"
)

// TestCompose is one test because its parts follow one stack through its life.
func TestCompose(t *testing.T) {
	r := newRig(t)
	if !r.step(t, "make up", r.testMakeUp) {
		return
	}
	r.step(t, "health checks and ports", r.testHealthAndPorts)
	r.step(t, "admission", r.testAdmission)
	r.step(t, "shop and monitoring", r.testShopAndMonitoring)
	r.step(t, "make up again", r.testUpAgain)
	r.step(t, "make demo", r.testDemo)
	r.step(t, "make restart", r.testRestart)
	if r.step(t, "testcontainers brings it up", r.testTestcontainersUp) {
		r.step(t, "credentials", r.testCredentials)
		r.step(t, "outages", r.testOutages)
	}
	if r.step(t, "make down", r.testDown) {
		t.Run("refusals", r.testRefusals)
	}
}

func (r *rig) testMakeUp(t *testing.T) {
	printed, err := r.make(t, "up")
	must(t, err)
	cluster, err := r.Access(t.Context())
	must(t, err)
	wanted := []string{"KUBECONFIG='" + cluster.Kubeconfig + "'", "/#secret="}
	for _, name := range portNames() {
		wanted = append(wanted, "://127.0.0.1:"+os.Getenv(project.PortVariable(name)))
	}
	for _, want := range wanted {
		if !strings.Contains(printed, want) {
			t.Errorf("it did not print %s", want)
		}
	}
	r.admin, err = user.New(cluster)
	must(t, err)
}

func (r *rig) testUpAgain(t *testing.T) {
	before := r.starts(t)
	_, err := r.make(t, "up")
	must(t, err)
	if after := r.starts(t); !maps.Equal(before, after) {
		t.Errorf("nothing had changed, but the containers went from %v to %v", before, after)
	}
}

func (r *rig) testDemo(t *testing.T) {
	// The demo ends with 500 requests a second, which need most of the machine.
	release, err := cpulock.Acquire(t.Context(), filepath.Dir(r.File()))
	must(t, err)
	defer release()

	printed, err := r.make(t, "demo", "ON=compose")
	must(t, err)
	if !strings.Contains(printed, "Every outcome was right") {
		t.Error("the demo did not reach its end")
	}
}

// testRestart changes the injector's source through an overlay, which leaves the checkout alone.
func (r *rig) testRestart(t *testing.T) {
	const marker = "this is the new build"
	source, overlay := filepath.Join(t.TempDir(), "new.go"), filepath.Join(t.TempDir(), "overlay.json")
	replace, err := json.Marshal(map[string]map[string]string{
		"Replace": {filepath.Join(filepath.Dir(r.File()), "services", string(bus.Injector), "new.go"): source},
	})
	must(t, err)
	must(t, os.WriteFile(overlay, replace, 0o644))
	must(t, os.WriteFile(source, []byte("package main\n\nfunc init() { println(`"+marker+"`) }\n"), 0o644))
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+overlay)

	before := r.starts(t)
	_, err = r.make(t, "restart", "SERVICE="+string(bus.Injector))
	must(t, err)
	after := r.starts(t)
	for name := range before {
		if restarted := before[name] != after[name]; restarted != (name == string(bus.Injector)) {
			t.Errorf("container %s was %s, and is %s", name, before[name], after[name])
		}
	}
	if logs, err := engine.Output(r.Compose(t.Context(), "logs", string(bus.Injector))); !strings.Contains(logs, marker) {
		t.Errorf("the injector does not run the changed source: %s, %v", logs, err)
	}
	r.testAdmission(t)
}

// testTestcontainersUp keeps only the volumes, and so also shows that the cluster outlasts its container.
func (r *rig) testTestcontainersUp(t *testing.T) {
	pods := []string{
		"--namespace",
		shopNamespace,
		"get",
		"pods",
		"--output=jsonpath={.items[*].metadata.uid} {.items[*].spec.containers[*].image}",
	}
	before := r.kubectl(t, pods...)
	_, err := engine.Output(r.Compose(t.Context(), "down"))
	must(t, err)
	must(t, r.stack.Up(t.Context(), compose.Wait(true)))
	r.testHealthAndPorts(t)
	r.awaitShop(t)
	if after := r.kubectl(t, pods...); after != before {
		t.Errorf("the shop's pods were %s, and are %s", before, after)
	}
}

func (r *rig) testDown(t *testing.T) {
	// Each command lists the names of one kind of Docker object. They are also run beforehand, to show that they find
	// something.
	lists := [][]string{
		{"container", "ls", "--all", "--format={{.Names}}"},
		{"network", "ls", "--format={{.Name}}"},
		{"volume", "ls", "--format={{.Name}}"},
		{"image", "ls", "--format={{.Repository}}"},
	}
	for _, list := range lists {
		if !strings.Contains(docker(t, list...), r.Name) {
			t.Fatalf("the project has no %s to remove", list[0])
		}
	}
	_, err := r.make(t, "down")
	must(t, err)
	for _, list := range lists {
		if left := docker(t, list...); strings.Contains(left, r.Name) {
			t.Errorf("a %s is left: %s", list[0], left)
		}
	}
	left := docker(t, "image", "ls", "--quiet", "--all", "--filter=label=dev.refit.compose.project="+r.Name)
	if left != "" {
		t.Errorf("images with no name are left: %s", left)
	}
	if _, err := os.Stat(r.Dir()); err == nil {
		t.Errorf("%s is left", r.Dir())
	}
}

func (r *rig) testRefusals(t *testing.T) {
	squatter, err := new(net.ListenConfig).Listen(t.Context(), "tcp", r.Address(project.Jaeger).String())
	must(t, err)
	defer squatter.Close()
	for want, args := range map[string][]string{
		"is taken: free it, or set REFIT_JAEGER_PORT": {"up"},
		"not up: run make up":                         {"demo", "ON=compose"},
		"SERVICE must be one of":                      {"restart", "SERVICE=nope"},
	} {
		if printed, err := r.make(t, args...); err == nil || !strings.Contains(printed, want) {
			t.Errorf("make %v ended with %v, and should have said %q", args, err, want)
		}
	}
}
