package embedded

import (
	"context"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/controlplane"
	"refit.dev/shared/bus"
)

const (
	webhookConfiguration = "refit"
	discoveryPoll        = 25 * time.Millisecond
)

// account is the identity and the settings that a service runs with.
type account struct {
	token string
	env   []string
}

// install creates what the chart would, except for the pods, and returns each service's account.
func install(ctx context.Context, config *rest.Config, manifests manifests) (map[bus.Service]account, error) {
	config.WarningHandlerWithContext = rest.NoWarnings{}
	kube, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	objects := []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}},
		// The injector fills these in, once it has a certificate.
		&admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: webhookConfiguration}},
		&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: webhookConfiguration}},
	}
	for _, crd := range manifests.crds {
		objects = append(objects, crd)
	}
	for _, name := range bus.Services() {
		objects = append(objects, identity(name, manifests.roles[name])...)
	}
	for _, object := range objects {
		if err := kube.Create(ctx, object); err != nil {
			return nil, fmt.Errorf("creating %s: %w", object.GetName(), err)
		}
	}

	accounts := map[bus.Service]account{}
	for _, name := range bus.Services() {
		token, err := tokenOf(ctx, kube, name)
		if err != nil {
			return nil, err
		}
		accounts[name] = account{token: token}
	}
	return accounts, awaitServed(ctx, config, manifests.crds)
}

func tokenOf(ctx context.Context, kube client.Client, name bus.Service) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: new(int64(controlplane.CredentialLifetime.Seconds())),
	}}
	if err := kube.SubResource("token").Create(ctx, serviceAccount(name), request); err != nil {
		return "", fmt.Errorf("getting a token for %s: %w", name, err)
	}
	return request.Status.Token, nil
}

func serviceAccount(name bus.Service) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "refit-" + string(name)}}
}

// identity returns a service's ServiceAccount, its roles and a binding for each.
func identity(name bus.Service, roles []*unstructured.Unstructured) []client.Object {
	account := serviceAccount(name)
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}}
	objects := []client.Object{account}
	for _, role := range roles {
		ref := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.GetKind(), Name: role.GetName()}
		if role.GetKind() == "Role" {
			role.SetNamespace(Namespace)
			objects = append(objects, role, &rbacv1.RoleBinding{
				ObjectMeta: account.ObjectMeta,
				RoleRef:    ref,
				Subjects:   subjects,
			})
		} else {
			objects = append(objects, role, &rbacv1.ClusterRoleBinding{
				ObjectMeta: metav1.ObjectMeta{Name: account.Name},
				RoleRef:    ref,
				Subjects:   subjects,
			})
		}
	}
	return objects
}

// awaitServed waits until discovery lists every CRD. That follows a moment after Established, and a
// service that starts within that moment would find its kinds missing.
func awaitServed(ctx context.Context, config *rest.Config, crds []*unstructured.Unstructured) error {
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	for _, object := range crds {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
			return fmt.Errorf("reading CRD %s: %w", object.GetName(), err)
		}
		err := wait.PollUntilContextCancel(ctx, discoveryPoll, true, func(context.Context) (bool, error) {
			// An error here is about some group that is still settling; the rest is listed regardless.
			_, lists, _ := api.ServerGroupsAndResources()
			return listed(&crd, lists), nil
		})
		if err != nil {
			return fmt.Errorf("waiting for CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

func listed(crd *apiextensionsv1.CustomResourceDefinition, lists []*metav1.APIResourceList) bool {
	for _, version := range crd.Spec.Versions {
		if version.Served && !slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
			return list.GroupVersion == crd.Spec.Group+"/"+version.Name &&
				slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == crd.Spec.Names.Plural })
		}) {
			return false
		}
	}
	return true
}
