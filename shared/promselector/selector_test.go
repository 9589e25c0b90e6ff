package promselector

import (
	"slices"
	"testing"
	"time"
)

func TestOnlySelectorsOfOneMetricParse(t *testing.T) {
	for _, text := range []string{
		``, `rate(a[1m])`, `a or b`, `a[5m]`, `a offset 1h`, `a{b="c"} or secret{}`, `{job="x"}`, `{__name__=~"a|b"}`,
		`a{__name__="b"}`, `a{b=~"("}`,
	} {
		if parsed, err := Parse(text); err == nil {
			t.Errorf("%q parses as %s", text, parsed)
		}
	}
}

func TestNarrowingKeepsMatchersAndEscapesValues(t *testing.T) {
	parsed, err := Parse(`requests{code=~"5..", namespace="other", path="a\"b"} # } or up{`)
	if err != nil {
		t.Fatal(err)
	}
	const want = `requests{code=~"5..",namespace="other",path="a\"b",namespace=~"shop",pod=~"a\\.b|c\"\\}"}[1m30s]`
	if got := parsed.Among("namespace", "shop", "shop").Among("pod", `c"}`, "a.b").Over(90 * time.Second); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if again, err := Parse(parsed.Among("pod").String()); err != nil || again.String() == parsed.String() {
		t.Errorf("with no pods: got %s, %v", again, err)
	}
}

func TestEdges(t *testing.T) {
	for _, c := range []struct {
		metric, above string
		want          string
	}{
		{"latency_seconds", "250ms", "0.25"}, {"latency_seconds", "1s", "1.0"}, {"latency_milliseconds", "0.5s", "500"}, {
			"size_bytes", "1048576", "1.048576e+06",
		},
	} {
		if edge, err := (Selector{Metric: c.metric}).Edge(c.above); err != nil || !slices.Contains(Spellings(edge), c.want) {
			t.Errorf("%+v: got %v, %v", c, Spellings(edge), err)
		}
	}
	for _, above := range []string{"250ms", "soon", "NaN", ""} {
		if _, err := (Selector{Metric: "size_bytes"}).Edge(above); err == nil {
			t.Errorf("%q is taken for an edge of sizes", above)
		}
	}
}
