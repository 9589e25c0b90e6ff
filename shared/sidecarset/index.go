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

// Entry is a SidecarSet with its selectors and options parsed. It is shared, so callers must not modify it.
type Entry struct {
	Set     *kruise.SidecarSet
	Options Options
	matcher Matcher
	// namespaces is the result of NamedNamespaces.
	namespaces []string
}

// Index finds the SidecarSets that select a pod. It skips those that name other namespaces, so that admission stays
// fast in a cluster with a SidecarSet for each tenant.
type Index struct {
	exempt []string
	synced func() bool

	mu     sync.RWMutex
	byName map[string]*Entry
	// byNamespace has, under the key "", the SidecarSets that may select any namespace.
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

// Follow keeps the index up to date from the cache's SidecarSet informer.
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

// Synced reports whether the index has every SidecarSet of the informer's first list. It is true if Follow was never
// called.
func (x *Index) Synced() bool { return x.synced == nil || x.synced() }

// Put adds or replaces a SidecarSet. It leaves out a SidecarSet that injects nothing, or whose selectors do not parse.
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

// Remove removes a SidecarSet from the index.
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

// Injecting returns the SidecarSets that would inject a pod if it were new, sorted by name. If a canary SidecarSet
// selects the pod, its base is left out.
func (x *Index) Injecting(namespace string, namespaceLabels labels.Set, pod metav1.Object) []*Entry {
	if slices.Contains(x.exempt, namespace) {
		return nil
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	var entries []*Entry
	var bases []string
	for _, key := range []string{"", namespace} {
		for _, entry := range x.byNamespace[key] {
			if entry.matcher.Matches(pod, namespaceLabels) {
				entries = append(entries, entry)
				bases = append(bases, entry.Options.Base)
			}
		}
	}
	entries = slices.DeleteFunc(entries, func(entry *Entry) bool { return slices.Contains(bases, entry.Set.Name) })
	entries = withoutReplaced(entries, pod)
	slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.Set.Name, b.Set.Name) })
	return entries
}

// withoutReplaced leaves out a SidecarSet that selects a primary's pod only by its target's labels, if another that has
// the same container selects the pod by its own. Users of Flagger have such pairs, one for each side. Only one of the
// two can be injected, and the order of their names must not decide which.
func withoutReplaced(entries []*Entry, pod metav1.Object) []*Entry {
	byOwnLabels := func(entry *Entry) bool { return entry.matcher.pods.Matches(labels.Set(pod.GetLabels())) }
	var kept []*Entry
	for _, entry := range entries {
		replaces := func(other *Entry) bool { return byOwnLabels(other) && ShareAContainer(entry.Set, other.Set) }
		if byOwnLabels(entry) || !slices.ContainsFunc(entries, replaces) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// ShareAContainer reports whether two SidecarSets would each give a pod a container of the same name.
func ShareAContainer(a, b *kruise.SidecarSet) bool {
	inA := injectedNames(&a.Spec)
	return slices.ContainsFunc(injectedNames(&b.Spec), func(name string) bool { return slices.Contains(inA, name) })
}

func injectedNames(spec *kruise.SidecarSetSpec) (names []string) {
	for _, sidecar := range slices.Concat(spec.InitContainers, spec.Containers) {
		names = append(names, ContainerNames(&sidecar)...)
	}
	return names
}

// Injects reports whether a SidecarSet injects new pods: it is not being deleted, disabled or paused.
func Injects(set *kruise.SidecarSet, options Options) bool {
	return set.DeletionTimestamp == nil && !options.Disabled && !set.Spec.InjectionStrategy.Paused
}

// NamedNamespaces returns the namespaces that a SidecarSet is limited to by name. It returns nil if the SidecarSet
// could select a namespace of any name.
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
