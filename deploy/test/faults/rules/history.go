package rules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// History is every write in one namespace. The namespace has one workload, with either a Canary, or at most one
// SidecarSet and one InPlaceRollout.
type History struct {
	// Writes are in etcd's order, and none is missing.
	Writes []Write
	// Start is the version at which the observer started. Writes up to it are the initial state, and are not checked.
	Start int64
	// Rest, if set, is the version by which the rollouts were over.
	Rest int64
	// Edits are the versions that the user wrote.
	Edits []int64
	// APIServerKilled is set if requests may have been stored with no response.
	APIServerKilled bool
	// Applies are the manifests that the user applied, in order.
	Applies []Apply
}

// Apply is one manifest that the user applied.
type Apply struct {
	// Manifest has the resourceVersion of the result.
	Manifest client.Object
	// Conflict is the API server's message, if another field manager was in the way.
	Conflict string
}

// Write is one version of an object.
type Write struct {
	Version int64
	// SeenAt is when the observer learnt of the write, which is a moment after it was stored.
	SeenAt time.Time
	Object client.Object
	Gone   bool
}

// Now returns the latest version of each object that still exists.
func (h History) Now() (objects []client.Object) {
	seen := map[types.UID]bool{}
	for _, write := range slices.Backward(h.Writes) {
		if uid := write.Object.GetUID(); !seen[uid] {
			seen[uid] = true
			if !write.Gone {
				objects = append(objects, write.Object)
			}
		}
	}
	return objects
}

// Save writes a file with a line of JSON for each write.
func (h History) Save(path string) error {
	var lines bytes.Buffer
	for _, write := range h.Writes {
		line := struct {
			Version int64         `json:"version"`
			Type    string        `json:"type"`
			Gone    bool          `json:"gone"`
			Object  client.Object `json:"object"`
		}{write.Version, fmt.Sprintf("%T", write.Object), write.Gone, write.Object}
		if err := json.NewEncoder(&lines).Encode(line); err != nil {
			return fmt.Errorf("encoding the history: %w", err)
		}
	}
	return os.WriteFile(path, lines.Bytes(), 0o644)
}
