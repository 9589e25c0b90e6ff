package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/images/natsaccess"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/toolchain"
	"refit.dev/shared/bus"
)

// The files in Project.Dir.
const (
	kubeconfigFile    = "kubeconfig"
	natsPasswordFile  = "nats-password"
	natsAuthorityFile = "nats-ca.crt"
	programsDir       = "bin"
)

func (p *Project) file(name string) string { return filepath.Join(p.Dir(), name) }

// fetchCredentials copies the credentials of the cluster's administrator and of NATS's operator into Dir.
func (p *Project) fetchCredentials(ctx context.Context) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(p.Dir()), 0o755), os.MkdirAll(p.Dir(), 0o700)); err != nil {
		return err
	}
	kubeconfig := p.file(kubeconfigFile)
	if _, err := engine.Output(p.Compose(ctx, "cp", Kubernetes+":"+layout.Kubeconfig, kubeconfig)); err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("https://"+p.Address(Kubernetes).String(), kubeconfig)
	if err != nil {
		return fmt.Errorf("reading the cluster's kubeconfig: %w", err)
	}
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	secret, err := core.Secrets(layout.Namespace).Get(ctx, natsaccess.UserSecret(bus.Operator), metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the bus operator's password: %w", err)
	}
	return errors.Join(
		access.WriteKubeconfig(kubeconfig, config.Host, config.CAData, config.BearerToken),
		os.WriteFile(p.file(natsPasswordFile), secret.Data[natsaccess.PasswordKey], 0o600),
		os.WriteFile(p.file(natsAuthorityFile), secret.Data[natsaccess.AuthorityKey], 0o600),
	)
}

// Access returns all that a scenario needs, after Up.
func (p *Project) Access(ctx context.Context) (access.Cluster, error) {
	if err := p.requireUp(ctx); err != nil {
		return access.Cluster{}, err
	}
	config, configErr := clientcmd.BuildConfigFromFlags("", p.file(kubeconfigFile))
	password, passwordErr := os.ReadFile(p.file(natsPasswordFile))
	if err := errors.Join(configErr, passwordErr); err != nil {
		return access.Cluster{}, fmt.Errorf("%w: run make up", err)
	}
	kubectl, err := p.tools.Path(ctx, toolchain.Kubectl)
	return access.Cluster{
		Config: config, Kubeconfig: p.file(kubeconfigFile), Kubectl: kubectl,
		NATSURL:     "tls://" + p.Address(NATS).String(),
		NATSOptions: append(access.NATSUser(bus.Operator, string(password)), nats.RootCAs(p.file(natsAuthorityFile))),
	}, err
}
