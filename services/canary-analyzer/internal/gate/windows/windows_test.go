package windows

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"refit.dev/shared/bus"
)

// none stands for a missing sample.
const none = -1

// series has a sample every ten seconds from zero. labels is like "code=500 replica=a".
func series(pod, labels string, values ...float64) Series {
	s := Series{Pod: PodName("", pod), Labels: model.Metric{}}
	for label := range strings.FieldsSeq(labels) {
		name, value, _ := strings.Cut(label, "=")
		s.Labels[model.LabelName(name)] = model.LabelValue(value)
	}
	for i, value := range values {
		if value != none {
			s.Samples = append(s.Samples, Sample{At: int64(i) * 10_000, Value: value})
		}
	}
	return s
}

// earlier moves a series' samples four seconds back, as if another scraper had read them.
func earlier(s Series) Series {
	for i := range s.Samples {
		s.Samples[i].At -= 4000
	}
	return s
}

func pod(name string, ready int64) bus.PodSample {
	return bus.PodSample{Name: name, Workload: "web", ReadySince: time.Unix(ready, 0)}
}

// split has one candidate called new and one stable pod called old, for three windows. It describes each window as its
// end and its pods' amounts.
func split(data Data, edit func(*Span)) string {
	span := Span{
		From: time.Unix(0, 0), To: time.Unix(30, 0), Interval: 10 * time.Second,
		Candidates: []bus.PodSample{pod("new", -100)}, Stable: []bus.PodSample{pod("old", -100)},
	}
	if edit != nil {
		edit(&span)
	}
	result := Split(span, data)
	var text strings.Builder
	for _, window := range result.Windows {
		fmt.Fprintf(&text, "%d:", window.End.Unix())
		for _, pod := range slices.Concat(window.Workloads[0].Candidate, window.Workloads[0].Stable) {
			fmt.Fprintf(&text, " %s %g/%g", strings.TrimPrefix(pod.Name, "/"), pod.Sum, pod.Count)
		}
		text.WriteString(", ")
	}
	if len(result.Unmeasured) > 0 {
		fmt.Fprintf(&text, "lacking %s, ", strings.Join(result.Unmeasured, " "))
	}
	return fmt.Sprint(text.String(), "to ", result.Cursor.Unix())
}

