// Command apireference writes docs/reference/api.md from the CRDs and the Go types that they are made from.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/deploy/test/toolchain"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "apireference:", err)
		os.Exit(1)
	}
}

func run() error {
	root, err := toolchain.RepoRoot()
	if err != nil {
		return err
	}
	var kinds []kind
	for _, source := range []struct {
		file   string
		goType reflect.Type
	}{
		{"refit.dev_inplacerollouts", reflect.TypeFor[refit.InPlaceRollout]()},
		{"refit.dev_gates", reflect.TypeFor[refit.Gate]()},
		{"refit.dev_gateruns", reflect.TypeFor[refit.GateRun]()},
		{"apps.kruise.io_sidecarsets", reflect.TypeFor[kruise.SidecarSet]()},
		{"flagger.app_canaries", reflect.TypeFor[flagger.Canary]()},
		{"flagger.app_metrictemplates", reflect.TypeFor[flagger.MetricTemplate]()},
		{"flagger.app_alertproviders", reflect.TypeFor[flagger.AlertProvider]()},
	} {
		var definition apiextensionsv1.CustomResourceDefinition
		text, err := os.ReadFile(filepath.Join(root, "charts", "refit", "files", "crds", source.file+".yaml"))
		if err == nil {
			err = yaml.Unmarshal(text, &definition)
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", source.file, err)
		}
		kinds = append(kinds, kind{definition.Spec, source.goType})
	}
	return os.WriteFile(filepath.Join(root, "docs", "reference", "api.md"), []byte(render(kinds)), 0o644)
}
