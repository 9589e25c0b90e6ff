package stockchart

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// SecondPort is the port that InstallBehindGateway adds to the Service. It leads to an injected proxy.
const SecondPort = 9000

const (
	// gatewayValues attach the chart's own HTTPRoute to the Gateway in deploy/examples/canary.
	gatewayValues = `autoscaling: {minReplicas: 2}
httpRoute:
  enabled: true
  parentRefs: [{name: public, sectionName: web}]
  hostnames: [shop.example.com]
  rules:
  - matches: [{path: {type: PathPrefix, value: /}}]
`
	stockSelector = `  selector:
`
	withSecondPort = `    - {name: proxy, port: 9000, targetPort: 8081, protocol: TCP}
` + stockSelector
	// A gateway learns only after a delay that a pod is stopping. So without this pause any rolling update loses
	// requests, with or without Refit.
	withPause = `          lifecycle: {preStop: {sleep: {seconds: 4}}}
` + stockPorts
)

// InstallBehindGateway gives the chart a second port and a preStop pause, and installs it with its HTTPRoute turned on.
// The namespace needs no Gate label.
func (r Release) InstallBehindGateway(ctx context.Context) error {
	templates := filepath.Join(r.Chart.dir, Name, "templates")
	err := errors.Join(
		edit(filepath.Join(templates, "service.yaml"), map[string]string{stockSelector: withSecondPort}),
		edit(filepath.Join(templates, "deployment.yaml"), map[string]string{stockPorts: withPause}),
		os.WriteFile(filepath.Join(r.Chart.dir, "gateway.yaml"), []byte(gatewayValues), 0o600),
	)
	if err != nil {
		return err
	}
	return r.helm(ctx, "install", Name, "./"+Name, "--wait", "-f", "values.yaml", "-f", "gateway.yaml")
}
