package node

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Report writes the state of every pod and the cluster's warnings to out. It saves the full objects
// and the pods' logs in a directory called name, beside the other logs. It goes on past whatever it
// cannot get.
func (n *Node) Report(ctx context.Context, name string, out io.Writer) {
	n.get(ctx, out, "pods", "--output=wide")
	n.get(ctx, out, "events", "--field-selector=type=Warning", "--sort-by=.lastTimestamp")

	// The kubelet deletes a pod's logs with the pod, which a later test may well cause.
	dir := filepath.Join(n.options.LogDir, name)
	if err := os.CopyFS(dir, os.DirFS(n.podLogDir())); err != nil {
		fmt.Fprintln(out, "copying pods' logs:", err)
	}
	objects, err := os.Create(filepath.Join(dir, "objects.yaml"))
	if err != nil {
		fmt.Fprintln(out, err)
		return
	}
	defer objects.Close()
	for _, kinds := range []string{
		"nodes,all,events,poddisruptionbudgets,mutatingwebhookconfigurations,validatingwebhookconfigurations",
		"sidecarsets,inplacerollouts,gates,gateruns",
	} {
		fmt.Fprintln(objects, "---")
		n.get(ctx, objects, kinds, "--output=yaml")
	}
	fmt.Fprintln(out, "Pods' logs and all objects are in", dir)
}

func (n *Node) podLogDir() string { return filepath.Join(n.options.LogDir, "pods") }

func (n *Node) get(ctx context.Context, out io.Writer, args ...string) {
	kubectl := exec.CommandContext(ctx, n.cluster.Kubectl,
		append([]string{"get", "--all-namespaces", "--kubeconfig=" + n.cluster.Kubeconfig}, args...)...)
	kubectl.Stdout, kubectl.Stderr = out, out
	if err := kubectl.Run(); err != nil {
		fmt.Fprintf(out, "kubectl get %s: %v\n", strings.Join(args, " "), err)
	}
}
