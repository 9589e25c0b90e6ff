// Package kubeletcheck tests the kubelet behaviour that Refit's design depends on. It uses only the API, and runs
// against both simulated and real nodes, so that the simulation cannot drift from a real kubelet.
//
// The checks are listed in suite.go, and subject.go has their helpers.
package kubeletcheck

import (
	"context"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"refit.dev/deploy/test/stack/access"
)

// awaitTimeout limits each wait. It is long because a real kubelet's back-offs start at ten seconds.
const awaitTimeout = 2 * time.Minute

// Run runs every check, in a namespace of its own. The nodes must be able to pull the example
// images. The checks run in parallel with each other, and are over when Run returns.
func Run(t *testing.T, cluster access.Cluster) {
	config := rest.CopyConfig(cluster.Config)
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		t.Fatal(err)
	}
	namespace := createNamespace(t, client)

	checks := []struct {
		name string
		run  func(*subject)
	}{
		{"CrashLoop", crashLoop},
		{"RequiredConfigMapKey", requiredKey},
		{"PostStartHook", postStart},
		{"UnpullableImage", unpullableImage},
		{"NewImage", newImage},
		{"AnotherTagOfTheSameImage", anotherTag},
		{"NativeSidecarImage", nativeSidecar},
		{"RespellingByDigest", respelling},
		{"Resize", resize},
		{"CommandThatDoesNotExist", missingCommand},
		{"BadTagInANewPod", badTag},
		{"RevertThatBeatsTheKubelet", earlyRevert},
		{"RevertThatComesTooLate", lateRevert},
		{"ReadinessGate", readinessGate},
		{"ReadinessProbe", readinessProbe},
		{"FailedInitContainer", failedInit},
		{"Deletion", deletion},
	}
	// The checks only wait, so t.Parallel's limit of one for each processor would just make them slow.
	var running sync.WaitGroup
	for _, check := range checks {
		running.Go(func() {
			t.Run(check.name, func(t *testing.T) {
				check.run(&subject{T: t, client: client, pods: client.CoreV1().Pods(namespace)})
			})
		})
	}
	running.Wait()
}

func createNamespace(t *testing.T, client kubernetes.Interface) string {
	t.Helper()
	namespace, err := client.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "kubeletcheck-"}}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		err := client.CoreV1().Namespaces().Delete(context.WithoutCancel(t.Context()), namespace.Name, metav1.DeleteOptions{})
		if err != nil {
			t.Error(err)
		}
	})
	err = wait.PollUntilContextTimeout(
		t.Context(),
		20*time.Millisecond,
		awaitTimeout,
		true,
		func(ctx context.Context) (bool, error) {
			_, err := client.CoreV1().ServiceAccounts(namespace.Name).Get(ctx, "default", metav1.GetOptions{})
			return err == nil, nil
		},
	)
	if err != nil {
		t.Fatalf("waiting for the namespace's ServiceAccount: %v", err)
	}
	return namespace.Name
}
