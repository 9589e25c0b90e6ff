package embedded_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/stack/process"
	"refit.dev/shared/bus"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true,
		func(context.Context) (bool, error) { return done(), nil }) != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}

// expectNothingLeft relies on every child having a file in dir among its arguments.
func expectNothingLeft(t *testing.T, dir string) {
	t.Helper()
	if files, err := os.ReadDir(dir); err != nil || len(files) > 0 {
		t.Errorf("files are left: %v, %v", files, err)
	}
	processes, err := exec.CommandContext(t.Context(), "ps", "-A", "-ww", "-o", "args=").Output()
	must(t, err)
	for line := range strings.Lines(string(processes)) {
		if strings.Contains(line, dir) {
			t.Errorf("a process is left: %s", line)
		}
	}
}

func logged(service *embedded.Service, text string) int {
	log, _ := os.ReadFile(service.LogPath)
	return strings.Count(string(log), text)
}

func TestStack(t *testing.T) {
	dir := t.TempDir()
	stack, err := embedded.Start(t.Context(), embedded.Options{
		TempDir:    dir,
		NATSDown:   true,
		ShortLease: true,
		Env:        []string{"REFIT_LOG_FORMAT=console"},
	})
	must(t, err)
	t.Cleanup(func() { _ = stack.Stop() })

	t.Run("admission is in force", func(t *testing.T) { testAdmission(t, stack) })
	t.Run("services have their own identity and the environment", func(t *testing.T) { testServices(t, stack) })
	t.Run("services reach NATS once it starts", func(t *testing.T) { testLateNATS(t, stack) })
	t.Run("a service is stopped, killed and started", func(t *testing.T) { testRestarts(t, stack) })

	must(t, syscall.Kill(stack.Service(bus.CanaryAnalyzer).PID(), syscall.SIGKILL))
	var crash, stop *process.ExitError
	select {
	case err := <-stack.Crashed():
		if !errors.As(err, &crash) || crash.Name != string(bus.CanaryAnalyzer) {
			t.Errorf("the first crash is %v; want the analyzer's", err)
		}
	case <-time.After(time.Minute):
		t.Error("the crash was not reported")
	}
	if err := stack.Stop(); !errors.As(err, &stop) || stop.Name != string(bus.CanaryAnalyzer) {
		t.Errorf("Stop returned %v; want it to name the service that had died", err)
	}
	expectNothingLeft(t, dir)
}

func testAdmission(t *testing.T, stack *embedded.Stack) {
	configuration, err := kubernetes.NewForConfigOrDie(stack.Access().Config).AdmissionregistrationV1().
		MutatingWebhookConfigurations().Get(t.Context(), "refit", metav1.GetOptions{})
	must(t, err)
	var first admissionv1.WebhookClientConfig
	if len(configuration.Webhooks) > 0 {
		first = configuration.Webhooks[0].ClientConfig
	}
	if first.URL == nil || !strings.HasPrefix(*first.URL, "https://127.0.0.1:") || len(first.CABundle) == 0 {
		t.Errorf("the first webhook is %+v; want TLS on loopback", first)
	}
}

func testServices(t *testing.T, stack *embedded.Stack) {
	for _, name := range bus.Services() {
		service := stack.Service(name)
		must(t, process.HTTPOK("http://"+service.MetricsAddress+"/metrics")(t.Context()))
		config, err := clientcmd.BuildConfigFromFlags("", service.Kubeconfig)
		must(t, err)
		_, err = kubernetes.NewForConfigOrDie(config).RbacV1().ClusterRoleBindings().List(t.Context(), metav1.ListOptions{})
		if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "refit-system:refit-"+string(name)) {
			t.Errorf("%s listing role bindings: got %v; want Forbidden for its own account", name, err)
		}
		if logged(service, "Starting") == 0 || logged(service, `"level":`) > 0 {
			t.Errorf("%s does not log in the format that its environment asks for", name)
		}
	}
}

func testLateNATS(t *testing.T, stack *embedded.Stack) {
	cluster := stack.Access()
	if _, err := nats.Connect(cluster.NATSURL, cluster.NATSOptions...); !errors.Is(err, nats.ErrNoServers) {
		t.Fatalf("connecting to a NATS that should be down: got %v", err)
	}
	must(t, stack.NATS().Start(t.Context()))
	conn, err := nats.Connect(cluster.NATSURL, cluster.NATSOptions...)
	must(t, err)
	defer conn.Close()
	_, err = conn.Request("$JS.API.INFO", nil, time.Minute)
	must(t, err)
	for _, name := range bus.Services() {
		eventually(t, string(name)+" has connected", func() bool {
			return logged(stack.Service(name), "onnected to NATS") > 0
		})
	}
}

func testRestarts(t *testing.T, stack *embedded.Stack) {
	service := stack.Service(bus.SidecarUpgrader)
	healthy := process.HTTPOK("http://" + service.HealthAddress + "/healthz")
	leases := kubernetes.NewForConfigOrDie(stack.Access().Config).CoordinationV1().Leases(embedded.Namespace)
	awaitLeader := func(old string) (leader string) {
		eventually(t, "there is a new leader", func() bool {
			lease, err := leases.Get(t.Context(), "refit-sidecar-upgrader", metav1.GetOptions{})
			if err == nil && lease.Spec.HolderIdentity != nil {
				leader = *lease.Spec.HolderIdentity
			}
			return leader != "" && leader != old
		})
		return leader
	}
	leader := awaitLeader("")
	if service.Start(t.Context()) == nil {
		t.Error("a running service was started again")
	}
	for _, end := range []func(){func() { must(t, service.Stop(t.Context())) }, service.Kill} {
		end()
		if healthy(t.Context()) == nil || service.PID() != 0 {
			t.Error("the service still runs")
		}
		must(t, service.Start(t.Context()))
		must(t, healthy(t.Context()))
		leader = awaitLeader(leader)
	}

	before := service.PID()
	_, err := leases.Patch(t.Context(), "refit-sidecar-upgrader", types.MergePatchType,
		[]byte(`{"spec":{"holderIdentity":"other"}}`), metav1.PatchOptions{})
	must(t, err)
	eventually(t, "the service that lost its lease runs again", func() bool {
		pid := service.PID()
		return pid != 0 && pid != before && healthy(t.Context()) == nil
	})
	awaitLeader("other")
}

func TestCancellingStartLeavesNothing(t *testing.T) {
	for _, at := range []string{"kube-apiserver", "Installing", string(bus.CanaryAnalyzer)} {
		t.Run(at, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			dir := t.TempDir()
			stack, err := embedded.Start(ctx, embedded.Options{TempDir: dir, Progress: func(step string) {
				if strings.Contains(step, at) {
					cancel()
				}
			}})
			if err == nil {
				t.Cleanup(func() { _ = stack.Stop() })
			}
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want context.Canceled", err)
			}
			expectNothingLeft(t, dir)
		})
	}
}

func TestAMissingBinaryIsNamedBeforeAnythingStarts(t *testing.T) {
	bin := t.TempDir()
	_, err := embedded.Start(t.Context(), embedded.Options{BinDir: bin, Progress: func(step string) { t.Error(step) }})
	if !errors.Is(err, embedded.ErrNotBuilt) || !strings.Contains(err.Error(), filepath.Join(bin, "injector")) {
		t.Errorf("got %v", err)
	}
}
