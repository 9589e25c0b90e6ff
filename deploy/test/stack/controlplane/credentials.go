package controlplane

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"refit.dev/deploy/test/stack/access"
	"refit.dev/shared/pki"
)

// CredentialLifetime is how long the control plane's certificates last.
const CredentialLifetime = 365 * 24 * time.Hour

// The files in Options.Dir.
const (
	authorityFile  = "ca.crt"
	certFile       = "apiserver.crt"
	keyFile        = "apiserver.key"
	signingKeyFile = "service-accounts.key"
	tokensFile     = "tokens.csv"
	kubeconfigFile = "kubeconfig"
	// managerKubeconfigFile gives the controller manager its usual name, by which admission knows it.
	managerKubeconfigFile = "controller-manager.kubeconfig"
)

func (c *ControlPlane) file(name string) string { return filepath.Join(c.options.Dir, name) }

// writeCredentials keeps those of an earlier start, so that clients and pods outlast a restart.
func (c *ControlPlane) writeCredentials(server netip.AddrPort, now time.Time) error {
	if _, err := os.Stat(c.file(tokensFile)); errors.Is(err, fs.ErrNotExist) {
		if err := c.generateSecrets(server.Addr(), now); err != nil {
			return err
		}
	}
	authority, authorityErr := os.ReadFile(c.file(authorityFile))
	tokens, tokensErr := os.ReadFile(c.file(tokensFile))
	if err := errors.Join(authorityErr, tokensErr); err != nil {
		return err
	}
	admin, manager, _ := strings.Cut(string(tokens), "\n")
	token, _, _ := strings.Cut(admin, ",")
	managerToken, _, _ := strings.Cut(manager, ",")
	c.config = &rest.Config{
		Host:            "https://" + server.String(),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: authority},
		QPS:             -1,
	}
	return errors.Join(
		c.WriteKubeconfig(c.file(kubeconfigFile), token),
		c.WriteKubeconfig(c.file(managerKubeconfigFile), managerToken),
	)
}

func (c *ControlPlane) generateSecrets(server netip.Addr, now time.Time) error {
	authority, err := pki.NewAuthority("refit-control-plane", now, CredentialLifetime)
	if err != nil {
		return err
	}
	serving, err := pki.NewServer(authority, []string{
		server.String(), "127.0.0.1", c.options.ServiceCIDR.Masked().Addr().Next().String(),
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local",
	}, now, CredentialLifetime)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return fmt.Errorf("generating the key for service accounts' tokens: %w", err)
	}
	for name, content := range map[string][]byte{
		authorityFile:  authority.Cert,
		certFile:       serving.Cert,
		keyFile:        serving.Key,
		signingKeyFile: signingKey,
	} {
		if err := os.WriteFile(c.file(name), content, 0o600); err != nil {
			return err
		}
	}
	// The token file is written last, because its presence is taken to mean that all the credentials exist.
	tokens := rand.Text() + ",admin,admin,system:masters\n" +
		rand.Text() + ",system:kube-controller-manager,manager,system:masters\n"
	return os.WriteFile(c.file(tokensFile), []byte(tokens), 0o600)
}

// WriteKubeconfig writes a file that reaches this control plane with the given bearer token.
func (c *ControlPlane) WriteKubeconfig(path, token string) error {
	return access.WriteKubeconfig(path, c.config.Host, c.config.CAData, token)
}
