package canarytarget

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// ConfigMapChecksum is what a Canary's status.trackedConfigs has for a ConfigMap. It is the same as Flagger's, unless
// the ConfigMap has binary data, which Flagger leaves out.
func ConfigMapChecksum(config *corev1.ConfigMap) string {
	// Maps of strings and bytes always encode.
	data, _ := json.Marshal(config.Data)
	if len(config.BinaryData) > 0 {
		binary, _ := json.Marshal(config.BinaryData)
		data = append(data, binary...)
	}
	return checksum(data)
}

// SecretChecksum is the same for a Secret.
func SecretChecksum(secret *corev1.Secret) string {
	// A map of bytes always encodes.
	data, _ := json.Marshal(secret.Data)
	return checksum(data)
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
