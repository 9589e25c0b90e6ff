package configs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/shared/conditions"
	"refit.dev/shared/consistency"
)

// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch;create;delete

// Tracker works out the checksums of configs, for all Canaries.
type Tracker struct {
	// Cache has only the metadata of configs. Live reads their data from the API server.
	Cache, Live client.Reader
	// Off turns tracking off, so that primaries read the originals.
	Off bool

	mu sync.Mutex
	// known saves reading a config again until its resource version changes. Its keys are <namespace>/<key>.
	known map[string]knownConfig
}

type knownConfig struct {
	resourceVersion string
	// checksum is empty if the config is not tracked.
	checksum string
}

// Kinds returns an empty object of each kind that the cache has to watch.
func Kinds() []client.Object { return []client.Object{metadataOf(configMap), metadataOf(secret)} }

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	typeMeta := metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}
	if kind == secret {
		typeMeta.Kind = "Secret"
	}
	return &metav1.PartialObjectMetadata{TypeMeta: typeMeta}
}

// StripFromCache keeps the annotations of configs out of the cache. kubectl apply repeats a Secret's values in one, and
// the analyzer would otherwise have every such Secret of the cluster in its memory.
func StripFromCache(byObject map[client.Object]cache.ByObject) {
	strip := func(in any) (any, error) {
		if object, ok := in.(metav1.Object); ok {
			object.SetAnnotations(nil)
			object.SetManagedFields(nil)
		}
		return in, nil
	}
	for _, kind := range Kinds() {
		byObject[kind] = cache.ByObject{Transform: strip}
	}
}

// Checksums returns the checksums of a pod's tracked configs by their keys, and the keys of the optional configs that
// are absent. It returns a StalledError if a config that the pod cannot start without does not exist.
func (t *Tracker) Checksums(
	ctx context.Context,
	namespace string,
	spec *corev1.PodSpec,
) (checksums map[string]string, absent []string, err error) {
	checksums, absent = map[string]string{}, []string{}
	if t.Off {
		return checksums, absent, nil
	}
	required := requiredByKey(spec)
	for _, key := range slices.Sorted(maps.Keys(required)) {
		checksum, err := t.checksum(ctx, namespace, key)
		switch {
		case apierrors.IsNotFound(err) && required[key]:
			return nil, nil, conditions.StalledError{
				Reason:  "ConfigNotFound",
				Message: "The target needs " + key + ", which does not exist.",
			}
		case apierrors.IsNotFound(err):
			absent = append(absent, key)
		case err != nil:
			return nil, nil, fmt.Errorf("reading %s: %w", key, err)
		case checksum != "":
			checksums[key] = checksum
		}
	}
	return checksums, absent, nil
}

// CheckFresh returns consistency.ErrUnseen if the API server has another version of one of a pod's configs than the
// cache has.
func (t *Tracker) CheckFresh(ctx context.Context, namespace string, spec *corev1.PodSpec) error {
	if t.Off {
		return nil
	}
	for key := range requiredByKey(spec) {
		kind, name := splitKey(key)
		cached, stored, named := metadataOf(kind), metadataOf(kind), client.ObjectKey{Namespace: namespace, Name: name}
		err := errors.Join(
			client.IgnoreNotFound(t.Cache.Get(ctx, named, cached)),
			client.IgnoreNotFound(t.Live.Get(ctx, named, stored)),
		)
		if err != nil {
			return fmt.Errorf("reading %s: %w", key, err)
		}
		if cached.ResourceVersion != stored.ResourceVersion {
			return consistency.ErrUnseen
		}
	}
	return nil
}

func (t *Tracker) checksum(ctx context.Context, namespace, key string) (string, error) {
	kind, name := splitKey(key)
	fullKey := namespace + "/" + key
	cached := metadataOf(kind)
	if err := t.Cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, cached); err != nil {
		t.forget(fullKey)
		return "", err
	}
	if known := t.lookUp(fullKey); known.resourceVersion == cached.ResourceVersion {
		return known.checksum, nil
	}

	stored, err := t.read(ctx, namespace, kind, name)
	if err != nil {
		return "", err
	}
	known := knownConfig{resourceVersion: stored.GetResourceVersion()}
	if stored.tracked() {
		known.checksum = stored.checksum()
	}
	t.remember(fullKey, known)
	return known.checksum, nil
}

func (t *Tracker) read(ctx context.Context, namespace, kind, name string) (config, error) {
	var object client.Object = &corev1.ConfigMap{}
	if kind == secret {
		object = &corev1.Secret{}
	}
	err := t.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
	return config{object}, err
}

func (t *Tracker) lookUp(key string) knownConfig {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.known[key]
}

func (t *Tracker) remember(key string, known knownConfig) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known == nil {
		t.known = map[string]knownConfig{}
	}
	t.known[key] = known
}

func (t *Tracker) forget(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.known, key)
}
