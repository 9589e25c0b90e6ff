package crash

import (
	"context"
	"errors"
	"net/http"
	"net/http/httputil"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/test/faults/harness"
	"refit.dev/deploy/test/stack/apiproxy"
	"refit.dev/deploy/test/stack/embedded"
	"refit.dev/shared/bus"
)

// rig is a cluster in which every service reaches the API server through a killProxy.
type rig struct {
	*harness.Cluster
	killProxies map[bus.Service]*killProxy
	proxies     []*apiproxy.Proxy
}

func (r *rig) addKillProxy(ctx context.Context, service bus.Service) error {
	proxy, err := apiproxy.Start(r.Service(service).Kubeconfig, func(upstream *httputil.ReverseProxy) http.Handler {
		r.killProxies[service] = newKillProxy(upstream, func() error { return r.kill(ctx, service) })
		return r.killProxies[service]
	})
	if err != nil {
		return err
	}
	r.proxies = append(r.proxies, proxy)
	// A long lease costs no time here, since kill deletes it. It keeps a busy machine from causing restarts that the
	// test did not ask for.
	return r.Reconfigure(ctx, service, "--kubeconfig="+proxy.Kubeconfig, "--lease-duration=8s")
}

// kill kills a service and launches it again. It deletes the lease, so that the new process need not wait for it to
// expire.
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

// disconnect closes the proxies. Stop the cluster first, because a proxy waits for its clients' watches to end.
func (r *rig) disconnect() {
	for _, proxy := range r.proxies {
		proxy.Close()
	}
}
