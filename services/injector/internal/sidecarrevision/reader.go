package sidecarrevision

import (
	"context"
	"errors"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/revision"
	"refit.dev/shared/sidecarset"
	"refit.dev/shared/validate"
)

// OpenKruise's namespace is a setting and may not exist, so no Role can be bound in it.
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=list
// +kubebuilder:rbac:groups=apps,namespace=refit-system,resources=controllerrevisions,verbs=get;list;watch

const (
	// cacheSize bounds how many sets, and how many revisions, are kept ready for use.
	cacheSize = 4096
	bySet     = "set"
)

// ErrNoSuchPin is returned for a pin that names none of the set's revisions.
var ErrNoSuchPin = errors.New("spec.injectionStrategy.revision names none of the set's revisions")

// Reader reads the revisions of sets. It checks, decodes and hashes each one once.
type Reader struct {
	cache, live                client.Reader
	namespace, kruiseNamespace string
	specs, stored              *lru.Cache
}

// NewReader reads from Refit's namespace. The cache must have the index that IndexRevisions adds.
func NewReader(cache, live client.Reader, namespace, kruiseNamespace string) *Reader {
	return &Reader{
		cache:           cache,
		live:            live,
		namespace:       namespace,
		kruiseNamespace: kruiseNamespace,
		specs:           lru.New(cacheSize),
		stored:          lru.New(cacheSize),
	}
}

// IndexRevisions lets a cache find the revisions of one set.
func IndexRevisions(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &appsv1.ControllerRevision{}, bySet, func(object client.Object) []string {
		return []string{object.GetLabels()[sidecarset.NameLabel]}
	})
}

// spec outlasts writes to the set's status, which come with every new pod.
type checkedSpec struct {
	generation  int64
	annotations map[string]string
	revision    *sidecarset.Revision
	invalid     error
}

// Latest returns what the set's spec asks for, or what is wrong with it.
func (r *Reader) Latest(set *kruise.SidecarSet) (*sidecarset.Revision, error) {
	found, _ := r.specs.Get(set.UID)
	known, _ := found.(*checkedSpec)
	if known == nil || known.generation != set.Generation || !maps.Equal(known.annotations, set.Annotations) {
		known = &checkedSpec{generation: set.Generation, annotations: set.Annotations}
		known.revision, known.invalid = revisionOfSpec(set)
		r.specs.Add(set.UID, known)
	}
	if known.invalid != nil {
		return nil, known.invalid
	}
	latest := *known.revision
	if set.Status.ObservedGeneration == set.Generation && set.Status.LatestRevision != "" {
		latest.Name = set.Status.LatestRevision
	}
	return &latest, nil
}

func revisionOfSpec(set *kruise.SidecarSet) (*sidecarset.Revision, error) {
	if errs := validate.SidecarSet(set); len(errs) > 0 {
		return nil, errs[0]
	}
	template := sidecarset.TemplateOf(&set.Spec)
	data, err := template.Encode()
	if err != nil {
		return nil, err
	}
	// This is the name that sidecar-upgrader is about to give it. Should that name be taken, the pod is
	// still recognised by its hash.
	return sidecarset.NewRevision(set.Name, revision.Name(set.Name, data, 0), template)
}

// Named returns a revision that the set's status names.
func (r *Reader) Named(ctx context.Context, set *kruise.SidecarSet, name string) (*sidecarset.Revision, error) {
	var stored appsv1.ControllerRevision
	key := client.ObjectKey{Namespace: r.namespace, Name: name}
	err := r.cache.Get(ctx, key, &stored, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) {
		err = r.live.Get(ctx, key, &stored)
	}
	if err != nil {
		return nil, fmt.Errorf("reading revision %s: %w", name, err)
	}
	return r.decode(set, &stored)
}

// Pinned returns the revision that the set's injectionStrategy names.
func (r *Reader) Pinned(ctx context.Context, set *kruise.SidecarSet) (*sidecarset.Revision, error) {
	labelled := client.MatchingLabels{sidecarset.NameLabel: set.Name}
	type source struct {
		reader  client.Reader
		options []client.ListOption
	}
	sources := []source{
		{
			r.cache,
			[]client.ListOption{
				client.InNamespace(r.namespace),
				client.MatchingFields{bySet: set.Name},
				client.UnsafeDisableDeepCopy,
			},
		},
		{r.live, []client.ListOption{client.InNamespace(r.namespace), labelled}},
	}
	if r.kruiseNamespace != "" {
		// sidecar-upgrader copies these when it first sees the set.
		sources = append(sources, source{r.live, []client.ListOption{client.InNamespace(r.kruiseNamespace), labelled}})
	}
	for _, source := range sources {
		var list appsv1.ControllerRevisionList
		if err := source.reader.List(ctx, &list, source.options...); err != nil {
			return nil, fmt.Errorf("looking for the pinned revision: %w", err)
		}
		if stored := sidecarset.Pinned(set.Spec.InjectionStrategy.Revision, list.Items); stored != nil {
			return r.decode(set, stored)
		}
	}
	return nil, ErrNoSuchPin
}

// decode may go by the UID, since a revision's data cannot change.
func (r *Reader) decode(set *kruise.SidecarSet, stored *appsv1.ControllerRevision) (*sidecarset.Revision, error) {
	key := [2]types.UID{set.UID, stored.UID}
	found, _ := r.stored.Get(key)
	if known, ok := found.(*sidecarset.Revision); ok {
		return known, nil
	}
	template, err := sidecarset.DecodeTemplate(stored.Data.Raw)
	if err != nil {
		return nil, err
	}
	decoded, err := sidecarset.NewRevision(set.Name, stored.Name, template)
	if err == nil {
		r.stored.Add(key, decoded)
	}
	return decoded, err
}
