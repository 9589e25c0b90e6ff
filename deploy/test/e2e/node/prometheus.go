package node

import (
	"context"
	"fmt"
	"net/netip"
	"path/filepath"

	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/stack/promserver"
)

const prometheusPort = 9090

// podScrapes finds pods through the API server, and labels their series as a PodMonitor would.
const podScrapes = `- job_name: %s
  scrape_interval: %s
  kubernetes_sd_configs: [{role: pod, kubeconfig_file: %q}]
  relabel_configs:
  - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: %q, action: keep}
  - {source_labels: [__meta_kubernetes_pod_phase], regex: Failed|Succeeded, action: drop}
  - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
  - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
  - {source_labels: [__meta_kubernetes_pod_container_name], target_label: container}
  - {source_labels: [namespace, container], separator: /, target_label: job}
`

// Prometheus returns the cluster's Prometheus, whose URL works from pods too. It scrapes container
// ports called "http", as a stock chart's is, or "<anything>-metrics" twice a second, and those called
// "metrics", as Refit's own are, every five seconds. A new pod's first scrape can take ten.
func (n *Node) Prometheus() *promserver.Server { return n.prometheus }

// startPrometheus runs it beside the kubelet, since as a pod it would need an image.
func (n *Node) startPrometheus(ctx context.Context) (err error) {
	n.prometheus, err = promserver.New(ctx, promserver.Options{
		Tools:   n.options.Tools,
		Address: netip.AddrPortFrom(netip.MustParseAddr(sandbox.Address), prometheusPort),
		Dir:     statePath("prometheus"),
		Log:     filepath.Join(n.options.LogDir, "prometheus.log"),
		Scrapes: fmt.Sprintf(podScrapes, "workloads", promserver.ScrapeInterval, n.cluster.Kubeconfig, ".+-metrics|http") +
			fmt.Sprintf(podScrapes, "services", "5s", n.cluster.Kubeconfig, "metrics"),
		OnCrash: n.options.OnCrash,
	})
	if err != nil {
		return err
	}
	return n.prometheus.Start(ctx)
}
