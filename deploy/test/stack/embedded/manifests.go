package embedded

import (
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/deploy/test/stack/manifestfile"
	"refit.dev/shared/bus"
)

// manifests are the generated files that the chart installs too.
type manifests struct {
	crds  []*unstructured.Unstructured
	roles map[bus.Service][]*unstructured.Unstructured
}

func readManifests(dir string) (manifests, error) {
	found := manifests{roles: map[bus.Service][]*unstructured.Unstructured{}}
	entries, err := os.ReadDir(filepath.Join(dir, "crds"))
	if err != nil {
		return manifests{}, fmt.Errorf("%w: run make generate", err)
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".yaml" {
			continue
		}
		crds, err := manifestfile.Read(filepath.Join(dir, "crds", entry.Name()))
		if err != nil {
			return manifests{}, err
		}
		found.crds = append(found.crds, crds...)
	}
	for _, name := range bus.Services() {
		if found.roles[name], err = manifestfile.Read(filepath.Join(dir, "rbac", string(name)+".yaml")); err != nil {
			return manifests{}, fmt.Errorf("%w: run make generate", err)
		}
	}
	return found, nil
}
