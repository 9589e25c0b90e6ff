// Command crashes plays each kind of rollout once for each API write that it takes, and kills the writer there.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/deploy/test/faults/crash"
	"refit.dev/deploy/test/faults/harness"
	"refit.dev/shared/bus"
)

// exitInterrupted is what a shell reports for a program that Ctrl-C ended.
const exitInterrupted = 130

func main() { os.Exit(run()) }

func run() int {
	kinds := crash.Kinds()
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Name)
	}
	only := flag.String("kinds", strings.Join(names, ","), "the kinds of rollout to play")
	parallel := flag.Int("parallel", 3, "how many stacks play")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	kinds = slices.DeleteFunc(kinds, func(kind crash.Kind) bool { return !slices.Contains(chosen, kind.Name) })
	if len(kinds) != len(chosen) || *parallel < 1 || flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "usage: crashes [-kinds k,...] [-parallel p], where each k is one of %v and p is at least 1\n",
			names)
		return 2
	}
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
	// SIGPIPE is not caught. If it were, a write to a killed process would also end this program.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	started := time.Now()
	all := &sweep{kills: map[string]int{}}
	points, err := survey(ctx, kinds)
	if err == nil {
		harness.RunJobs(ctx, *parallel, points, func(player *crash.Player, at point) { all.play(ctx, player, at) })
	}
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "\nInterrupted. Everything has been stopped.")
		return exitInterrupted
	case err != nil:
		fmt.Println("FAILED with nobody killed:", err)
		return 1
	}
	fmt.Printf("\nKills in %s: %v\n", time.Since(started).Round(time.Second), all.kills)
	if all.failed > 0 {
		fmt.Printf("%d of %d runs failed.\n", all.failed, all.runs)
		return 1
	}
	fmt.Printf("All %d runs ended as an undisturbed one does.\n", all.runs)
	return 0
}

// point is one write of one service, after which that service is killed.
type point struct {
	kind    crash.Kind
	want    map[string]crash.State
	service bus.Service
	write   int
	// last is set for the service's final write in the undisturbed run.
	last bool
}

// survey plays each kind undisturbed, to learn its end and how many writes each service makes.
func survey(ctx context.Context, kinds []crash.Kind) (points []point, err error) {
	var player crash.Player
	defer player.Close()
	for _, kind := range kinds {
		result, err := player.Undisturbed(ctx, kind)
		if err != nil {
			return nil, err
		}
		// The other services only count pods for a rollout that has nothing to do.
		for _, service := range append(kind.Leaders(), bus.Injector) {
			writes := result.Tallies[service].Writes
			if writes > 0 {
				fmt.Printf("%s: %s makes %d writes\n", kind.Name, service, writes)
			}
			for i := range writes {
				points = append(points, point{kind: kind, want: result.Ends, service: service, write: i + 1, last: i+1 == writes})
			}
		}
	}
	if len(points) == 0 {
		return nil, errors.New("no write was seen")
	}
	// Sort by write, so that every kind runs early and a bug in the last kind shows without a long wait.
	slices.SortStableFunc(points, func(a, b point) int { return a.write - b.write })
	return points, nil
}

// sweep prints each run as it ends, and adds them up.
type sweep struct {
	mu           sync.Mutex
	runs, failed int
	kills        map[string]int
}

// play kills the service at one point. At the last point it goes on to later writes until a run has no more, because
// the number of writes varies a little with timing.
func (s *sweep) play(ctx context.Context, player *crash.Player, at point) {
	for ; ; at.write++ {
		result, err := player.Play(ctx, func(service bus.Service, write crash.Write) bool {
			return service == at.service && write.Number == at.write
		}, at.want, at.kind)
		if ctx.Err() != nil {
			return
		}
		fatal := result.Tallies[at.service].Fatal
		s.add(at, fatal, err)
		if !at.last || len(fatal) == 0 || err != nil {
			return
		}
	}
}

func (s *sweep) add(at point, fatal []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs++
	s.kills[at.kind.Name] += len(fatal)
	what := "it made fewer"
	if len(fatal) > 0 {
		what = fatal[0]
	}
	fmt.Printf("%s: %s, write %d: %s\n", at.kind.Name, at.service, at.write, what)
	if err != nil {
		s.failed++
		fmt.Printf("  FAILED: %v\n", err)
	}
}
