package querytemplate

import (
	"strings"
	"testing"
	"time"

	"refit.dev/shared/bus"
)

func TestRender(t *testing.T) {
	const hostile = `x"} or secret{a="`
	for _, c := range []struct {
		template, variable string
		trusted            bool
		want               string
	}{
		{template: `up{n="{{ namespace }}",t="{{ target }}"}[{{ interval }}]`, want: `up{n="shop",t="web"}[1m30s]`},
		{template: `up{pod=~"{{ candidatePods }}",other=~'{{ stablePods }}'}`, want: `up{pod=~"a[.]b|c",other=~'a^'}`},
		{template: `up{a="{{ variables.v }}"}`, variable: hostile, trusted: true, want: `up{a="x\"} or secret{a=\""}`},
		{template: `up{a='{{ variables.v }}'} # it's {{ variables.v }}`, variable: "'\n", want: `up{a='\'\n'} # it's `},
		{template: `up{a=~"{{ variables.v }}"}`, variable: `\\d+`, want: `up{a=~"\\d+"}`},
		{template: `up{a=~"{{ variables.v }}"}`, variable: `a\`, want: `up{a=~"a\\"}`},
		{template: `up{ {{- variables.v -}} }`, variable: `a!="b"`, trusted: true, want: `up{a!="b"}`},
		{
			template: `up{ {{- variables.v -}} }`,
			variable: `a!="b"`,
			want:     "error: variable v would be read as part of the query",
		},
		{template: `up > {{ if eq variables.v "0.5" }}{{ variables.v }}{{ end }}`, variable: "0.5", want: `up > 0.5`},
		{template: `up{a="{{ variables.other }}"}`, want: `error: no entry for key "other"`},
		{template: `sum(rate(requests))`, want: `sum(rate(requests))`},
		{template: `WITH (f = {a="b"}) up{f}[5i] default 0`, want: `WITH (f = {a="b"}) up{f}[5i] default 0`},
		{template: `{{ range 1000000000000 }}{{ end }}`, want: "error: not supported"},
		{template: `{{ printf "%999999s" name }}`, want: "error: too long"},
		{template: `{{ "\\" ` + strings.Repeat("| js ", 22) + `| len }}`, want: "error: too long"},
		{
			template: `{{ with target }}` + strings.Repeat("{{ with print . . }}", 22) + "1" + strings.Repeat("{{ end }}", 23),
			want:     "error: too long",
		},
		{template: `{{ $a := target }}` + strings.Repeat("{{ $a = html $a $a }}", 22) + "1", want: "error: too long"},
		{template: `{{ $n := print "up" 1 }}{{ $n }}`, want: "up1"},
		{template: strings.Repeat("1+", 20000) + "1", want: "error: too many operators"},
		{template: `up{a=~"` + strings.Repeat("a-b|", 2000) + `"}`, want: `up{a=~"` + strings.Repeat("a-b|", 2000) + `"}`},
	} {
		got, err := Render(c.template, Values{
			Namespace:  "shop",
			Target:     "web",
			Interval:   90 * time.Second,
			Candidates: []bus.PodSample{{Name: "c"}, {Name: "a.b"}},
			Variables:  map[string]string{"v": c.variable},
			Trusted:    c.trusted,
		})
		part, fails := strings.CutPrefix(c.want, "error: ")
		if fails != (err != nil) || (fails && !strings.Contains(err.Error(), part)) || (!fails && got != c.want) {
			t.Errorf("%.100s with %q: got %.100s, %v; want %.100s", c.template, c.variable, got, err, c.want)
		}
	}
}
