package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"testing"

	"github.com/nats-io/nats.go"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/images/natsaccess"
	"refit.dev/shared/bus"
)

func (i installation) testBusRefusesStrangers(t *testing.T) {
	operator, err := i.Bus(t.Context(), bus.Operator)
	must(t, err)
	for who, login := range map[string]nats.Option{
		"no credentials":   nats.UserInfo("", ""),
		"a wrong password": nats.UserInfo(bus.Operator, "guess"),
	} {
		conn, err := nats.Connect(operator.URL, operator.Trust, login)
		if err == nil {
			conn.Close()
		}
		if !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("connecting with %s: got %v, want %v", who, err, nats.ErrAuthorization)
		}
	}
}

// testServicesAreOnTheBus asks the NATS server for its clients, because a service is ready even without a connection.
func (i installation) testServicesAreOnTheBus(t *testing.T) {
	eventually(t, "every replica is connected as its own user", func(ctx context.Context) error {
		pods, err := i.pods(ctx)
		if err != nil {
			return err
		}
		users := map[string]string{}
		for _, pod := range pods {
			if pod.Labels["app.kubernetes.io/component"] == "nats" {
				found, err := usersByAddress(ctx, pod.Status.PodIP)
				if err != nil {
					return err
				}
				maps.Copy(users, found)
			}
		}
		for _, pod := range pods {
			want := pod.Labels["app.kubernetes.io/component"]
			if got := users[pod.Status.PodIP]; want != "nats" && got != want {
				return fmt.Errorf("%s is connected as %q", pod.Name, got)
			}
		}
		return nil
	})
}

func usersByAddress(ctx context.Context, server string) (map[string]string, error) {
	page, err := fetch(ctx, "http://"+net.JoinHostPort(server, "8222")+"/connz?auth=true")
	if err != nil {
		return nil, err
	}
	var report struct {
		Connections []struct {
			IP   string `json:"ip"`
			User string `json:"authorized_user"`
		} `json:"connections"`
	}
	if err := json.Unmarshal(page, &report); err != nil {
		return nil, err
	}
	users := map[string]string{}
	for _, connection := range report.Connections {
		users[connection.IP] = connection.User
	}
	return users, nil
}

// testSecretsArePrivate asks about the API only. A service gets its own password as a volume.
func (i installation) testSecretsArePrivate(t *testing.T) {
	secrets := []string{natsaccess.AuthoritySecret}
	for _, account := range bus.Accounts() {
		secrets = append(secrets, natsaccess.UserSecret(account.User))
	}
	for _, secret := range secrets {
		if !i.mayRead(t, "refit-nats", "get", secret) {
			t.Errorf("the bootstrap may not get %s", secret)
		}
		// Two services get Secrets in every namespace that Refit serves, and RBAC cannot leave out Refit's own.
		// canary-analyzer copies those of Canaries, and inplace-updater reports that one of a workload's has changed.
		for service, verbs := range map[bus.Service][]string{
			bus.Injector:        {"get", "list", "watch"},
			bus.SidecarUpgrader: {"get", "list", "watch"},
			bus.InPlaceUpdater:  {"list", "watch"},
		} {
			for _, verb := range verbs {
				if i.mayRead(t, "refit-"+string(service), verb, secret) {
					t.Errorf("%s may %s %s", service, verb, secret)
				}
			}
		}
	}
	if i.mayRead(t, "refit-nats", "get", "refit-injector-ca") {
		t.Error("the bootstrap may get the injector's key")
	}
}

func (i installation) mayRead(t *testing.T, account, verb, secret string) bool {
	t.Helper()
	review, err := i.Client.AuthorizationV1().
		SubjectAccessReviews().
		Create(t.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User: "system:serviceaccount:" + i.Namespace + ":" + account,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Namespace: i.Namespace, Verb: verb, Resource: "secrets", Name: secret,
				},
			},
		}, metav1.CreateOptions{})
	must(t, err)
	return review.Status.Allowed
}
