package simnode

import (
	"context"
	"fmt"
	"net/netip"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordinationapply "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/kubernetes"
)

const (
	leaseSeconds  = 40
	renewInterval = 10 * time.Second
)

// register creates the Nodes and returns their addresses by name.
func register(
	ctx context.Context,
	client kubernetes.Interface,
	addresses *addressPool,
	options Options,
) (map[string]netip.Addr, error) {
	version, err := client.Discovery().ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("asking for the server's version: %w", err)
	}
	hosts := map[string]netip.Addr{}
	for i := range options.Nodes {
		node := newNode(fmt.Sprintf("simulated-%d", i+1), version.GitVersion, options.Clock.Now())
		if hosts[node.Name], err = addresses.take(); err != nil {
			return nil, err
		}
		if _, err := client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
			return nil, fmt.Errorf("creating node %s: %w", node.Name, err)
		}
		// Remove the not-ready taint that admission gives a new node. The controller manager could take seconds to do
		// so.
		untaint := []byte(`{"spec":{"taints":null}}`)
		_, err := client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, untaint, metav1.PatchOptions{})
		if err != nil {
			return nil, fmt.Errorf("opening node %s to pods: %w", node.Name, err)
		}
	}
	return hosts, nil
}

func newNode(name, version string, now time.Time) *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourcePods:             resource.MustParse("10k"),
		corev1.ResourceCPU:              resource.MustParse("10k"),
		corev1.ResourceMemory:           resource.MustParse("40Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Ti"),
	}
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus) corev1.NodeCondition {
		return corev1.NodeCondition{
			Type: kind, Status: status, Reason: "Simulated",
			LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
		}
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			Label:                  "true",
			corev1.LabelHostname:   name,
			corev1.LabelOSStable:   string(corev1.Linux),
			corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			// With no IP address to dial, kubectl logs and exec fail at once instead of hanging.
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: name}},
			Conditions: []corev1.NodeCondition{
				condition(corev1.NodeMemoryPressure, corev1.ConditionFalse),
				condition(corev1.NodeDiskPressure, corev1.ConditionFalse),
				condition(corev1.NodePIDPressure, corev1.ConditionFalse),
				condition(corev1.NodeReady, corev1.ConditionTrue),
			},
			NodeInfo: corev1.NodeSystemInfo{
				OperatingSystem: string(corev1.Linux), Architecture: runtime.GOARCH,
				KubeletVersion: version, ContainerRuntimeVersion: "simulated://1",
			},
		},
	}
}

// keepAlive renews the nodes' leases until ctx ends.
func keepAlive(ctx context.Context, client kubernetes.Interface, hosts map[string]netip.Addr, options Options) {
	ticker := options.Clock.NewTicker(renewInterval)
	defer ticker.Stop()
	for {
		for name := range hosts {
			if err := renew(ctx, client, name, options.Clock.Now()); err != nil && ctx.Err() == nil {
				options.Log.Error(err, "Cannot renew a lease", "node", name)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C():
		}
	}
}

func renew(ctx context.Context, client kubernetes.Interface, node string, now time.Time) error {
	lease := coordinationapply.Lease(node, corev1.NamespaceNodeLease).WithSpec(coordinationapply.LeaseSpec().
		WithHolderIdentity(node).WithLeaseDurationSeconds(leaseSeconds).WithRenewTime(metav1.NewMicroTime(now)))
	_, err := client.CoordinationV1().
		Leases(corev1.NamespaceNodeLease).
		Apply(ctx, lease, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return err
}
