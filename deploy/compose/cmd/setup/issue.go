package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/images/natsaccess"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/stack/controlplane"
	"refit.dev/shared/bus"
)

// issue writes credentials to each container's volume. NATS's passwords and certificate authority are kept from
// earlier runs, and earlier tokens stay valid, so running containers are not disturbed.
func issue(ctx context.Context, admin *user.User, now time.Time) error {
	core, err := corev1client.NewForConfig(admin.Cluster.Config)
	if err != nil {
		return err
	}
	nats, err := natsaccess.Ensure(ctx, core.Secrets(layout.Namespace), bus.Accounts(), now)
	if err != nil {
		return err
	}
	err = nats.WriteServerFiles(filepath.Join(layout.Issued, "nats"), []string{"nats", "localhost", "127.0.0.1"}, now)
	if err != nil {
		return err
	}
	for _, account := range nats.Users {
		if !slices.Contains(bus.Services(), bus.Service(account.User)) {
			continue
		}
		dir := filepath.Join(layout.Issued, account.User)
		err := errors.Join(
			writeKubeconfig(ctx, admin, "refit-"+account.User, dir),
			os.WriteFile(filepath.Join(dir, "nats-password"), []byte(account.Password), 0o600),
			os.WriteFile(filepath.Join(dir, "nats-ca.crt"), nats.Authority.Cert, 0o600),
		)
		if err != nil {
			return err
		}
	}
	if err := writeKubeconfig(ctx, admin, "prometheus", filepath.Join(layout.Issued, "prometheus")); err != nil {
		return err
	}
	return filepath.WalkDir(layout.Issued, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.Chown(path, layout.NonRoot, layout.NonRoot)
	})
}

func writeKubeconfig(ctx context.Context, admin *user.User, serviceAccount, dir string) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: layout.Namespace, Name: serviceAccount}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: new(int64(controlplane.CredentialLifetime.Seconds())),
	}}
	if err := admin.SubResource("token").Create(ctx, account, request); err != nil {
		return fmt.Errorf("getting a token for %s: %w", serviceAccount, err)
	}
	config := admin.Cluster.Config
	return access.WriteKubeconfig(filepath.Join(dir, "kubeconfig"), config.Host, config.CAData, request.Status.Token)
}
