package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/test/e2e/sandbox"
	"refit.dev/deploy/test/toolchain"
)

// Timings such as the back-off after a crash keep their defaults, because Refit has to work with those.
const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://%[1]s
clusterDNS: [%[2]s]
podLogsDir: %[3]q
volumePluginDir: %[4]q
clusterDomain: cluster.local
resolvConf: ""
# Only the sandbox has a route to this address.
address: %[2]s
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
# The sandbox has no systemd, and the host may have swap or cgroup v1.
cgroupDriver: cgroupfs
failSwapOn: false
failCgroupV1: false
oomScoreAdj: 0
# An imported image cannot be pulled again, so none may be collected.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
`

func (n *Node) startKubelet(ctx context.Context) error {
	err := writeState("kubelet.yaml", fmt.Sprintf(kubeletConfig,
		containerdSocket, sandbox.Address, n.podLogDir(), statePath("volume-plugins"),
	))
	if err != nil {
		return fmt.Errorf("configuring the kubelet: %w", err)
	}
	return n.runTool(ctx, toolchain.Kubelet, n.schedulable,
		"--config="+statePath("kubelet.yaml"),
		"--kubeconfig="+n.cluster.Kubeconfig,
		"--hostname-override="+nodeName,
		"--node-ip="+sandbox.Address,
		"--v=2",
	)
}

func (n *Node) schedulable(ctx context.Context) error {
	node, err := n.client.CoreV1().Nodes().Get(ctx, nodeName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}) {
		return errors.New("the node is not ready")
	}
	if len(node.Spec.Taints) > 0 {
		return fmt.Errorf("the node has taint %s", node.Spec.Taints[0].Key)
	}
	return nil
}
