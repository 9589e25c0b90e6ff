package routers

import (
	"context"
	"strings"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/router"
	"refit.dev/shared/router/providers"
)

const foreignMetadata = `[{op: add, path: /metadata/labels, value: {by: label-writer}}, ` +
	`{op: add, path: /metadata/annotations/by, value: annotator}]`

func testAdditions(r *trial) {
	r.apply(weight(30))
	r.edit(foreignMetadata)
	if r.foreign != "" {
		r.edit(r.foreign)
	}
	r.rests(weight(30))
	survive := func(marks int) {
		r.Helper()
		r.has("metadata", "by: label-writer", "by: annotator")
		if got := strings.Count(r.text("spec"), "theirs"); got != marks {
			r.Errorf("%d of the others' marks are there, not %d:\n%s", got, marks, r.text("spec"))
		}
	}
	r.apply(weight(40))
	r.gives(40, request{})
	survive(r.marks)
	if !r.full {
		return
	}
	// Each of the two rules for cookies must get their filter too.
	r.configure(
		"{service: {match: [{uri: {prefix: /shop}}], headers: {request: {set: {x-a: a}}}}, " +
			"analysis: {sessionAffinity: {cookieName: new}}}",
	)
	r.apply(sticky(40))
	r.gives(40, request{path: "/shop"})
	survive(r.marks + 2)
	r.configure("{service: {match: null, headers: null}}")
	r.apply(weight(0))
	survive(r.marks)
	if got := r.proxy(r, request{path: "/other"}); got.percent("theirs") != 100 {
		r.Errorf("their rule's requests go to %v", got.weights)
	}
}

func testAdditionsAtFullWeight(r *trial) {
	if r.foreign == "" {
		r.Skip("its spec is a copy, to which others add nothing")
	}
	r.apply(weight(30))
	r.edit(r.foreign)
	r.apply(weight(100))
	r.gives(100, request{})
	r.apply(weight(0))
	if got := strings.Count(r.text("spec"), "theirs"); got != r.marks {
		r.Errorf("%d of the others' marks are there, not %d:\n%s", got, r.marks, r.text("spec"))
	}
}

func testUsersRoute(r *trial) {
	if r.users == "" {
		r.Skip("it never changes an object of the user's")
	}
	before := r.create(r.route + "spec:" + r.users)
	for _, percent := range []int32{0, 20, 100, 40} {
		r.apply(weight(percent))
		r.gives(int(percent), request{})
	}
	if r.full {
		r.has("spec", "x-by", "name: shared")
		if got := r.proxy(r, request{path: "/shared"}); got.percent(canary) != 20 || got.percent("other") != 50 {
			r.Errorf("the shared rule's requests go to %v", got.weights)
		}
		if got := r.proxy(r, request{path: "/other"}); got.percent("web") != 50 {
			r.Errorf("another namespace's Service was taken for the app: %v", got.weights)
		}
		r.configure("{analysis: {mirror: true, sessionAffinity: {cookieName: new}, match: [{headers: {x-a: {exact: a}}}]}}")
		r.apply(router.Split{Route: flagger.Route{Mirror: true}})
		r.apply(sticky(100))
		r.gives(100, with("x-a", "a"))
		r.gives(0, request{})
	}
	must(r.T, r.router.Restore(r.Context(), r.canary), r.router.Restore(r.Context(), r.canary))
	after := r.stored()
	diff := cmp.Diff(before.Object["spec"], after.Object["spec"])
	if diff != "" || len(after.GetAnnotations())+len(after.GetOwnerReferences()) > 0 {
		r.Errorf("the route is not as it was: %s\n%s", diff, r.text("metadata"))
	}
}

func testUsersEdits(r *trial) {
	if r.users == "" {
		r.Skip("it never changes an object of the user's")
	}
	r.create(r.route + "spec:" + r.users)
	r.apply(weight(20))
	r.edit(r.usersEdit)
	r.apply(weight(40))
	r.gives(40, request{path: "/shop"})

	must(r.T, r.router.Restore(r.Context(), r.canary))
	r.has("spec", "9s")
	r.lacks("spec", primary, canary)
	if got := r.proxy(r, request{path: "/shop"}); got.percent("web") != 100 {
		r.Errorf("after Restore, requests go to %v", got.weights)
	}
}

func testAnotherCanarys(r *trial) {
	r.apply(weight(30))
	rival := r.canary.DeepCopy()
	rival.Name, rival.UID = "rival", "rival"
	_, err := r.router.Apply(r.Context(), rival, weight(0))
	r.refuses(err, "belongs to Canary web")
	must(r.T, r.router.Restore(r.Context(), rival))
	r.gives(30, request{})
}

// staleReader is a cache that has missed every change to one object.
type staleReader struct {
	client.Reader
	old *unstructured.Unstructured
}

func (s staleReader) Get(
	ctx context.Context,
	key client.ObjectKey,
	object client.Object,
	options ...client.GetOption,
) error {
	if into, ok := object.(*unstructured.Unstructured); ok && key.Name == s.old.GetName() {
		s.old.DeepCopyInto(into)
		return nil
	}
	return s.Reader.Get(ctx, key, object, options...)
}

func testStaleCache(r *trial) {
	r.apply(weight(30))
	behind, err := providers.Find(r.provider, router.Access{Reader: staleReader{r.admin, r.stored()}, Writer: r.admin})
	must(r.T, err)
	r.edit(foreignMetadata)
	if waiting, err := behind.Apply(r.Context(), r.canary, weight(40)); waiting == "" || err != nil {
		r.Errorf("from a stale cache it waits for %q, with the error %v", waiting, err)
	}
	r.gives(30, request{})
}
