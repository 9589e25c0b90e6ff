package measure

import (
	"fmt"
	"math"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"refit.dev/services/canary-analyzer/internal/gate/windows"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

func TestUsageOfAPod(t *testing.T) {
	pod := &metricsv1beta1.PodMetrics{
		Timestamp: metav1.Unix(100, 0),
		Window:    metav1.Duration{Duration: 15 * time.Second},
		Containers: []metricsv1beta1.ContainerMetrics{
			{
				Name:  "app",
				Usage: corev1.ResourceList{"cpu": resource.MustParse("250000000n"), "memory": resource.MustParse("2Ki")},
			},
			{Name: "proxy", Usage: corev1.ResourceList{"cpu": resource.MustParse("500m")}},
		},
	}
	for name, c := range map[string]struct {
		compare refit.Comparison
		want    float64
	}{
		"containers are added up":     {refit.Comparison{Resource: "cpu"}, 0.75},
		"one container":               {refit.Comparison{Resource: "memory", Container: "app"}, 2048},
		"a part of a sum is no value": {refit.Comparison{Resource: "memory"}, 0},
		"a missing container":         {refit.Comparison{Resource: "cpu", Container: "typo"}, 0},
	} {
		got, found := usageOf(pod, &c.compare)
		if found != (c.want > 0) || math.Abs(got.value-c.want) > 1e-9 || (found && got.start.Unix() != 85) {
			t.Errorf("%s: got %+v, %t", name, got, found)
		}
	}
}

func TestWhichUsageCounts(t *testing.T) {
	const nothing = "0 windows, cursor 1000, unmeasured []"
	for name, c := range map[string]struct {
		readySince, start, end int64
		want                   string
	}{
		"a new value":                     {900, 990, 1005, "1 windows, cursor 1005, unmeasured []"},
		"one that was counted":            {900, 985, 1000, nothing},
		"one from within the warm-up":     {992, 995, 1005, nothing},
		"one that began before readiness": {980, 945, 1005, nothing},
		"one that is too old":             {800, 865, 880, "0 windows, cursor 1000, unmeasured [shop/new]"},
	} {
		span := windows.Span{
			From: time.Unix(1000, 0), To: time.Unix(1010, 0), Warmup: 15 * time.Second,
			Candidates: samples("new", c.readySince), Stable: samples("old", 1),
		}
		span.Candidates[0].Workload, span.Stable[0].Workload = "web", "web"
		found, cursor, unmeasured := usageWindows(span, map[string]podUsage{
			"shop/new": {value: 3, start: time.Unix(c.start, 0), end: time.Unix(c.end, 0)},
			"shop/old": {value: 2, start: time.Unix(980, 0), end: time.Unix(995, 0)},
		})
		if got := fmt.Sprintf("%d windows, cursor %d, unmeasured %v", len(found), cursor.Unix(), unmeasured); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		for _, window := range found {
			if candidate, stable := window.Sides(); candidate.Sum != 3 || stable.Sum != 2 {
				t.Errorf("%s: got %v against %v", name, candidate, stable)
			}
		}
	}
}
