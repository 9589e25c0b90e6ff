package project

import (
	"context"
	"fmt"
	"time"

	"refit.dev/deploy/test/scenarios/story"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/promserver"
)

// Demo plays the demo's stories. It first removes what an earlier demo left. If it fails, it leaves its objects for
// inspection.
func (p *Project) Demo(ctx context.Context) error {
	cluster, err := p.Access(ctx)
	if err != nil {
		return err
	}
	admin, err := user.New(cluster)
	if err != nil {
		return err
	}
	started := time.Now()
	fmt.Fprintln(p.out, "Refit, on the compose stack: a real kubelet runs every container, and the requests are real too.")
	if err := clearStage(ctx, admin, "--wait=true"); err != nil {
		return err
	}
	if err := story.PlayHelm(ctx, cluster, p.tools, p.out); err != nil {
		return err
	}
	fmt.Fprint(p.out, "\nThose releases needed new pods. A sidecar, or an image alone, changes in the pods that run.\n")
	if err := story.Play(ctx, cluster, p.out); err != nil {
		return err
	}
	fmt.Fprint(p.out, "\nSo far the Gate has looked at pod health alone. Some bad versions are perfectly Ready.\n"+
		"From here on it also reads Prometheus, which scrapes the pods' counters.\n")
	options := story.MetricsOptions{
		Prometheus:      promserver.At(p.Address(Prometheus)),
		Traffic:         true,
		GenerateTraffic: p.generateTraffic,
		Short:           true,
	}
	if err := story.PlayMetrics(ctx, cluster, options, p.out); err != nil {
		return err
	}
	if err := clearStage(ctx, admin, "--wait=false"); err != nil {
		return err
	}
	fmt.Fprintf(p.out, "\nEvery outcome was right, in %s. Each rollout's trace is at http://%s\n",
		time.Since(started).Round(time.Second), p.Address(Jaeger))
	return nil
}

func clearStage(ctx context.Context, admin *user.User, wait string) error {
	args := []string{"delete", "--ignore-not-found", "--timeout=3m", wait}
	for _, example := range []string{
		"helm/gate.yaml", "shop.yaml", "3-gate.yaml", "metrics/2-store.yaml", "metrics/1-sidecarset.yaml",
	} {
		args = append(args, "--filename=deploy/examples/"+example)
	}
	_, err := admin.Kubectl(ctx, args...)
	return err
}

// generateTraffic sends requests from the node's container, which is the only one with a route to Services. If that
// fails, the story later fails for lack of requests.
func (p *Project) generateTraffic(ctx context.Context, address string) (stop func()) {
	command := p.Compose(ctx, "exec", "-T", Kubernetes, "node", "traffic", address)
	command.Stderr = p.out
	input, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		fmt.Fprintln(p.out, "Sending requests:", err)
		return func() {}
	}
	return func() {
		_ = input.Close()
		_ = command.Wait()
	}
}
