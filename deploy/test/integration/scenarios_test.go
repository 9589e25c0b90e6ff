package integration

import (
	"testing"

	"refit.dev/deploy/test/scenarios/inplace"
	"refit.dev/deploy/test/scenarios/sidecars"
	"refit.dev/deploy/test/stack/embedded"
)

func TestExamples(t *testing.T) {
	t.Parallel()
	r := startRig(t, embedded.Options{})
	// Preflight pods have to be admitted where the chart is installed as strictly as it can be.
	_, err := r.Kubectl(t.Context(), "label", "namespace", embedded.Namespace,
		"pod-security.kubernetes.io/enforce=restricted")
	must(t, err)
	t.Run("sidecars", func(t *testing.T) { sidecars.Run(t, r.Cluster, sidecars.Options{}) })
	t.Run("in place", func(t *testing.T) { inplace.Run(t, r.Cluster, inplace.Options{}) })
}
