package sidecarset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// Entry is a set with its selectors and options parsed. Nothing in it may be changed.
type Entry struct {
	Set     *kruise.SidecarSet
	Options Options
	matcher Matcher
	// namespaces is empty unless the set names the only namespaces that it selects.
	namespaces []string
}

// Index finds the sets that inject a pod, without looking at those for other namespaces.
type Index struct {
	exempt []string
	synced func() bool

	mu     sync.RWMutex
	byName map[string]*Entry
	// byNamespace holds, under "", the sets that may select any namespace.
	byNamespace map[string][]*Entry
}

// NewIndex makes an empty index for a Refit that runs in refitNamespace.
func NewIndex(refitNamespace string) *Index {
	return &Index{
		exempt:      ExemptNamespaces(refitNamespace),
		byName:      map[string]*Entry{},
		byNamespace: map[string][]*Entry{},
	}
}

// Follow keeps the index in step with a cache.
func (x *Index) Follow(ctx context.Context, informers cache.Informers) error {
	informer, err := informers.GetInformer(ctx, &kruise.SidecarSet{})
	if err != nil {
		return fmt.Errorf("watching SidecarSets; are Refit's CRDs installed? %w", err)
	}
	put := func(object any) {
		if set, ok := object.(*kruise.SidecarSet); ok {
			x.Put(set)
		}
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    put,
		UpdateFunc: func(_, object any) { put(object) },
		DeleteFunc: func(object any) {
			if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
				x.Remove(name.Name)
			}
		},
	})
	if err != nil {
		return fmt.Errorf("watching SidecarSets: %w", err)
	}
	x.synced = registration.HasSynced
	return nil
}

// Synced reports whether the index has every set that existed at the start. One that follows nothing has.
func (x *Index) Synced() bool { return x.synced == nil || x.synced() }

// Put adds or replaces a set. One whose selector does not parse selects nothing.
func (x *Index) Put(set *kruise.SidecarSet) {
	options, _ := OptionsOf(set)
	matcher, err := NewMatcher(&set.Spec)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(set.Name)
	if err != nil || !Injects(set, options) {
		return
	}
	entry := &Entry{Set: set, Options: options, matcher: matcher, namespaces: NamedNamespaces(&set.Spec)}
	x.byName[set.Name] = entry
	for _, key := range entry.keys() {
		x.byNamespace[key] = append(x.byNamespace[key], entry)
	}
}

// Remove takes a set out.
func (x *Index) Remove(name string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(name)
}

func (x *Index) remove(name string) {
	entry := x.byName[name]
	if entry == nil {
		return
	}
	delete(x.byName, name)
	for _, key := range entry.keys() {
		x.byNamespace[key] = slices.DeleteFunc(x.byNamespace[key], func(other *Entry) bool { return other == entry })
		if len(x.byNamespace[key]) == 0 {
			delete(x.byNamespace, key)
		}
	}
}

func (e *Entry) keys() []string {
	if len(e.namespaces) == 0 {
		return []string{""}
	}
	return e.namespaces
}

// Injecting returns, by name, the sets that a new pod with these labels would get. A canary set
// takes the place of its base.
func (x *Index) Injecting(namespace string, namespaceLabels, podLabels labels.Set) []*Entry {
	if slices.Contains(x.exempt, namespace) {
		return nil
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	var entries []*Entry
	var bases []string
	for _, key := range []string{"", namespace} {
		for _, entry := range x.byNamespace[key] {
			if entry.matcher.Matches(podLabels, namespaceLabels) {
				entries, bases = append(entries, entry), append(bases, entry.Options.Base)
			}
		}
	}
	entries = slices.DeleteFunc(entries, func(entry *Entry) bool { return slices.Contains(bases, entry.Set.Name) })
	slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.Set.Name, b.Set.Name) })
	return entries
}

// Injects reports whether a set gives new pods anything just now.
func Injects(set *kruise.SidecarSet, options Options) bool {
	return set.DeletionTimestamp == nil && !options.Disabled && !set.Spec.InjectionStrategy.Paused
}

// NamedNamespaces returns the namespaces that a set is confined to by name, or nil if it is not.
func NamedNamespaces(spec *kruise.SidecarSetSpec) []string {
	if spec.Namespace != "" {
		return []string{spec.Namespace}
	}
	if spec.NamespaceSelector == nil {
		return nil
	}
	if name := spec.NamespaceSelector.MatchLabels[corev1.LabelMetadataName]; name != "" {
		return []string{name}
	}
	for _, requirement := range spec.NamespaceSelector.MatchExpressions {
		if requirement.Key == corev1.LabelMetadataName && requirement.Operator == metav1.LabelSelectorOpIn &&
			!slices.Contains(requirement.Values, "") {
			return slices.Compact(slices.Sorted(slices.Values(requirement.Values)))
		}
	}
	return nil
}
