package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/deploy/test/stack/ports"
	"refit.dev/deploy/test/stack/promserver"
	"refit.dev/deploy/test/toolchain"
	"refit.dev/shared/bus"
)

// monitor is a Prometheus that scrapes the four services and evaluates the chart's alert rules.
type monitor struct {
	*promserver.Server
	rules, dashboard string
}

func (r *rig) startMonitor(t *testing.T, tools *toolchain.Cache) monitor {
	t.Helper()
	root, err := toolchain.RepoRoot()
	must(t, err)
	files, dir := filepath.Join(root, "charts", "refit", "files", "monitoring"), t.TempDir()
	m := monitor{rules: filepath.Join(files, "rules.yaml"), dashboard: filepath.Join(files, "dashboard.json")}
	var pool ports.Pool
	t.Cleanup(pool.Release)
	options := promserver.Options{Tools: tools, Dir: dir, Log: filepath.Join(dir, "log"), Rules: m.rules}
	options.Address, err = pool.Reserve(t.Context())
	must(t, err)
	for _, name := range bus.Services() {
		options.Scrapes += promserver.Labelled(string(name), netip.MustParseAddrPort(r.stack.Service(name).MetricsAddress))
	}
	m.Server, err = promserver.New(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, m.Stop(context.WithoutCancel(t.Context()))) })
	must(t, m.Start(t.Context()))
	return m
}

// await waits for an expression to give some series, or none.
func (m monitor) await(t *testing.T, expression string, some bool) {
	t.Helper()
	eventually(t, func(ctx context.Context) error {
		found, err := m.Query(ctx, expression)
		return errors.Join(err, equal(fmt.Sprintf("%s giving series (%v)", expression, found), len(found) > 0, some))
	})
}

func (m monitor) quiet(t *testing.T) {
	m.await(t, "sum(up) == 4", true)
	m.await(t, "ALERTS", false)
}

// faults comes after the rollbacks of the other scenarios. An alert counts once it is pending: its rule's
// "for" is only a delay.
func (m monitor) faults(a *app) {
	t, alerts := a.t, m.alerts(a.t)
	raised := func(name, labels string) {
		t.Helper()
		m.await(t, fmt.Sprintf("ALERTS{alertname=%q, %s}", name, labels), true)
		delete(alerts, name)
	}
	raised("RefitRolloutRolledBack", `kind="InPlaceRollout", alertstate="firing"`)
	raised("RefitRolloutRolledBack", `kind="Canary"`)

	a.create(a.gate(step("1", forever)))
	a.startFleet(1, a.gatedSet)
	stable := a.awaitSet(complete(1)).Status.StableRevision
	a.setSidecarImage("2")
	a.awaitSet(waiting("Holding"))
	a.mustKubectl("-n", embedded.Namespace, "delete", "controllerrevision", stable)
	raised("RefitRolloutStalled", `rollout="`+a.name+`"`)
	eventually(t, func(ctx context.Context) error {
		return refused(a.Create(ctx, a.pod("probe"), client.DryRunAll), stable)
	})
	raised("RefitAdmissionFailing", `webhook="pods"`)

	// The test cannot make the injector take a second, so it tries the rule with a lower threshold.
	slow, isSecond := strings.CutSuffix(alerts["RefitAdmissionSlow"], "> 1")
	a.must(equal("the threshold being a second", isSecond, true))
	m.await(t, slow+"> 0.0001", true)
	delete(alerts, "RefitAdmissionSlow")

	for _, expression := range m.panels(t) {
		m.await(t, expression, true)
	}

	a.stack.NATS().Stop()
	raised("RefitNATSDown", `component="canary-analyzer"`)
	a.must(a.stack.Service(bus.Injector).Stop(t.Context()))
	raised("RefitInjectorDown", `severity="critical"`)
	a.must(equal("the alerts that no fault raised", fmt.Sprint(alerts), "map[]"))
}

// alerts returns each rule's expression by its name.
func (m monitor) alerts(t *testing.T) map[string]string {
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	text, err := os.ReadFile(m.rules)
	must(t, err, yaml.Unmarshal(text, &file))
	alerts := map[string]string{}
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			alerts[rule.Alert] = rule.Expr
		}
	}
	return alerts
}

// panels returns the dashboard's queries, with its variables filled in as Grafana would.
func (m monitor) panels(t *testing.T) (expressions []string) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct{ Targets []struct{ Expr string } }
	}
	text, err := os.ReadFile(m.dashboard)
	must(t, err, json.Unmarshal(text, &dashboard))
	for _, variable := range dashboard.Templating.List {
		if arguments, listed := strings.CutPrefix(variable.Query, "label_values("); listed {
			series, label, _ := strings.Cut(strings.TrimSuffix(arguments, ")"), ", ")
			expressions = append(expressions, fmt.Sprintf(`%s{%s!=""}`, series, label))
		}
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			expressions = append(
				expressions,
				strings.NewReplacer("$namespace", ".*", "$__rate_interval", "1m").Replace(target.Expr),
			)
		}
	}
	must(t, equal("there being queries", len(expressions) > len(dashboard.Panels), true))
	return expressions
}
