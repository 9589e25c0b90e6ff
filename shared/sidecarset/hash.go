package sidecarset

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/rand"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// Hashes are the two digests of a template that OpenKruise writes on pods, computed as it does.
type Hashes struct {
	Full string
	// WithoutImage is the same for two templates that differ in images only.
	WithoutImage string
}

// Hashes computes the template's digests.
func (t *Template) Hashes() (Hashes, error) {
	var hashed struct {
		Containers     []kruise.SidecarContainer `json:"containers"`
		InitContainers []kruise.SidecarContainer `json:"initContainers,omitempty"`
	}
	hashed.Containers = slices.Clone(t.Containers)
	// OpenKruise hashes init containers only if one of them is a native sidecar.
	if len(t.Sidecars()) > len(t.Containers) {
		hashed.InitContainers = slices.Clone(t.InitContainers)
	}
	full, err := json.Marshal(hashed)
	if err != nil {
		return Hashes{}, fmt.Errorf("hashing a SidecarSet: %w", err)
	}
	for _, list := range [][]kruise.SidecarContainer{hashed.Containers, hashed.InitContainers} {
		for i := range list {
			list[i].Image = ""
		}
	}
	withoutImage, err := json.Marshal(hashed)
	if err != nil {
		return Hashes{}, fmt.Errorf("hashing a SidecarSet: %w", err)
	}
	return Hashes{Full: digest(full), WithoutImage: digest(withoutImage)}, nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return rand.SafeEncodeString(hex.EncodeToString(sum[:]))
}