func TestSplit(t *testing.T) {
	total, steady := series("new", "", 0, 10, 20, 30), series("old", "", 0, 100, 200, 300)
	for name, c := range map[string]struct {
		bad, total []Series
		edit       func(*Span)
		want       string
	}{
		"a series that first appears at five counts five": {
			bad: []Series{series("new", "", none, none, 5, 6)}, total: []Series{total},
			want: "10: new 0/10, 20: new 5/10, 30: new 1/10, to 30",
		},
		"an old series that returns after a gap does not count from zero": {
			total: []Series{total, series("new", "path=b", none, none, 900_000, 900_010)},
			want:  "10: new 0/10, 30: new 0/20, to 30",
		},
		"one series' reset does not hide in a sum": {
			total: []Series{series("new", "path=a", 50, 60, 4, 14), series("new", "path=b", 0, 100, 200, 300)},
			want:  "10: new 0/110, 30: new 0/110, to 30",
		},
		"a scrape whose errors have not arrived yet is not counted": {
			bad: []Series{series("new", "", 0, 5, 10)}, total: []Series{total},
			want: "10: new 5/10, 20: new 5/10, to 20",
		},
		"what the old revision did before the update is not the candidate's": {
			bad: []Series{series("new", "", 0, 9, 18, 18)}, total: []Series{total, steady},
			edit: func(s *Span) { s.From, s.To, s.Candidates[0] = time.Unix(15, 0), time.Unix(35, 0), pod("new", 15) },
			want: "35: new 0/10 old 0/200, to 35",
		},
		"a pod that is not warm is left out": {
			total: []Series{total, series("newer", "", 0, 7, 14, 21)},
			edit:  func(s *Span) { s.Warmup, s.Candidates = 15*time.Second, append(s.Candidates, pod("newer", 0)) },
			want:  "10: new 0/10, 20: new 0/10, 30: new 0/10 newer 0/7, to 30",
		},
		"a window grows until the stable side has requests": {
			total: []Series{total, series("old", "", 0, 0, 5, 5)},
			want:  "20: new 0/20 old 0/5, to 20",
		},
		"a candidate that serves nothing is in the window": {
			total: []Series{series("new", "", 7, 7), steady},
			want:  "10: new 0/0 old 0/100, to 10",
		},
		"another workload's pods are no comparison": {
			total: []Series{series("new", "", 0, 10), steady},
			edit:  func(s *Span) { s.Stable[0].Workload = "other" },
			want:  "10: new 0/10, to 10",
		},
		"samples of the old revision do not make a pod measured": {
			total: []Series{series("new", "", 0, 10), series("newer", "", 5, 6)},
			edit:  func(s *Span) { s.Candidates = append(s.Candidates, pod("newer", 15)) },
			want:  "10: new 0/10, lacking /newer, to 10",
		},
		"series of one scrape are no copies, however alike they begin": {
			bad:   []Series{series("new", "replica=a", 0, 0, 0, 0), series("new", "replica=b", 0, 0, 0, 5)},
			total: []Series{series("new", "replica=a", 0, 10, 20, 30), series("new", "replica=b", 5, 15, 25, 35)},
			want:  "10: new 0/20, 20: new 0/20, 30: new 5/20, to 30",
		},
		"two ports of a pod add up": {
			total: []Series{series("new", "instance=a:80", 0, 10), earlier(series("new", "instance=a:90", 0, 10))},
			want:  "10: new 0/20, to 10",
		},
	} {
		if got := split(Data{Numerators: c.bad, Denominators: c.total}, c.edit); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

func TestCopiesOfASeriesCountOnce(t *testing.T) {
	good := func(labels string) Series { return series("new", "code=200 "+labels, 50_000, 50_100, 50_200, 50_300) }
	bad := func(labels string) Series { return series("new", "code=500 "+labels, 700, 710, 720, 730) }
	// These are the same counters, read four seconds sooner.
	goodCopy := func(labels string) Series {
		return earlier(series("new", "code=200 "+labels, 49_960, 50_060, 50_160, 50_260))
	}
	badCopy := func(labels string) Series { return earlier(series("new", "code=500 "+labels, 696, 706, 716, 726)) }
	for name, all := range map[string][]Series{
		"one scraper": {good(""), bad("")},
		"two replicas": {
			good("prometheus_replica=a"), bad("prometheus_replica=a"),
			goodCopy("prometheus_replica=b"), badCopy("prometheus_replica=b"),
		},
		"a label of any name":              {good("ha=a"), bad("ha=a"), goodCopy("ha=b"), badCopy("ha=b")},
		"replicas that scrape at one time": {good("replica=a"), bad("replica=a"), good("replica=b"), bad("replica=b")},
		"two jobs with different labels": {
			good("job=a container=app"), bad("job=a container=app"), goodCopy("job=b"), badCopy("job=b"),
		},
		"a job that drops the errors":      {good("job=a"), goodCopy("job=b"), badCopy("job=b")},
		"each series from another replica": {good(""), badCopy("")},
	} {
		data := Data{Denominators: all}
		for _, each := range all {
			if each.Labels["code"] == "500" {
				data.Numerators = append(data.Numerators, each)
			}
		}
		if got, want := split(data, nil), "10: new 10/110, 20: new 10/110, 30: new 10/110, to 30"; got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestGaugesAndRates(t *testing.T) {
	app, sidecar := series("new", "container=app", 10, 30, 40), earlier(series("new", "container=proxy", 1, 2, 3))
	copied := earlier(series("new", "container=app prometheus_replica=b", 10, 20, 35))
	for kind, want := range map[Kind]string{
		Gauge: "10: new 32/1, 20: new 43/1, to 20",
		Rate:  "10: new 2.1/1, 20: new 1.1/1, to 20",
	} {
		if got := split(Data{Kind: kind, Numerators: []Series{app, sidecar, copied}}, nil); got != want {
			t.Errorf("kind %d:\ngot  %s\nwant %s", kind, got, want)
		}
	}
}

func TestAnUnusableValueIsNoDataAndNeverZero(t *testing.T) {
	count := []Series{series("new", "", 0, 10, 20)}
	for name, data := range map[string]Data{
		"a mean whose sum is NaN": {Kind: Mean, Numerators: []Series{series("new", "", 1, math.NaN())}, Denominators: count},
		"a mean with no sum":      {Kind: Mean, Denominators: count},
		"an infinite gauge":       {Kind: Gauge, Numerators: []Series{series("new", "", 1, math.Inf(1))}},
		"a huge gauge":            {Kind: Gauge, Numerators: []Series{series("new", "", 1, 1e200)}},
		"a negative gauge":        {Kind: Gauge, Numerators: []Series{series("new", "", 1, -7)}},
	} {
		if got := split(data, nil); got != "lacking /new, to 0" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestThePastHasOnlyWhatPodsDidOnTheStableRevision(t *testing.T) {
	data := Data{
		Numerators:   []Series{series("rolled-back", "", 0, 50, 50, 50)},
		Denominators: []Series{series("rolled-back", "", 0, 100, 200, 300), series("old", "", 0, 100, 200, 300)},
	}
	got := split(data, func(s *Span) {
		s.Candidates, s.Stable = nil, append(s.Stable, pod("rolled-back", 10))
		s.From = time.Unix(10, 0)
	})
	if want := "20: old 0/100 rolled-back 0/100, 30: old 0/100 rolled-back 0/100, to 30"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
