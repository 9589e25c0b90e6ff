package configs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/canary-analyzer/internal/reference"
)

// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch;create;delete

const optOutAnnotation = "flagger.app/config-tracking"

// Tracker reads configs.
type Tracker struct {
	Cache, Live client.Reader
	// Off turns tracking off, so that primaries use the originals.
	Off bool

	mu    sync.Mutex
	known map[string]digest
}

// digest is what is remembered of one version of a config. Its checksum is empty if it is not tracked.
type digest struct{ version, checksum string }

// Kinds returns what the cache has to hold.
func Kinds() []client.Object { return []client.Object{metadataOf(configMap), metadataOf(secret)} }

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: map[string]string{configMap: "ConfigMap", secret: "Secret"}[kind]},
	}
}

// Confine keeps annotations out of a cache of configs: kubectl repeats a Secret's values in one.
func Confine(byObject map[client.Object]cache.ByObject) {
	for _, kind := range Kinds() {
		byObject[kind] = cache.ByObject{Transform: func(in any) (any, error) {
			if object, ok := in.(metav1.Object); ok {
				object.SetAnnotations(nil)
				object.SetManagedFields(nil)
			}
			return in, nil
		}}
	}
}

// Checksums returns those of a pod's tracked configs, or an Unusable if one that it needs does not exist.
func (t *Tracker) Checksums(ctx context.Context, namespace string, spec *corev1.PodSpec) (map[string]string, error) {
	checksums, required := map[string]string{}, references(spec)
	for _, id := range slices.Sorted(maps.Keys(required)) {
		checksum, err := t.checksum(ctx, namespace, id)
		switch {
		case apierrors.IsNotFound(err) && required[id]:
			return nil, reference.Unusable{
				Reason:  "ConfigNotFound",
				Message: "The target needs " + id + ", which does not exist.",
			}
		case client.IgnoreNotFound(err) != nil:
			return nil, fmt.Errorf("reading %s: %w", id, err)
		case checksum != "":
			checksums[id] = checksum
		}
	}
	return checksums, nil
}

func (t *Tracker) checksum(ctx context.Context, namespace, id string) (string, error) {
	if t.Off {
		return "", nil
	}
	kind, name, _ := strings.Cut(id, "/")
	cached, memo := metadataOf(kind), namespace+"/"+id
	err := t.Cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, cached)
	t.mu.Lock()
	known := t.known[memo]
	if err != nil {
		delete(t.known, memo)
	}
	t.mu.Unlock()
	if err != nil {
		return "", err
	}
	if known.version == cached.ResourceVersion {
		return known.checksum, nil
	}
	config, err := t.read(ctx, namespace, kind, name)
	if err != nil {
		return "", err
	}
	known = digest{version: config.GetResourceVersion()}
	if config.tracked() {
		known.checksum = config.checksum()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known == nil {
		t.known = map[string]digest{}
	}
	t.known[memo] = known
	return known.checksum, nil
}

// config is a ConfigMap or a Secret.
type config struct{ client.Object }

func (t *Tracker) read(ctx context.Context, namespace, kind, name string) (config, error) {
	var object client.Object = &corev1.ConfigMap{}
	if kind == secret {
		object = &corev1.Secret{}
	}
	return config{object}, t.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
}

// tracked leaves out the types of Secret that others fill in and rotate.
func (c config) tracked() bool {
	stored, isSecret := c.Object.(*corev1.Secret)
	return !strings.HasPrefix(c.GetAnnotations()[optOutAnnotation], "disable") && (!isSecret ||
		slices.Contains([]corev1.SecretType{corev1.SecretTypeOpaque, corev1.SecretTypeBasicAuth, corev1.SecretTypeSSHAuth, corev1.SecretTypeTLS}, stored.Type))
}

// checksum is Flagger's, unless there is binary data, which that leaves out.
func (c config) checksum() string {
	// Maps of strings always encode.
	var data []byte
	switch object := c.Object.(type) {
	case *corev1.Secret:
		data, _ = json.Marshal(object.Data)
	case *corev1.ConfigMap:
		if data, _ = json.Marshal(object.Data); len(object.BinaryData) > 0 {
			binary, _ := json.Marshal(object.BinaryData)
			data = append(data, binary...)
		}
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
