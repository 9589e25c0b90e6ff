// Package natsaccess decides who may connect to the chart's NATS server, and issues their credentials.
//
// The chart cannot contain passwords or keys, since it must render the same every time. It creates
// empty Secrets, and this package fills them each time the server's pod starts. Filling needs no
// right to create Secrets, which Kubernetes cannot limit by name.
package natsaccess

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"refit.dev/shared/bus"
	"refit.dev/shared/pki"
)

const (
	// AuthoritySecret holds the authority that signs the server's certificate.
	AuthoritySecret = "refit-nats-ca"
	// RoutesSecret holds the password that a cluster's servers give each other.
	RoutesSecret = "refit-nats-routes"
	// PasswordKey is the key of the password in a user's Secret.
	PasswordKey = "password"
	// AuthorityKey is the key of the authority's certificate in a user's Secret.
	AuthorityKey = "ca.crt"

	year     = 365 * 24 * time.Hour
	lifetime = 10 * year
	// renewBefore is the least time that a server can run before its certificate expires.
	renewBefore = 2 * year
)

// UserSecret names the Secret that holds all that one user needs to connect.
func UserSecret(user string) string { return "refit-nats-" + user }

// Secrets is the part of client-go's client for one namespace's Secrets that Ensure needs.
type Secrets interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (*corev1.Secret, error)
	Update(ctx context.Context, secret *corev1.Secret, options metav1.UpdateOptions) (*corev1.Secret, error)
}

// Credentials are what the Secrets hold.
type Credentials struct {
	// Authority is empty if an outside issuer signs the server's certificate.
	Authority pki.Pair
	Users     []User
}

// User is an account and its password.
type User struct {
	bus.Account
	Password string
}

// Ensure fills in whatever the Secrets lack and returns what they hold. It keeps every password
// that it finds, and writes nothing if nothing is lacking.
func Ensure(ctx context.Context, secrets Secrets, accounts []bus.Account, now time.Time) (Credentials, error) {
	stored, err := fill(ctx, secrets, AuthoritySecret, func(data secretData) error { return fillAuthority(data, now) })
	if err != nil {
		return Credentials{}, err
	}
	return EnsureUsers(ctx, secrets, accounts, stored.pair())
}

// EnsureUsers is the part of Ensure that concerns the users. They are told to trust authority, if there is one.
func EnsureUsers(
	ctx context.Context,
	secrets Secrets,
	accounts []bus.Account,
	authority pki.Pair,
) (Credentials, error) {
	credentials := Credentials{Authority: authority}
	for _, account := range accounts {
		stored, err := fill(ctx, secrets, UserSecret(account.User), func(data secretData) error {
			if data[AuthorityKey] = authority.Cert; len(authority.Cert) == 0 {
				delete(data, AuthorityKey)
			}
			return fillPassword(data)
		})
		if err != nil {
			return Credentials{}, err
		}
		credentials.Users = append(credentials.Users, User{Account: account, Password: stored.password()})
	}
	return credentials, nil
}

// EnsureRoutePassword returns the password in RoutesSecret, after making one if there is none.
func EnsureRoutePassword(ctx context.Context, secrets Secrets) (string, error) {
	stored, err := fill(ctx, secrets, RoutesSecret, fillPassword)
	return stored.password(), err
}

type secretData map[string][]byte

func (d secretData) pair() pki.Pair {
	return pki.Pair{Cert: d[corev1.TLSCertKey], Key: d[corev1.TLSPrivateKeyKey]}
}

// password drops the newline that a password set by hand often ends with.
func (d secretData) password() string { return string(bytes.TrimSpace(d[PasswordKey])) }

func fillPassword(data secretData) error {
	if len(data.password()) == 0 {
		data[PasswordKey] = []byte(rand.Text())
	}
	return nil
}

func fillAuthority(data secretData, now time.Time) error {
	if current, err := data.pair().TLS(); err == nil && current.Leaf.NotAfter.Sub(now) > renewBefore {
		return nil
	}
	authority, err := pki.NewAuthority("refit-nats", now, lifetime)
	if err != nil {
		return err
	}
	data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey] = authority.Cert, authority.Key
	return nil
}

// fill edits a Secret by compare-and-set, so servers that start together agree on the first
// writer's values.
func fill(ctx context.Context, secrets Secrets, name string, edit func(secretData) error) (secretData, error) {
	var data secretData
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		data = secretData{}
		maps.Copy(data, secret.Data)
		if err := edit(data); err != nil {
			return err
		}
		if maps.EqualFunc(data, secret.Data, bytes.Equal) {
			return nil
		}
		secret.Data = data
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: "refit-nats-bootstrap"})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("filling Secret %s: %w", name, err)
	}
	return data, nil
}
