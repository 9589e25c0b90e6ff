package crash

import (
	"context"
	"errors"
	"net/http"
	"net/http/httputil"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/faults/trial"
	"refit.dev/deploy/test/stack/apiproxy"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/shared/bus"
)

// rig is a stage on which every service reaches the API server through a tripwire.
type rig struct {
	*trial.Stage
	tripwires map[bus.Service]*tripwire
	proxies   []*apiproxy.Proxy
}

func (r *rig) interpose(ctx context.Context, service bus.Service) error {
	proxy, err := apiproxy.Start(r.Service(service).Kubeconfig, func(upstream *httputil.ReverseProxy) http.Handler {
		r.tripwires[service] = newTripwire(upstream, func() error { return r.kill(ctx, service) })
		return r.tripwires[service]
	})
	if err != nil {
		return err
	}
	r.proxies = append(r.proxies, proxy)
	// Nobody waits for a lease here, and a busy machine must not add deaths of its own.
	return r.Reconfigure(ctx, service, "--kubeconfig="+proxy.Kubeconfig, "--lease-duration=8s")
}

// kill deletes the lease, so that the next process need not wait for it to run out.
func (r *rig) kill(ctx context.Context, service bus.Service) error {
	r.Service(service).Kill()
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: embedded.Namespace, Name: "refit-" + string(service)},
	}
	return errors.Join(
		client.IgnoreNotFound(r.User.Delete(context.WithoutCancel(ctx), lease)),
		r.Service(service).Launch(),
	)
}

// disconnect comes after the stage has stopped, since a proxy waits for its clients' watches.
func (r *rig) disconnect() {
	for _, proxy := range r.proxies {
		proxy.Close()
	}
}
