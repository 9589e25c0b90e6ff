package story

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"refit.dev/deploy/test/scenarios/observe"
	"refit.dev/deploy/test/scenarios/stockchart"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/toolchain"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/gatelabel"
)

// These must match deploy/examples/helm/gate.yaml.
const (
	teamNamespace = "team"
	teamGate      = "quick"
)

// team is the story of an ordinary chart in a namespace with the Gate label.
type team struct {
	story
	chart stockchart.Chart
}

// PlayHelm shows a good and a bad release of a chart that knows nothing of Refit.
// It does not depend on the other stories.
func PlayHelm(ctx context.Context, cluster access.Cluster, tools *toolchain.Cache, out io.Writer) error {
	dir, err := os.MkdirTemp("", "refit-chart-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	chart, err := stockchart.Create(ctx, tools, dir)
	if err != nil {
		return err
	}
	s := &team{story: story{view: newView(out)}, chart: chart}
	s.view.legend()
	return s.play(ctx, cluster, teamNamespace, []step{
		{"One label puts a namespace under a Gate. The chart is from helm create", s.install},
		{"A new image and variable reach one pod, then half, then all", s.promote},
		{"The next release crashes. It is rejected, and Helm fails", s.reject},
	})
}

func (s *team) release() stockchart.Release {
	show := func(args []string) { s.view.command("helm", args) }
	return stockchart.Release{Chart: s.chart, User: s.user, Namespace: teamNamespace, Show: show}
}

func (s *team) install(ctx context.Context) error {
	if err := s.apply(ctx, "helm/gate.yaml"); err != nil {
		return err
	}
	if err := s.kubectl(ctx, "label", "namespace", teamNamespace, gatelabel.Label+"="+teamGate); err != nil {
		return err
	}
	if err := s.release().Install(ctx); err != nil {
		return err
	}
	history, err := s.pods.History(ctx)
	if err != nil {
		return err
	}
	return s.check(ctx, outcome{"every pod runs shop:1", history.AllRun(app, "1")})
}

func (s *team) promote(ctx context.Context) error {
	helmErr := s.release().Upgrade(ctx, "image.tag=2,mode=fast")
	history, err := s.pods.History(ctx)
	if err != nil {
		return err
	}
	err = s.check(ctx, outcome{"Helm succeeded once every pod ran shop:2", errors.Join(helmErr, history.AllRun(app, "2"))})
	if err != nil {
		return err
	}
	status, err := s.release().Await(ctx, refit.PhaseComplete)
	if err != nil {
		return err
	}
	return s.check(
		ctx,
		outcome{
			"each step came after a verdict",
			s.paced(ctx, status.Run, history.CreatedAs(app, "2"), 1, stockchart.Replicas/2, observe.All),
		},
	)
}

func (s *team) reject(ctx context.Context) error {
	helmErr := s.release().Upgrade(ctx, "image.tag=3-crash,mode=faster")
	if helmErr == nil {
		return errors.New("a release that crashes passed for a success with Helm")
	}
	// Helm logs the same as a warning first.
	s.view.failure(helmErr.Error()[max(0, strings.Index(helmErr.Error(), "Error: ")):])
	status, err := s.release().Await(ctx, refit.PhaseRolledBack)
	if err != nil {
		return err
	}
	s.view.status("the rollout", user.Message(status))
	history, err := s.pods.History(ctx)
	if err != nil {
		return err
	}
	return s.check(
		ctx,
		outcome{"Helm failed on the verdict, and not on its timeout", contains(helmErr.Error(), "status: Failed")},
		outcome{"shop:3-crash reached 1 extra pod", history.CreatedWith(app, "3-crash", 1)},
		outcome{
			fmt.Sprintf("the same %d pods served throughout", stockchart.Replicas),
			errors.Join(history.SamePods(), history.AtMostDown(0), history.AllRun(app, "2")),
		},
	)
}
