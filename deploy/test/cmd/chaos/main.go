// Command chaos plays seeded rollouts with faults on the embedded stack, and fails if a rule is broken.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/deploy/test/faults/chaos"
	"refit.dev/deploy/test/faults/harness"
	"refit.dev/deploy/test/stack/lossybus"
)

// exitInterrupted is what a shell reports for a program that Ctrl-C ended.
const exitInterrupted = 130

func main() { os.Exit(run()) }

func run() int {
	runs := flag.Uint64("runs", 10, "how many rollouts to play")
	first := flag.Uint64("seed", 1, "the seed of the first; each later one has the next")
	parallel := flag.Int("parallel", 3, "how many stacks play them")
	flag.Parse()
	if *runs == 0 || *parallel < 1 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "usage: chaos [-runs n] [-seed s] [-parallel p], where n and p are at least 1")
		return 2
	}
	// The Kubernetes clients in this process would log an error for every injected fault.
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	// SIGPIPE is not caught. If it were, a write to a server that a fault has killed would also end this program.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	started, all := time.Now(), &tally{drawn: map[chaos.FaultKind]int{}, midway: map[chaos.FaultKind]int{}}
	harness.RunJobs(ctx, *parallel, plans(*first, *runs), func(player *chaos.Player, plan chaos.Plan) {
		began := time.Now()
		if result, err := player.Play(ctx, plan); ctx.Err() == nil {
			all.add(plan, result, err, time.Since(began))
		}
	})
	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "\nInterrupted. Everything has been stopped.")
		return exitInterrupted
	}
	fmt.Printf("\nThe observer judged %d writes in %s.\n", all.writes, time.Since(started).Round(time.Second))
	for _, kind := range slices.Sorted(maps.Keys(all.drawn)) {
		fmt.Printf("  %s: %d times, %d of them before the rollout had ended\n", kind, all.drawn[kind], all.midway[kind])
	}
	slices.Sort(all.failed)
	if len(all.failed) > 0 {
		fmt.Printf("%d of %d runs failed: seeds %v. To play one again: make chaos RUNS=1 SEED=%d\n",
			len(all.failed), *runs, all.failed, all.failed[0])
		return 1
	}
	fmt.Printf("No rule was broken in %d runs.\n", *runs)
	return 0
}

// plans puts first those that need a cluster of NATS servers, so that each player changes its stack just once.
func plans(first, count uint64) []chaos.Plan {
	var clustered, others []chaos.Plan
	for i := range count {
		if plan := chaos.NewPlan(first + i); plan.Clustered() {
			clustered = append(clustered, plan)
		} else {
			others = append(others, plan)
		}
	}
	return append(clustered, others...)
}

// tally prints each run as it ends, and adds them up.
type tally struct {
	mu            sync.Mutex
	writes        int
	drawn, midway map[chaos.FaultKind]int
	failed        []uint64
}

func (t *tally) add(plan chaos.Plan, result chaos.Result, err error, took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.writes += result.Writes
	for _, fault := range plan.Faults {
		t.drawn[fault.Kind]++
	}
	for _, kind := range result.Midway {
		t.midway[kind]++
	}
	fmt.Printf("seed %d: %s\n", plan.Seed, plan)
	if err != nil {
		t.failed = append(t.failed, plan.Seed)
		fmt.Printf("  FAILED: %v\n", err)
		return
	}
	fmt.Printf("  ok in %s: %d writes; struck midway: %q", took.Round(time.Second), result.Writes, result.Midway)
	if result.Messages != (lossybus.Tally{}) {
		fmt.Printf("; messages: %+v", result.Messages)
	}
	fmt.Println()
}
