// Package stockchart makes the chart that `helm create` writes, adds what a team would add, and releases it.
// Nothing in the chart mentions Refit.
package stockchart

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"refit.dev/deploy/test/toolchain"
)

// Name is that of the chart, its release, its Deployment, its container and its Service.
const Name = "shop"

// Replicas is the autoscaler's minimum in deploy/examples/helm/values.yaml.
const Replicas = 4

// Chart is the chart, and the file values.yaml beside it.
type Chart struct {
	helm, dir string
}

// Create writes the chart into dir, with the pinned Helm.
func Create(ctx context.Context, tools *toolchain.Cache, dir string) (Chart, error) {
	root, rootErr := toolchain.RepoRoot()
	helm, helmErr := tools.Path(ctx, toolchain.Helm)
	if err := errors.Join(rootErr, helmErr); err != nil {
		return Chart{}, err
	}
	chart := filepath.Join(dir, Name)
	if output, err := exec.CommandContext(ctx, helm, "create", chart).CombinedOutput(); err != nil {
		return Chart{}, fmt.Errorf("helm create: %w: %s", err, output)
	}
	example := filepath.Join(root, "deploy", "examples", "helm")
	values, err := os.ReadFile(filepath.Join(example, "values.yaml"))
	if err != nil {
		return Chart{}, err
	}
	return Chart{helm: helm, dir: dir}, errors.Join(
		os.WriteFile(filepath.Join(dir, "values.yaml"), values, 0o600),
		os.CopyFS(filepath.Join(chart, "templates"), os.DirFS(filepath.Join(example, "templates"))),
		// These give the Deployment's template a variable and the ConfigMap.
		edit(filepath.Join(chart, "templates", "deployment.yaml"),
			map[string]string{stockAnnotations: withChecksum, stockPorts: withEnv}),
	)
}

// The checksum is how Helm's own guide has a ConfigMap's change reach the pods.
// See https://helm.sh/docs/howto/charts_tips_and_tricks/#automatically-roll-deployments.
const (
	stockAnnotations = `      {{- with .Values.podAnnotations }}
      annotations:
`
	withChecksum = `      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/configmap.yaml") . | sha256sum }}
      {{- with .Values.podAnnotations }}
`
	stockPorts = `          ports:
`
	withEnv = `          env:
            - {name: MODE, value: {{ .Values.mode | quote }}}
          envFrom:
            - configMapRef: {name: {{ include "shop.fullname" . }}}
` + stockPorts
)

// edit replaces each key of edits in one of the chart's files with its value.
func edit(path string, edits map[string]string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := string(data)
	for stock, edited := range edits {
		if strings.Count(text, stock) != 1 {
			return fmt.Errorf("this Helm writes another %s, without one %q", filepath.Base(path), stock)
		}
		text = strings.Replace(text, stock, edited, 1)
	}
	return os.WriteFile(path, []byte(text), 0o600)
}
