package controlplane_test

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"refit.dev/deploy/test/stack/controlplane"
	"refit.dev/deploy/test/stack/process"
	"refit.dev/deploy/test/toolchain"
)

func options(t *testing.T) controlplane.Options {
	t.Helper()
	tools, err := toolchain.Open(os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	return controlplane.Options{Tools: tools, Dir: t.TempDir(), Progress: func(step string) { t.Log(step) }}
}

func TestControlPlaneAdmitsPodsAndEnforcesRBAC(t *testing.T) {
	plane, err := controlplane.Start(t.Context(), options(t))
	if err != nil {
		t.Fatal(err)
	}
	defer plane.Stop()
	config, err := clientcmd.BuildConfigFromFlags("", plane.Access().Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	admin := kubernetes.NewForConfigOrDie(config)

	version, err := admin.Discovery().ServerVersion()
	if err != nil || !strings.HasPrefix(version.GitVersion, "v1.") {
		t.Errorf("the server's version is %v, %v; want a release's", version, err)
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "first"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
	if _, err := admin.CoreV1().Pods("default").Create(t.Context(), pod, metav1.CreateOptions{}); err != nil {
		t.Errorf("creating a pod right after Start: %v", err)
	}
	config.Impersonate.UserName = "system:serviceaccount:default:default"
	_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("listing pods without a role: got %v, want Forbidden", err)
	}

	plane.Stop()
	var dialer net.Dialer
	if conn, err := dialer.DialContext(t.Context(), "tcp", strings.TrimPrefix(config.Host, "https://")); err == nil {
		conn.Close()
		t.Error("the API server still listens after Stop")
	}
}

func TestAComponentThatCannotStartIsReportedWithItsLog(t *testing.T) {
	o := options(t)
	o.APIServerFlags = []string{"--no-such-flag"}
	_, err := controlplane.Start(t.Context(), o)
	var exit *process.ExitError
	if !errors.As(err, &exit) || exit.Name != "kube-apiserver" || !strings.Contains(err.Error(), "no-such-flag") {
		t.Errorf("got %v, want the API server's complaint", err)
	}
}

func TestCancellingStartGoesNoFurther(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := options(t)
	o.Progress = func(step string) {
		if strings.Contains(step, "kube-apiserver") {
			cancel()
		}
	}
	if _, err := controlplane.Start(ctx, o); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
	if _, err := os.Stat(filepath.Join(o.Dir, "kube-scheduler.log")); err == nil {
		t.Error("the scheduler was started all the same")
	}
}
