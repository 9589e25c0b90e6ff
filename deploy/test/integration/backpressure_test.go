package integration

import (
	"context"
	"strconv"
	"strings"
	"testing"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/shared/bus"
)

// ration makes the API server accept one of sidecar-upgrader's pod patches at a time, and refuse concurrent ones.
func (a *app) ration() {
	a.t.Helper()
	name := metav1.ObjectMeta{Name: "rationed"}
	a.create(
		&flowcontrolv1.PriorityLevelConfiguration{ObjectMeta: name, Spec: flowcontrolv1.PriorityLevelConfigurationSpec{
			Type: flowcontrolv1.PriorityLevelEnablementLimited,
			Limited: &flowcontrolv1.LimitedPriorityLevelConfiguration{
				NominalConcurrencyShares: new(int32(0)), BorrowingLimitPercent: new(int32(0)),
				LimitResponse: flowcontrolv1.LimitResponse{Type: flowcontrolv1.LimitResponseTypeReject},
			},
		}},
	)
	schema := &flowcontrolv1.FlowSchema{ObjectMeta: name, Spec: flowcontrolv1.FlowSchemaSpec{
		PriorityLevelConfiguration: flowcontrolv1.PriorityLevelConfigurationReference{
			Name: name.Name,
		},
		MatchingPrecedence: 500,
		Rules: []flowcontrolv1.PolicyRulesWithSubjects{{
			Subjects: []flowcontrolv1.Subject{
				{
					Kind: flowcontrolv1.SubjectKindServiceAccount,
					ServiceAccount: &flowcontrolv1.ServiceAccountSubject{
						Namespace: embedded.Namespace,
						Name:      "refit-" + string(bus.SidecarUpgrader),
					},
				},
			},
			ResourceRules: []flowcontrolv1.ResourcePolicyRule{{
				Verbs: []string{"patch"}, APIGroups: []string{""}, Resources: []string{"pods"}, Namespaces: []string{a.name},
			}},
		}},
	}}
	a.create(schema)
	eventually(a.t, func(ctx context.Context) error {
		if err := a.Get(ctx, a.key(name.Name), schema); err != nil {
			return err
		}
		return equal("the FlowSchema's conditions", len(schema.Status.Conditions), 1)
	})
}

func refusals(metrics string) (count int) {
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, `rest_client_requests_total{code="429"`) {
			number, _ := strconv.Atoi(strings.TrimSpace(line[strings.LastIndex(line, " "):]))
			count += number
		}
	}
	return count
}

func TestARolloutYieldsToTheAPIServer(t *testing.T) {
	t.Parallel()
	const pods = 40
	a := startRig(t, embedded.Options{}).newApp(t)
	a.startFleet(pods, setBudget("100%"))
	a.ration()
	a.setSidecarImage("2")
	a.awaitSet(complete(pods))
	a.must(a.history().AllRun(proxy, "2"), a.history().Restarted(proxy, 1), a.history().SamePods())
	// Fifteen of the first sixteen are refused. If they all came back at once, there would be over a hundred refusals.
	if count := refusals(a.metrics(t.Context(), bus.SidecarUpgrader)); count == 0 || count > 60 {
		t.Errorf("%d requests were refused", count)
	}
}
