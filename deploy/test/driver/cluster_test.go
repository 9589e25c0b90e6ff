// Package driver tests the rollout engine's Driver against a real API server, one pass at a time. The tests are
// here because the module of the Driver cannot import the stack.
package driver

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	"refit.dev/deploy/test/stack/controlplane"
	"refit.dev/deploy/test/stack/manifestfile"
	"refit.dev/deploy/test/stack/natsserver"
	"refit.dev/deploy/test/stack/ports"
	"refit.dev/deploy/test/toolchain"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/bus"
	"refit.dev/shared/service"
)

// cluster is a control plane and a NATS server, with no nodes and none of Refit's services.
type cluster struct {
	api               client.WithWatch
	updater, analyzer *bus.Client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	condition := func(context.Context) (bool, error) { return holds(), nil }
	if err := wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, condition); err != nil {
		t.Fatalf("waiting for %s: %v", what, err)
	}
}

func startCluster(t *testing.T) *cluster {
	tools, err := toolchain.Open(os.Stderr)
	must(t, err)
	plane, err := controlplane.Start(t.Context(), controlplane.Options{Tools: tools, Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(plane.Stop)
	config, err := clientcmd.BuildConfigFromFlags("", plane.Access().Kubeconfig)
	must(t, err)
	config.QPS = -1
	scheme, err := service.NewScheme()
	must(t, err)
	api, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	must(t, err)

	root, err := toolchain.RepoRoot()
	must(t, err)
	definitions, err := manifestfile.Read(filepath.Join(root, "charts/refit/files/crds/refit.dev_inplacerollouts.yaml"))
	must(t, err)
	must(t, api.Create(t.Context(), definitions[0]))
	eventually(t, "the CRD to be served", func() bool { return api.List(t.Context(), &refit.InPlaceRolloutList{}) == nil })

	var pool ports.Pool
	t.Cleanup(pool.Release)
	address, err := pool.Reserve(t.Context())
	must(t, err)
	nats := natsserver.New(natsserver.Options{
		Address:  address,
		StoreDir: t.TempDir(),
		Log:      filepath.Join(t.TempDir(), "nats.log"),
	})
	must(t, nats.Start(t.Context()))
	t.Cleanup(nats.Stop)
	return &cluster{
		api:      api,
		updater:  connect(t, nats, bus.InPlaceUpdater),
		analyzer: connect(t, nats, bus.CanaryAnalyzer),
	}
}

func connect(t *testing.T, nats *natsserver.Server, as bus.Service) *bus.Client {
	password := filepath.Join(t.TempDir(), "password")
	must(t, os.WriteFile(password, []byte(nats.Password(string(as))), 0o600))
	connection, err := bus.Connect(
		as,
		bus.Config{URL: nats.URL(), PasswordFile: password},
		clock.RealClock{},
		logr.Discard(),
	)
	must(t, err)
	t.Cleanup(connection.Close)
	eventually(t, "NATS", connection.Connected)
	return connection
}

// patchFault is what becomes of a Driver's patches of pods.
type patchFault int

const (
	noFault patchFault = iota
	answerLost
	requestLost
)

// process is what a Driver takes from its manager. Its cache shows what the API server has, but for the kinds that
// a test has frozen, so that no test has to wait for a watch.
type process struct {
	manager.Manager
	api    client.WithWatch
	events *events.FakeRecorder

	mu     sync.Mutex
	frozen map[reflect.Type][]runtime.Object
	fault  patchFault
	// requests names each request that a real cache would not have served, as in "patch Pod".
	requests []string
}

func newProcess(api client.WithWatch) *process {
	return &process{api: api, events: events.NewFakeRecorder(100), frozen: map[reflect.Type][]runtime.Object{}}
}

func (p *process) GetEventRecorder(string) recorder.EventRecorder { return p.events }

func (p *process) GetFieldIndexer() client.FieldIndexer { return p }

func (*process) IndexField(context.Context, client.Object, string, client.IndexerFunc) error {
	return nil
}

func (p *process) note(verb string, object runtime.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, verb+" "+reflect.TypeOf(object).Elem().Name())
}

func (p *process) GetAPIReader() client.Reader {
	return interceptor.NewClient(p.api, interceptor.Funcs{
		Get: func(ctx context.Context, api client.WithWatch, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
			p.note("get", into)
			return api.Get(ctx, key, into, options...)
		},
		List: func(ctx context.Context, api client.WithWatch, into client.ObjectList, options ...client.ListOption) error {
			p.note("list", into)
			return api.List(ctx, into, options...)
		},
	})
}

func (p *process) GetClient() client.Client {
	return interceptor.NewClient(p.api, interceptor.Funcs{
		Get:   p.cachedGet,
		List:  p.cachedList,
		Patch: p.patch,
		SubResourcePatch: func(
			ctx context.Context, api client.Client, name string, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption,
		) error {
			p.note("patch "+name+" of", object)
			return api.SubResource(name).Patch(ctx, object, patch, options...)
		},
		SubResourceCreate: func(
			ctx context.Context, api client.Client, name string, object, body client.Object, options ...client.SubResourceCreateOption,
		) error {
			p.note("create "+name+" of", object)
			return api.SubResource(name).Create(ctx, object, body, options...)
		},
	})
}

func (p *process) cachedGet(
	ctx context.Context,
	api client.WithWatch,
	key client.ObjectKey,
	into client.Object,
	options ...client.GetOption,
) error {
	items, frozen := p.frozen[reflect.TypeOf(into).Elem()]
	if !frozen {
		return api.Get(ctx, key, into, options...)
	}
	i := slices.IndexFunc(items, func(item runtime.Object) bool { return item.(client.Object).GetName() == key.Name })
	if i < 0 {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(items[i].DeepCopyObject()).Elem())
	return nil
}

func (p *process) cachedList(
	ctx context.Context,
	api client.WithWatch,
	into client.ObjectList,
	options ...client.ListOption,
) error {
	// The Driver's one index is of its preflight pods.
	if asked := (&client.ListOptions{}).ApplyOptions(options); asked.FieldSelector != nil {
		return api.List(ctx, into, client.InNamespace(asked.Namespace), client.HasLabels{refit.PreflightLabel})
	}
	if items, frozen := p.frozen[itemType(into)]; frozen {
		return meta.SetList(into, items)
	}
	return api.List(ctx, into, options...)
}

func (p *process) patch(
	ctx context.Context,
	api client.WithWatch,
	object client.Object,
	patch client.Patch,
	options ...client.PatchOption,
) error {
	p.note("patch", object)
	if _, isPod := object.(*corev1.Pod); !isPod || p.fault == noFault {
		return api.Patch(ctx, object, patch, options...)
	}
	if p.fault == answerLost {
		if err := api.Patch(ctx, object, patch, options...); err != nil {
			return fmt.Errorf("the patch whose answer was to be lost failed: %w", err)
		}
	}
	return io.ErrUnexpectedEOF
}

func itemType(list client.ObjectList) reflect.Type {
	return reflect.ValueOf(list).Elem().FieldByName("Items").Type().Elem()
}
