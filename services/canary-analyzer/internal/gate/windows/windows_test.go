package windows

import (
	"fmt"
	"testing"
	"time"

	"refit.dev/shared/bus"
)

// series has a sample every ten seconds from zero. A negative value stands for none.
func series(pod string, values ...float64) Series {
	s := Series{Pod: Pod{Name: pod}}
	for i, value := range values {
		if value >= 0 {
			s.Samples = append(s.Samples, Sample{At: int64(i) * 10_000, Value: value})
		}
	}
	return s
}

func pod(name, workload string, ready int64) bus.PodSample {
	return bus.PodSample{Name: name, Workload: workload, ReadySince: time.Unix(ready, 0)}
}

func TestSplit(t *testing.T) {
	steady := series("old", 0, 100, 200, 300)
	for name, c := range map[string]struct {
		counters Counters
		edit     func(*Span)
		want     string
	}{
		"a series that first appears at five counts five": {
			counters: Counters{
				Total:  []Series{series("new", 0, 10, 20, 30), steady},
				Marked: []Series{series("new", -1, -1, 5, 6)},
			},
			want: "10:[{0 10}]/[{0 100}] 20:[{5 10}]/[{0 100}] 30:[{1 10}]/[{0 100}] to 30",
		},
		"one series' reset does not hide in a sum": {
			counters: Counters{Total: []Series{series("new", 50, 60, 4, 14), series("new", 0, 100, 200, 300), steady}},
			want:     "10:[{0 110}]/[{0 100}] 20:[{0 104}]/[{0 100}] 30:[{0 110}]/[{0 100}] to 30",
		},
		"what the old version did before the update is not the candidate's": {
			counters: Counters{
				Total:  []Series{series("new", 0, 10, 20, 30), steady},
				Marked: []Series{series("new", 0, 9, 18, 18)},
			},
			edit: func(s *Span) {
				s.From, s.Candidates[0].ReadySince = time.Unix(15, 0), time.Unix(15, 0)
				s.To = time.Unix(35, 0)
			},
			want: "35:[{0 10}]/[{0 200}] to 35",
		},
		"a pod that is not warm is left out": {
			counters: Counters{Total: []Series{series("new", 0, 10, 20, 30), series("newer", 0, 7, 14, 21), steady}},
			edit:     func(s *Span) { s.Warmup, s.Candidates = 15*time.Second, append(s.Candidates, pod("newer", "web", 0)) },
			want:     "10:[{0 10}]/[{0 100}] 20:[{0 10}]/[{0 100}] 30:[{0 10} {0 7}]/[{0 100}] to 30",
		},
		"a window grows until both sides have requests": {
			counters: Counters{Total: []Series{series("new", 0, 10, 20, 30), series("old", 0, 0, 5, 5)}},
			want:     "20:[{0 20}]/[{0 5}] to 20",
		},
		"another workload's pods are no comparison": {
			counters: Counters{Total: []Series{series("new", 0, 10), steady}},
			edit:     func(s *Span) { s.Stable[0].Workload = "other" },
			want:     "10:[{0 10}]/[] to 10",
		},
		"a bucket marks the good ones, and a scrape that it lacks is left out": {
			counters: Counters{
				MarksGood: true,
				Total:     []Series{series("new", 0, 10, 20), steady},
				Marked:    []Series{series("new", 0, 7), series("old", 0, 99)},
			},
			want: "10:[{3 10}]/[{1 100}] to 10",
		},
	} {
		span := Span{
			From: time.Unix(0, 0), To: time.Unix(30, 0), Interval: 10 * time.Second,
			Candidates: []bus.PodSample{pod("new", "web", -100)}, Stable: []bus.PodSample{pod("old", "web", -100)},
		}
		if c.edit != nil {
			c.edit(&span)
		}
		windows, cursor := Split(span, c.counters)
		got := ""
		for _, window := range windows {
			got += fmt.Sprintf("%d:%v/%v ", window.End.Unix(), window.Workloads[0].Candidate, window.Workloads[0].Stable)
		}
		if got += fmt.Sprint("to ", cursor.Unix()); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

func TestAPodWithoutTheEdgeIsFound(t *testing.T) {
	counters := Counters{
		MarksGood: true,
		Total:     []Series{series("old", 1), series("new", 1)},
		Marked:    []Series{series("old", 1)},
	}
	if pod, lacks := counters.PodWithoutEdge(); !lacks || pod.Name != "new" {
		t.Errorf("got %v, %t", pod, lacks)
	}
}
