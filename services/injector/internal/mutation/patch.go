// Package mutation builds the JSON patch that admission answers with.
//
// Each operation is written out, never found by comparing two encodings of the object: an object
// decoded by our libraries has lost the fields that they do not know, and a comparison would remove
// them.
package mutation

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
)

// Patch is a list of operations. Its methods also make each change to the decoded object, so that
// later changes see earlier ones.
type Patch []jsonpatch.Operation

// Insert puts item into the list at path, before the item at index.
func Insert[T any](patch *Patch, path string, list *[]T, index int, item T) {
	if len(*list) == 0 {
		*patch = append(*patch, jsonpatch.NewOperation("add", path, []T{item}))
	} else {
		*patch = append(*patch, jsonpatch.NewOperation("add", path+"/"+strconv.Itoa(index), item))
	}
	*list = slices.Insert(*list, index, item)
}

// Append puts item at the end of the list at path.
func Append[T any](patch *Patch, path string, list *[]T, item T) {
	Insert(patch, path, list, len(*list), item)
}

// RemoveFunc takes the items that match out of the list at path.
func RemoveFunc[T any](patch *Patch, path string, list *[]T, matches func(T) bool) {
	for i := len(*list) - 1; i >= 0; i-- {
		if matches((*list)[i]) {
			*patch = append(*patch, jsonpatch.NewOperation("remove", path+"/"+strconv.Itoa(i), nil))
			*list = slices.Delete(*list, i, i+1)
		}
	}
}

// Set gives the field at path a value, if it has another.
func Set[T comparable](patch *Patch, path string, field *T, value T) {
	if *field != value {
		*patch, *field = append(*patch, jsonpatch.NewOperation("add", path, value)), value
	}
}

// Remove takes out the field at path, if it is there.
func Remove[T any](patch *Patch, path string, field **T) {
	if *field != nil {
		*patch, *field = append(*patch, jsonpatch.NewOperation("remove", path, nil)), nil
	}
}

// SetKeys puts values into the map at path.
func (p *Patch) SetKeys(path string, target *map[string]string, values map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if current, found := (*target)[key]; found && current == values[key] {
			continue
		}
		if len(*target) == 0 {
			*p, *target = append(*p, jsonpatch.NewOperation("add", path, struct{}{})), map[string]string{}
		}
		*p = append(*p, jsonpatch.NewOperation("add", keyPath(path, key), values[key]))
		(*target)[key] = values[key]
	}
}

// RemoveKey takes a key out of the map at path, if it is there.
func (p *Patch) RemoveKey(path string, target map[string]string, key string) {
	if _, found := target[key]; found {
		*p = append(*p, jsonpatch.NewOperation("remove", keyPath(path, key), nil))
		delete(target, key)
	}
}

func keyPath(path, key string) string {
	return path + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
}

// The paths of an object's labels and annotations.
const (
	Labels      = "/metadata/labels"
	Annotations = "/metadata/annotations"
)
