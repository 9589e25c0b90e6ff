package document

import (
	"testing"

	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) Node {
	t.Helper()
	var node Node
	if err := yaml.Unmarshal([]byte(text), &node); err != nil {
		t.Fatal(err)
	}
	return From(node)
}

func TestMerge(t *testing.T) {
	lists := Lists{"hosts": nil, "filters": {"type"}, "add": {"name"}}
	for name, test := range map[string]struct{ base, wanted, live, want string }{
		"a field that someone else added stays": {
			base: `{a: 1}`, wanted: `{a: 2}`, live: `{a: 1, theirs: 3}`,
			want: `{a: 2, theirs: 3}`,
		},
		"a field that is no longer wanted goes": {
			base: `{a: 1, nested: {b: 2}}`, wanted: `{a: 1}`, live: `{a: 1, nested: {b: 2}}`,
			want: `{a: 1}`,
		},
		"an object stays for the sake of someone else's field in it": {
			base: `{nested: {b: 2}}`, wanted: `{}`, live: `{nested: {b: 2, theirs: 3}}`,
			want: `{nested: {theirs: 3}}`,
		},
		"someone else's edit of Refit's field is reverted": {
			base: `{a: 1}`, wanted: `{a: 1}`, live: `{a: 9}`,
			want: `{a: 1}`,
		},
		"a shared list keeps the items and the order of others": {
			base: `{hosts: [old, kept]}`, wanted: `{hosts: [new, kept]}`, live: `{hosts: [theirs, kept, old]}`,
			want: `{hosts: [theirs, kept, new]}`,
		},
		"any other list is replaced": {
			base: `{ports: [1]}`, wanted: `{ports: [2]}`, live: `{ports: [1, 3]}`,
			want: `{ports: [2]}`,
		},
		"someone else's header outlives Refit's filter": {
			base:   `{filters: [{type: ResponseHeaderModifier, edit: {add: [{name: ours}]}}]}`,
			wanted: `{}`,
			live:   `{filters: [{type: ResponseHeaderModifier, edit: {add: [{name: ours}, {name: theirs}]}}]}`,
			want:   `{filters: [{type: ResponseHeaderModifier, edit: {add: [{name: theirs}]}}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := parse(t, test.live)
			got := lists.Merge(parse(t, test.base), parse(t, test.wanted), live)
			if !Equal(got, parse(t, test.want)) {
				t.Errorf("got %s, want %s", Encode(got), test.want)
			}
			if !Equal(live, parse(t, test.live)) {
				t.Errorf("Merge changed the cached object to %s", Encode(live))
			}
		})
	}
}
