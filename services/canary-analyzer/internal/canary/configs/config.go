package configs

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// optOutAnnotation is Flagger's. A config that has it with the value disabled is not tracked.
const optOutAnnotation = "flagger.app/config-tracking"

// config is a ConfigMap or a Secret.
type config struct{ client.Object }

// tracked reports whether a change of the config starts a run. Secrets of other types than these, such as service
// account tokens and registry logins, are rotated by other controllers, and a copy would go out of date.
func (c config) tracked() bool {
	if strings.HasPrefix(c.GetAnnotations()[optOutAnnotation], "disable") {
		return false
	}
	stored, isSecret := c.Object.(*corev1.Secret)
	if !isSecret {
		return true
	}
	switch stored.Type {
	case corev1.SecretTypeOpaque, corev1.SecretTypeBasicAuth, corev1.SecretTypeSSHAuth, corev1.SecretTypeTLS:
		return true
	default:
		return false
	}
}

// checksum is the same as Flagger's, unless a ConfigMap has binary data, which Flagger leaves out.
func (c config) checksum() string {
	// Maps of strings and bytes always encode.
	var data []byte
	switch object := c.Object.(type) {
	case *corev1.Secret:
		data, _ = json.Marshal(object.Data)
	case *corev1.ConfigMap:
		data, _ = json.Marshal(object.Data)
		if len(object.BinaryData) > 0 {
			binary, _ := json.Marshal(object.BinaryData)
			data = append(data, binary...)
		}
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// immutableCopy returns a new object with the config's data.
func (c config) immutableCopy(metadata metav1.ObjectMeta) client.Object {
	if original, isSecret := c.Object.(*corev1.Secret); isSecret {
		return &corev1.Secret{ObjectMeta: metadata, Immutable: new(true), Type: original.Type, Data: original.Data}
	}
	original := c.Object.(*corev1.ConfigMap)
	return &corev1.ConfigMap{
		ObjectMeta: metadata,
		Immutable:  new(true),
		Data:       original.Data,
		BinaryData: original.BinaryData,
	}
}
