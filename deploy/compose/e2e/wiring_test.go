package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/images"
	"refit.dev/deploy/compose/project"
	"refit.dev/deploy/test/e2e/install"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/stack/promserver"
	"refit.dev/deploy/test/toolchain"
	"refit.dev/shared/bus"
)

const (
	shopNamespace = "sample"
	replicas      = 6
)

func (r *rig) testHealthAndPorts(t *testing.T) {
	containers, err := r.Containers(t.Context())
	must(t, err)
	var names []string
	published := 0
	for _, container := range containers {
		names = append(names, container.Service)
		done := container.Service == "setup" && container.State == "exited" && container.ExitCode == 0
		if !done && container.Health != "healthy" {
			t.Errorf("%s is not healthy: %+v", container.Service, container)
		}
		for _, port := range container.Publishers {
			published++
			if port.URL != "127.0.0.1" {
				t.Errorf("%s publishes a port on %q", container.Service, port.URL)
			}
		}
	}
	slices.Sort(names)
	if !slices.Equal(names, images.Containers()) || published != len(portNames()) {
		t.Errorf("the containers are %v, with %d ports", names, published)
	}
	_, err = engine.Output(
		r.Compose(t.Context(), "exec", "-T", project.Prometheus, "probe", "http://127.0.0.1:9090/nothing"),
	)
	if err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("a health check of a page that is not there ended with %v", err)
	}
	runtime := r.kubectl(t, "get", "nodes", "--output=jsonpath={.items[*].status.nodeInfo.containerRuntimeVersion}")
	if !strings.HasPrefix(runtime, "containerd://") {
		t.Errorf("the node's runtime is %q", runtime)
	}
}

// testCredentials checks what each service's container can do with its credentials.
func (r *rig) testCredentials(t *testing.T) {
	cluster := r.admin.Cluster
	trust := nats.RootCAs(filepath.Join(r.Dir(), "nats-ca.crt"))
	for _, service := range bus.Services() {
		name := string(service)
		config, err := clientcmd.RESTConfigFromKubeConfig(r.read(t, name, "/credentials/kubeconfig"))
		must(t, err)
		config.Host = cluster.Config.Host
		api, err := kubernetes.NewForConfig(config)
		must(t, err)
		self, err := api.AuthenticationV1().
			SelfSubjectReviews().
			Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		must(t, err)
		if got := self.Status.UserInfo.Username; got != "system:serviceaccount:refit-system:refit-"+name {
			t.Errorf("%s is %s", name, got)
		}
		if _, err := api.RbacV1().ClusterRoles().List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
			t.Errorf("%s listing roles: got %v, want Forbidden", name, err)
		}

		password := string(r.read(t, name, "/credentials/nats-password"))
		conn, err := nats.Connect(cluster.NATSURL, append(access.NATSUser(name, password), trust)...)
		must(t, err)
		if !conn.TLSRequired() {
			t.Error("NATS does not require TLS")
		}
		conn.Close()
		_, err = nats.Connect(cluster.NATSURL, append(access.NATSUser(bus.Operator, password), trust)...)
		if !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("another user with the password of %s: got %v, want a refusal", name, err)
		}
	}
}

func (r *rig) read(t *testing.T, container, path string) []byte {
	t.Helper()
	file, err := r.container(t, container).CopyFileFromContainer(t.Context(), path)
	must(t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	must(t, err)
	return content
}

func (r *rig) testAdmission(t *testing.T) {
	must(t, user.Await(t.Context(), install.Release{Cluster: r.admin.Cluster}.CheckAdmission))
}

func (r *rig) testShopAndMonitoring(t *testing.T) {
	r.awaitShop(t)
	r.awaitMetric(t, fmt.Sprintf(`count(refit_bus_connected == 1) == %d`, len(bus.Services())))
	r.awaitPage(t, project.Prometheus, "/api/v1/rules", `"name":"RefitNATSDown"`)
	tools, err := toolchain.Open(t.Output())
	must(t, err)
	if _, err := tools.JaegerUI(t.Context()); err != nil {
		r.awaitPage(t, project.Jaeger, "/", "no web pages")
	} else {
		r.awaitPage(t, project.Jaeger, "/", "jaeger-ui-root")
	}
}

// awaitShop waits until the shop answers, and the customers' requests reach both containers of every pod.
func (r *rig) awaitShop(t *testing.T) {
	t.Helper()
	r.awaitPage(t, project.Shop, "/", "shop ")
	r.awaitMetric(
		t,
		fmt.Sprintf(`count(rate(http_requests_total{namespace=%q,code="200"}[3s]) > 2) == %d`, shopNamespace, 2*replicas),
	)
}

func (r *rig) awaitMetric(t *testing.T, expression string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), awaitTimeout)
	defer cancel()
	must(t, promserver.At(r.Address(project.Prometheus)).Await(ctx, expression))
}

func (r *rig) awaitPage(t *testing.T, port, path, want string) {
	t.Helper()
	must(t, user.Await(t.Context(), func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.Address(port).String()+path, nil)
		if err != nil {
			return err
		}
		response, err := (&http.Client{Timeout: awaitTimeout / 60}).Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		if err == nil && !strings.Contains(string(page), want) {
			return fmt.Errorf("%s does not say %q: %s", request.URL, want, page)
		}
		return err
	}))
}
