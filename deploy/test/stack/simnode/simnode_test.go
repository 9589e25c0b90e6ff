package simnode_test

import (
	"context"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"

	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/stack/controlplane"
	"refit.dev/deploy/test/stack/kubeletcheck"
	"refit.dev/deploy/test/stack/simnode"
	"refit.dev/deploy/test/toolchain"
)

func startControlPlane(t *testing.T) access.Cluster {
	t.Helper()
	tools, err := toolchain.Open(os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	plane, err := controlplane.Start(t.Context(), controlplane.Options{Tools: tools, Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	return plane.Access()
}

func startNodes(t *testing.T, config *rest.Config, options simnode.Options) {
	t.Helper()
	nodes, err := simnode.Start(t.Context(), config, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nodes.Stop)
}

func eventually(t *testing.T, what string, done func(context.Context) (bool, error)) {
	t.Helper()
	if err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, 3*time.Minute, true, done); err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

func TestSimulatedNodesBehaveAsAKubeletDoes(t *testing.T) {
	t.Parallel()
	cluster := startControlPlane(t)
	startNodes(t, cluster.Config, simnode.Options{})
	kubeletcheck.Run(t, cluster)
}

// counter tells lease renewals from every other request but watches.
type counter struct {
	next           http.RoundTripper
	leases, others atomic.Int64
}

func (c *counter) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.Contains(request.URL.Path, "/leases/") {
		c.leases.Add(1)
	} else if !request.URL.Query().Has("watch") {
		c.others.Add(1)
	}
	return c.next.RoundTrip(request)
}

func TestADeploymentSpreadsOutAndThenOnlyLeasesAreRenewed(t *testing.T) {
	t.Parallel()
	const nodes, replicas = 4, 200
	cluster := startControlPlane(t)
	client := kubernetes.NewForConfigOrDie(cluster.Config)
	var requests counter
	counted := rest.CopyConfig(cluster.Config)
	counted.Wrap(func(next http.RoundTripper) http.RoundTripper {
		requests.next = next
		return &requests
	})
	clock := clocktesting.NewFakeClock(time.Now())
	startNodes(t, counted, simnode.Options{Nodes: nodes, Clock: clock})

	createDeployment(t, client, replicas)
	eventually(t, "every pod is ready", func(ctx context.Context) (bool, error) {
		clock.Step(100 * time.Millisecond)
		deployment, err := client.AppsV1().Deployments("default").Get(ctx, "web", metav1.GetOptions{})
		return err == nil && deployment.Status.ReadyReplicas == replicas, err
	})
	pods, err := client.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	addresses, hosts := map[string]bool{}, map[string]bool{}
	for _, pod := range pods.Items {
		addresses[pod.Status.PodIP], hosts[pod.Status.HostIP] = true, true
	}
	if len(addresses) != replicas || len(hosts) != nodes {
		t.Errorf("the pods have %d addresses on %d nodes; want %d on %d", len(addresses), len(hosts), replicas, nodes)
	}

	passHours := func(hours int64) {
		target := requests.leases.Load() + hours*nodes
		eventually(t, "the leases are renewed", func(context.Context) (bool, error) {
			clock.Step(time.Hour)
			return requests.leases.Load() >= target, nil
		})
	}
	// A write that lost a race with its own predecessor may still be on its way.
	passHours(10)
	before := requests.others.Load()
	passHours(10)
	if extra := requests.others.Load() - before; extra != 0 {
		t.Errorf("the nodes made %d requests at rest", extra)
	}
}

func createDeployment(t *testing.T, client kubernetes.Interface, replicas int32) {
	t.Helper()
	labels := map[string]string{"app": "web"}
	_, err := client.AppsV1().Deployments("default").Create(t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "nginx"}}},
			},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
}
