// Package install installs Refit from its chart, as a user does, and fetches the credentials for using it.
package install

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats.go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"refit.dev/deploy/images/natsaccess"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/shared/bus"
)

const (
	name        = "refit"
	natsService = "refit-nats"

	// Selector matches the labels of all that the chart creates.
	Selector = "app.kubernetes.io/instance=" + name
)

// Release is Refit in one namespace of a cluster, whether or not it has been installed yet.
type Release struct {
	// Helm is the program's path, and Chart the chart's.
	Helm, Chart string
	Namespace   string
	Cluster     access.Cluster
	Client      kubernetes.Interface
	// PrometheusURL is given to every install and upgrade, so that no test dials the default.
	PrometheusURL string
}

// Install returns once every pod is ready.
func (r Release) Install(ctx context.Context, flags ...string) error {
	_, err := r.helm(
		ctx,
		append([]string{"install", name, r.Chart, "--create-namespace", "--wait", r.prometheusFlag()}, flags...)...)
	return err
}

// Upgrade returns once every pod is up to date and ready.
func (r Release) Upgrade(ctx context.Context, flags ...string) error {
	_, err := r.helm(ctx, append([]string{"upgrade", name, r.Chart, "--wait", r.prometheusFlag()}, flags...)...)
	return err
}

// Uninstall returns what Helm printed, once the chart's objects are gone and its hook has run.
func (r Release) Uninstall(ctx context.Context) (string, error) {
	return r.helm(ctx, "uninstall", name)
}

// Test runs the chart's test, and returns what Helm printed.
func (r Release) Test(ctx context.Context) (string, error) { return r.helm(ctx, "test", name) }

// Packaged returns the release with its chart made into an archive in dir.
func (r Release) Packaged(ctx context.Context, dir string) (Release, error) {
	if _, err := r.helm(ctx, "package", r.Chart, "--destination", dir); err != nil {
		return r, err
	}
	archives, err := filepath.Glob(filepath.Join(dir, "*.tgz"))
	if err != nil || len(archives) != 1 {
		return r, fmt.Errorf("helm package wrote %v", archives)
	}
	r.Chart = archives[0]
	return r, nil
}

func (r Release) prometheusFlag() string { return "--set=prometheus.url=" + r.PrometheusURL }

func (r Release) helm(ctx context.Context, args ...string) (string, error) {
	helm := exec.CommandContext(ctx, r.Helm,
		append(args, "--namespace", r.Namespace, "--kubeconfig", r.Cluster.Kubeconfig)...)
	output, err := helm.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("helm %s: %w: %s", args[0], err, bytes.TrimSpace(output))
	}
	return string(output), nil
}

// Bus is the release's NATS server, as one user's Secret describes it.
type Bus struct {
	URL string
	// Trust verifies the server, and Login names the user.
	Trust nats.Option
	Login []nats.Option
}

// Options returns all that connecting takes.
func (b Bus) Options() []nats.Option { return append([]nats.Option{b.Trust}, b.Login...) }

// Bus returns the address of NATS and a user's credentials. The address is a Service's, so it works only on the node.
func (r Release) Bus(ctx context.Context, user string) (Bus, error) {
	service, serviceErr := r.Client.CoreV1().Services(r.Namespace).Get(ctx, natsService, metav1.GetOptions{})
	secret, secretErr := r.Client.CoreV1().Secrets(r.Namespace).Get(ctx, natsaccess.UserSecret(user), metav1.GetOptions{})
	if err := errors.Join(serviceErr, secretErr); err != nil {
		return Bus{}, fmt.Errorf("finding NATS: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(secret.Data[natsaccess.AuthorityKey]) {
		return Bus{}, fmt.Errorf("there is no certificate in Secret %s", secret.Name)
	}
	return Bus{
		URL:   "tls://" + net.JoinHostPort(service.Spec.ClusterIP, "4222"),
		Trust: nats.Secure(&tls.Config{RootCAs: roots, ServerName: natsService + "." + r.Namespace + ".svc"}),
		Login: access.NATSUser(user, string(secret.Data[natsaccess.PasswordKey])),
	}, nil
}

// Access returns all that a scenario needs.
func (r Release) Access(ctx context.Context) (access.Cluster, error) {
	operator, err := r.Bus(ctx, bus.Operator)
	if err != nil {
		return access.Cluster{}, err
	}
	cluster := r.Cluster
	cluster.NATSURL, cluster.NATSOptions = operator.URL, operator.Options()
	return cluster, nil
}

// invalidGate fits the CRD's schema, but its second step is narrower than its first.
const invalidGate = `apiVersion: refit.dev/v1alpha1
kind: Gate
metadata: {name: admission-probe, namespace: default}
spec:
  steps: [{pods: 2}, {pods: 1}]
`

// CheckAdmission returns nil if the API server reaches the injector. Only a refusal proves that: an
// object is also accepted when no webhook is asked.
func (r Release) CheckAdmission(ctx context.Context) error {
	kubectl := exec.CommandContext(ctx, r.Cluster.Kubectl,
		"create", "--dry-run=server", "--validate=false", "--filename=-", "--kubeconfig", r.Cluster.Kubeconfig)
	kubectl.Stdin = strings.NewReader(invalidGate)
	output, err := kubectl.CombinedOutput()
	if err != nil && bytes.Contains(output, []byte("spec.steps[1].pods")) {
		return nil
	}
	return errors.Join(fmt.Errorf("no webhook refused an invalid Gate: %s", bytes.TrimSpace(output)), err)
}
