package document

import (
	"maps"
	"slices"
	"strings"
)

// Lists names the lists that several writers may add items to. For each it gives the paths of the fields that identify
// an item, or none for a list of strings. Any other list is replaced as a whole.
type Lists map[string][]string

// Merge is a three-way merge, like that of kubectl apply. It makes to live the change from base to wanted, where base
// is what Refit wrote before. Whatever is in neither of those belongs to someone else, and stays.
func (l Lists) Merge(base, wanted, live Node) Node {
	merged := Clone(live)
	ourFields := Node{}
	maps.Copy(ourFields, base)
	maps.Copy(ourFields, wanted)
	for field := range ourFields {
		if value := l.mergeValue(field, base[field], wanted[field], merged[field]); value != nil {
			merged[field] = value
		} else {
			delete(merged, field)
		}
	}
	return merged
}

// mergeValue returns nil for a value that is to be removed.
func (l Lists) mergeValue(field string, base, wanted, live any) any {
	ours := wanted
	if ours == nil {
		ours = base
	}
	switch ours.(type) {
	case Node:
		merged := l.Merge(as[Node](base), as[Node](wanted), as[Node](live))
		if len(merged) == 0 && wanted == nil {
			return nil
		}
		return merged
	case []any:
		if _, shared := l[field]; !shared {
			return wanted
		}
		merged := l.mergeList(field, as[[]any](base), as[[]any](wanted), as[[]any](live))
		if len(merged) == 0 {
			return nil
		}
		return merged
	default:
		return wanted
	}
}

// mergeList keeps the order of live, which others may have chosen, and adds new items at the end.
func (l Lists) mergeList(field string, base, wanted, live []any) []any {
	base, wanted = slices.Clone(base), slices.Clone(wanted)
	var merged []any
	for _, item := range live {
		before, after := l.take(field, &base, item), l.take(field, &wanted, item)
		switch {
		case after != nil:
			merged = append(merged, l.mergeValue("", before, after, item))
		case before == nil:
			merged = append(merged, item)
		case strings.HasSuffix(Get[string](as[Node](item), "type"), "HeaderModifier"):
			// A Gateway API rule can have only one filter of this type, so others' headers are in Refit's filter.
			if others := l.Merge(as[Node](before), nil, as[Node](item)); len(others) > 0 {
				others["type"] = as[Node](item)["type"]
				merged = append(merged, others)
			}
		}
	}
	return append(merged, wanted...)
}

// take removes and returns the first item that has the identity of like, or nil. Each item is so paired only once, and
// one that a list repeats is neither doubled nor lost.
func (l Lists) take(field string, items *[]any, like any) any {
	identity := l.identity(field, like)
	i := slices.IndexFunc(*items, func(item any) bool { return l.identity(field, item) == identity })
	if i < 0 {
		return nil
	}
	found := (*items)[i]
	*items = slices.Delete(*items, i, i+1)
	return found
}

func (l Lists) identity(field string, item any) string {
	object, isObject := item.(Node)
	if !isObject {
		return Encode(item)
	}
	var parts []any
	for _, path := range l[field] {
		parts = append(parts, Get[any](object, path))
	}
	return Encode(parts)
}

// as returns the zero value for a value of another type.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// Changed returns the fields of node that other lacks, or has with another value.
func Changed(node, other Node) Node {
	changed := Clone(node)
	maps.DeleteFunc(changed, func(field string, value any) bool { return Equal(value, other[field]) })
	return changed
}
