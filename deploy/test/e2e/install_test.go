package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/images/chart"
	"refit.dev/deploy/test/e2e/install"
	"refit.dev/deploy/test/toolchain"
	"refit.dev/shared/bus"
)

// installation is Refit on the rig's node.
type installation struct {
	install.Release
	rig *rig
}

func (r *rig) installationIn(t testing.TB, namespace string) installation {
	t.Helper()
	helm, err := r.tools.Path(t.Context(), toolchain.Helm)
	must(t, err)
	return installation{rig: r, Release: install.Release{
		Helm: helm, Chart: chart.Dir(r.root), Namespace: namespace, Cluster: r.Access(), Client: r.client,
		PrometheusURL: r.Prometheus().URL(),
	}}
}

// install uses a packaged chart, the image archives as they are, and a namespace that refuses any pod that does
// not meet the restricted Pod Security Standard.
func (i installation) install(t testing.TB) {
	for _, image := range i.rig.archives(t, catalog.Chart) {
		must(t, i.rig.Import(t.Context(), image.Path))
	}
	i.createNamespace(t)
	packaged, err := i.Packaged(t.Context(), t.TempDir())
	must(t, err)
	must(t, packaged.Install(t.Context()))
	i.awaitService(t)
}

func (i installation) createNamespace(t testing.TB) {
	t.Helper()
	_, err := i.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:   i.Namespace,
		Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, metav1.CreateOptions{})
	must(t, err)
}

func (i installation) testHelmTest(t *testing.T) {
	output, err := i.Test(t.Context())
	must(t, err)
	for _, want := range []string{
		"ok    inplace-updater is ready and connected to NATS", "ok    the API server reaches the injector",
	} {
		if !strings.Contains(output, want) {
			t.Errorf("helm test did not say %q:\n%s", want, output)
		}
	}
}

// awaitService covers the moment between pods being ready and their Services leading to them.
func (i installation) awaitService(t testing.TB) {
	t.Helper()
	eventually(t, "admission answers", i.CheckAdmission)
	eventually(t, "NATS answers", func(ctx context.Context) error {
		operator, err := i.Bus(ctx, bus.Operator)
		if err != nil {
			return err
		}
		conn, err := nats.Connect(operator.URL, operator.Options()...)
		if err == nil {
			conn.Close()
		}
		return err
	})
}

func (i installation) pods(ctx context.Context) ([]corev1.Pod, error) {
	list, err := i.Client.CoreV1().Pods(i.Namespace).List(ctx, metav1.ListOptions{LabelSelector: install.Selector})
	if err != nil {
		return nil, err
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("%s has no pods of the release", i.Namespace)
	}
	return list.Items, nil
}

func containerStatuses(pod corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func (i installation) testRunsExactlyTheArchives(t *testing.T) {
	var written []string
	for _, image := range i.rig.archives(t, catalog.Chart) {
		// The hooks' pods are there only while they run.
		if !strings.Contains(image.Reference, "/selftest:") && !strings.Contains(image.Reference, "/kubectl-refit:") {
			written = append(written, image.Reference)
		}
	}
	slices.Sort(written)
	pods, err := i.pods(t.Context())
	must(t, err)
	running := map[string]bool{}
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			running[container.Image] = true
		}
	}
	if diff := cmp.Diff(written, slices.Sorted(maps.Keys(running))); diff != "" {
		t.Errorf("images (-archives +pods):\n%s", diff)
	}
}

// testRanCleanly finds what retries would hide: a crash, or a right that the chart does not grant.
func (i installation) testRanCleanly(t *testing.T) {
	pods, err := i.pods(t.Context())
	must(t, err)
	for _, pod := range pods {
		for _, status := range containerStatuses(pod) {
			if status.RestartCount > 0 {
				t.Errorf("%s of %s restarted %d times: %v",
					status.Name, pod.Name, status.RestartCount, status.LastTerminationState.Terminated)
			}
			log, err := i.Client.CoreV1().
				Pods(pod.Namespace).
				GetLogs(pod.Name, &corev1.PodLogOptions{Container: status.Name}).
				DoRaw(t.Context())
			must(t, err)
			if len(log) == 0 {
				t.Errorf("%s of %s logged nothing", status.Name, pod.Name)
			}
			if line, found := firstRefusal(string(log)); found {
				t.Errorf("%s of %s logged: %s", status.Name, pod.Name, line)
			}
		}
	}
}

// firstRefusal finds the first permission error from the API server or from NATS in a log.
func firstRefusal(log string) (string, bool) {
	for line := range strings.Lines(log) {
		if lower := strings.ToLower(line); strings.Contains(lower, "forbidden") || strings.Contains(lower, "violation") {
			return line, true
		}
	}
	return "", false
}
