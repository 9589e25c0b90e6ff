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

// SecretDigest identifies a Secret's data. Without the key, whoever reads a rollout's status could test guesses
// at a password against it.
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
	switch err := reader.Get(ctx, key, &configMap); {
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
	// Right after an undo, the previous revision is stable again and the two have yet to change places.
	for _, configs := range []*refit.Configs{status.StableConfigs, status.PreviousConfigs} {
		if configs != nil && configs.Revision == status.StableRevision {
			return configs.ConfigMaps
		}
	}
	return nil
}

// ReadsCopy reports whether a new pod of the stable revision reads the copy of a ConfigMap that now has this digest.
// changing is set while the workload's template is not the stable revision's.
func ReadsCopy(record refit.ConfigMapRecord, digest string, changing bool) bool {
	if record.Copy == "" || digest == record.Digest {
		return false
	}
	// `kubectl rollout undo` puts the template back and leaves the ConfigMap, so this outlasts the change.
	return changing || digest == record.WithdrawnDigest
}

// CopiesOf lists the copies that a pod reads.
func CopiesOf(pod *corev1.Pod) []string {
	return strings.FieldsFunc(pod.Annotations[refit.ConfigCopiesAnnotation], func(r rune) bool { return r == ',' })
}
