package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/stack/embedded"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
)

const rollbackTrials, trialPods = 5, 3

// rollbacks has a Gate reject one crashing image after another. It returns the times from each failing
// verdict on the bus to the watch showing the first pod patched back.
func (f *fleet) rollbacks(ctx context.Context) ([]time.Duration, error) {
	f.say("Rolling back %d crashing sidecars", rollbackTrials)
	conn, err := nats.Connect(f.Cluster.NATSURL, f.Cluster.NATSOptions...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	defer conn.Close()
	rejections, err := f.hearRejections(conn)
	if err != nil {
		return nil, err
	}
	gate := &refit.Gate{
		ObjectMeta: metav1.ObjectMeta{Namespace: embedded.Namespace, Name: "careful"},
		Spec: refit.GateSpec{
			Steps: []refit.GateStep{{Pods: intstr.FromInt32(trialPods), Hold: &metav1.Duration{Duration: time.Hour}}},
		},
	}
	gated := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, refit.GateAnnotation, gate.Name)
	if err := errors.Join(
		f.Create(ctx, gate),
		f.Patch(ctx, newSet(namespace), client.RawPatch(types.MergePatchType, gated)),
	); err != nil {
		return nil, err
	}
	times := make([]time.Duration, rollbackTrials)
	for i := range times {
		if times[i], err = f.rollback(ctx, image(sidecar, fmt.Sprint(i, "-crash")), rejections); err != nil {
			return nil, err
		}
	}
	return times, nil
}

// hearRejections sends the time of each run's first RollBack verdict, and ignores repeats of that verdict.
func (f *fleet) hearRejections(conn *nats.Conn) (<-chan time.Time, error) {
	rejections, heard := make(chan time.Time, rollbackTrials), map[string]bool{}
	_, err := conn.Subscribe("refit.verdict.>", func(msg *nats.Msg) {
		now := f.Clock.Now()
		var verdict bus.Verdict
		if json.Unmarshal(msg.Data, &verdict) == nil && verdict.Verdict.Action == refit.ActionRollBack &&
			!heard[verdict.Run] {
			heard[verdict.Run] = true
			rejections <- now
		}
	})
	if err != nil {
		return nil, fmt.Errorf("subscribing to verdicts: %w", err)
	}
	return rejections, conn.Flush()
}

func (f *fleet) rollback(ctx context.Context, crashing string, rejections <-chan time.Time) (time.Duration, error) {
	f.sidecars.reset()
	if err := f.Patch(ctx, newSet(namespace), replaceImage("/spec/containers", crashing)); err != nil {
		return 0, err
	}
	patchedBack, err := f.sidecars.awaitGiven(ctx, f.stable)
	if err != nil {
		return 0, err
	}
	select {
	case rejected := <-rejections:
		return patchedBack.Sub(rejected), f.settle(ctx, refit.PhaseRolledBack)
	case <-f.Clock.After(stallTime):
		return 0, errors.New("a pod was patched back, but the bus carried no failing verdict")
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}
