// Package reference follows the references of Gates and Canaries to what they may use.
package reference

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// +kubebuilder:rbac:groups=flagger.app,resources=metrictemplates;alertproviders,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

// Everywhere shares all namespaces, if it is among the shared ones.
const Everywhere = "*"

// Resolver reads what is referred to.
type Resolver struct {
	// Cache holds no Secrets. Live reads each when it is needed.
	Cache, Live client.Reader
	// Shared lists the namespaces that any other may refer to.
	Shared []string
	// Served lists the only namespaces that can be read, unless it is empty.
	Served []string
	// WithoutFlagger is set where Flagger's kinds are not Refit's to read.
	WithoutFlagger bool
}

// Unusable is a reference that leads nowhere. Trying again does not help until someone acts.
type Unusable struct{ Reason, Message string } //nolint:errname // It is also read as a condition's reason and message.

func (u Unusable) Error() string { return u.Message }

// Get reads into object the one of that kind that an object in a namespace refers to.
func (r Resolver) Get(ctx context.Context, from, kind string, ref refit.Reference, object client.Object) error {
	key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, from), Name: ref.Name}
	if key.Namespace != from && !slices.Contains(r.Shared, key.Namespace) && !slices.Contains(r.Shared, Everywhere) {
		return Unusable{
			kind + "NotShared",
			fmt.Sprintf("namespace %s does not share its %ss; use one in %s or %s", key.Namespace, kind, from, r.Shared[0]),
		}
	}
	if len(r.Served) > 0 && !slices.Contains(r.Served, key.Namespace) {
		return Unusable{
			"NamespaceNotServed",
			fmt.Sprintf("%s %s is outside the namespaces that Refit is confined to", kind, key),
		}
	}
	if _, own := object.(*refit.Gate); !own && r.WithoutFlagger {
		return Unusable{
			kind + "NotServed",
			fmt.Sprintf("%s %s cannot be used, since Refit is installed without Flagger's API", kind, key),
		}
	}
	return read(ctx, r.Cache, kind, key, object)
}

// Secret returns the data of a Secret.
func (r Resolver) Secret(ctx context.Context, namespace, name string) (map[string][]byte, error) {
	var secret corev1.Secret
	err := read(ctx, r.Live, "Secret", client.ObjectKey{Namespace: namespace, Name: name}, &secret)
	return secret.Data, err
}

func read(ctx context.Context, reader client.Reader, kind string, key client.ObjectKey, object client.Object) error {
	if err := reader.Get(ctx, key, object); apierrors.IsNotFound(err) {
		return Unusable{kind + "NotFound", fmt.Sprintf("%s %s does not exist", kind, key)}
	} else if err != nil {
		return fmt.Errorf("reading %s %s: %w", kind, key, err)
	}
	return nil
}
