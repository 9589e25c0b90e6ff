// Package argocd applies the settings in deploy/argocd to objects, with the Lua and jq engines that
// Argo CD itself uses.
package argocd

import (
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"refit.dev/deploy/test/toolchain"
)

// Settings are argocd-cm's keys, and the rules of the Applications.
type Settings struct {
	keys  map[string]string
	rules []rule
}

type rule struct {
	Group       string   `json:"group"`
	Kind        string   `json:"kind"`
	Name        string   `json:"name"`
	Expressions []string `json:"jqPathExpressions"`
}

// Load reads the repository's files.
func Load() (Settings, error) {
	config, err := read[corev1.ConfigMap]("argocd-cm.yaml")
	if err != nil {
		return Settings{}, err
	}
	settings := Settings{keys: config.Data}
	for _, file := range []string{"application-canary.yaml", "application-refit.yaml"} {
		application, err := read[struct {
			Spec struct {
				IgnoreDifferences []rule `json:"ignoreDifferences"`
			} `json:"spec"`
		}](file)
		if err != nil {
			return Settings{}, err
		}
		settings.rules = append(settings.rules, application.Spec.IgnoreDifferences...)
	}
	return settings, nil
}

func read[T any](file string) (content T, err error) {
	root, err := toolchain.RepoRoot()
	if err != nil {
		return content, err
	}
	text, err := os.ReadFile(filepath.Join(root, "deploy", "argocd", file))
	if err == nil {
		err = yaml.Unmarshal(text, &content)
	}
	if err != nil {
		return content, fmt.Errorf("reading %s: %w", file, err)
	}
	return content, nil
}

func (s Settings) customization(topic string, object *unstructured.Unstructured) string {
	kind := object.GroupVersionKind()
	return s.keys["resource.customizations."+topic+"."+kind.Group+"_"+kind.Kind]
}
