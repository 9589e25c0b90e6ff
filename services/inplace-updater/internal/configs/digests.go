package configs

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"
	runtimecache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/podconfig"
	"refit.dev/shared/service"
)

// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get

const (
	// cacheSize bounds the digests that are kept in memory. Computing one again costs an API request.
	cacheSize = 50000
	// secretLifetime is how long a Secret's digest is cached. Secrets are not watched, since that would need the right
	// to list every Secret in the cluster.
	secretLifetime = 15 * time.Second
)

// Digests returns the digests of ConfigMaps and Secrets. It keeps none of their data in memory.
type Digests struct {
	// Metadata caches the names and resource versions of all ConfigMaps.
	Metadata runtimecache.Cache
	live     client.Reader
	// configMaps caches digests by version, and secrets by name.
	configMaps *lru.Cache
	secrets    *cache.LRUExpireCache
}

// version identifies one state of a ConfigMap.
type version struct {
	key             client.ObjectKey
	resourceVersion string
}

// NewDigests adds a cache of ConfigMaps' metadata to the service. It is a second cache because the manager's own is
// limited to the ConfigMaps that are launch barriers.
func NewDigests(rt *service.Runtime, clock clock.PassiveClock) (*Digests, error) {
	metadata, err := runtimecache.New(rt.Manager.GetConfig(), runtimecache.Options{
		HTTPClient: rt.Manager.GetHTTPClient(), Scheme: rt.Manager.GetScheme(), Mapper: rt.Manager.GetRESTMapper(),
		DefaultNamespaces: rt.Scope.Cached(), DefaultTransform: withoutAnnotations,
	})
	if err != nil {
		return nil, fmt.Errorf("caching ConfigMaps: %w", err)
	}
	return &Digests{
		Metadata: metadata, live: rt.Manager.GetAPIReader(),
		configMaps: lru.New(cacheSize), secrets: cache.NewLRUExpireCacheWithClock(cacheSize, clock),
	}, rt.Manager.Add(metadata)
}

// withoutAnnotations is a cache transform. It drops kubectl's last-applied annotation, which repeats all of a
// ConfigMap's data.
func withoutAnnotations(item any) (any, error) {
	if object, ok := item.(metav1.Object); ok {
		object.SetAnnotations(nil)
		object.SetManagedFields(nil)
	}
	return item, nil
}

// ConfigMapMetadata returns an empty object for the Metadata cache.
func ConfigMapMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}
}

// ConfigMap returns the digest of a ConfigMap. It reads the ConfigMap only if that has changed.
func (d *Digests) ConfigMap(ctx context.Context, key client.ObjectKey) (string, error) {
	cached := ConfigMapMetadata()
	err := d.Metadata.Get(ctx, key, cached)
	if apierrors.IsNotFound(err) {
		return podconfig.Missing, nil
	}
	if err != nil {
		return "", fmt.Errorf("looking up ConfigMap %s: %w", key.Name, err)
	}
	if digest, known := d.configMaps.Get(version{key, cached.ResourceVersion}); known {
		return fmt.Sprint(digest), nil
	}
	stored, digest, err := podconfig.Read(ctx, d.live, key)
	if err == nil {
		d.configMaps.Add(version{key, stored.ResourceVersion}, digest)
	}
	return digest, err
}

// RecentSecret returns the digest that a Secret had at most secretLifetime ago.
func (d *Digests) RecentSecret(ctx context.Context, key client.ObjectKey) (string, error) {
	if digest, known := d.secrets.Get(key); known {
		return fmt.Sprint(digest), nil
	}
	digest, err := d.secret(ctx, key)
	if err == nil {
		d.secrets.Add(key, digest, secretLifetime)
	}
	return digest, err
}

// secret reads a Secret's present digest, and drops the cached one.
func (d *Digests) secret(ctx context.Context, key client.ObjectKey) (string, error) {
	d.secrets.Remove(key)
	var secret corev1.Secret
	err := d.live.Get(ctx, key, &secret)
	switch {
	case apierrors.IsNotFound(err):
		return podconfig.Missing, nil
	case err != nil:
		return "", fmt.Errorf("reading Secret %s: %w", key.Name, err)
	default:
		return podconfig.SecretDigest(&secret), nil
	}
}
