package podconfig

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Missing is the digest of a ConfigMap or Secret that does not exist.
const Missing = "missing"

const digestBytes = 10

// Digest identifies a ConfigMap's data.
func Digest(configMap *corev1.ConfigMap) string {
	sum := sha256.New()
	hashData(sum, configMap.Data)
	hashData(sum, configMap.BinaryData)
	return hex.EncodeToString(sum.Sum(nil)[:digestBytes])
}

// SecretDigest identifies a Secret's data. It is an HMAC keyed with the Secret's UID. With a plain hash, anyone who can
// read a rollout's status could test guesses at a password against it.
func SecretDigest(secret *corev1.Secret) string {
	sum := hmac.New(sha256.New, []byte(secret.UID))
	hashData(sum, secret.Data)
	return hex.EncodeToString(sum.Sum(nil)[:digestBytes])
}

func hashData[V string | []byte](sum io.Writer, data map[string]V) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		fmt.Fprintf(sum, "%q=%q\n", key, data[key])
	}
}

// Read returns a ConfigMap and its digest. One that does not exist is empty, and its digest is Missing.
func Read(ctx context.Context, reader client.Reader, key client.ObjectKey) (*corev1.ConfigMap, string, error) {
	var configMap corev1.ConfigMap
	err := reader.Get(ctx, key, &configMap)
	switch {
	case apierrors.IsNotFound(err):
		return &configMap, Missing, nil
	case err != nil:
		return nil, "", fmt.Errorf("reading ConfigMap %s: %w", key.Name, err)
	default:
		return &configMap, Digest(&configMap), nil
	}
}

// StableRecords returns the records of the ConfigMaps of a rollout's stable revision.
func StableRecords(status *refit.InPlaceRolloutStatus) []refit.ConfigMapRecord {
	// Right after an undo, the stable revision's records are still in PreviousConfigs, until the next reconcile.
	for _, configs := range []*refit.Configs{status.StableConfigs, status.PreviousConfigs} {
		if configs != nil && configs.Revision == status.StableRevision {
			return configs.ConfigMaps
		}
	}
	return nil
}

// ReadsCopy reports whether a new pod of the stable revision should read the copy of a ConfigMap, and not the ConfigMap
// itself. digest is the ConfigMap's present digest. changing is set while the workload's template differs from the
// stable revision's.
func ReadsCopy(record refit.ConfigMapRecord, digest string, changing bool) bool {
	if record.Copy == "" || digest == record.Digest {
		return false
	}
	// `kubectl rollout undo` reverts the template and leaves the ConfigMap. Data that came with a rejected or reverted
	// change (WithdrawnDigest) must therefore be avoided even after the change is over.
	return changing || digest == record.WithdrawnDigest
}

// CopiesOf returns the names of the ConfigMap copies that a pod reads.
func CopiesOf(pod *corev1.Pod) []string {
	return strings.FieldsFunc(pod.Annotations[refit.ConfigCopiesAnnotation], func(r rune) bool { return r == ',' })
}
