package integration

import (
	"context"
	"io"
	"net/http"
	"net/http/httputil"
	"path"
	"slices"
	"sync"
	"testing/iotest"

	"refit.dev/deploy/test/stack/apiproxy"
	"refit.dev/shared/bus"
)

// lag is a proxy between a service and the API server. It can delay one resource's watch events, so that this cache
// is stale while the others are current. It can also lose or fail writes.
type lag struct {
	mu sync.Mutex
	// held has a channel for each resource whose events are delayed. Closing it lets them through.
	held map[string]chan struct{}
	// reads has the path of every request that was neither a watch nor a write.
	reads []string
	// unanswered is the path of a write whose next success is never reported to the service.
	unanswered string
	// cut is the resource whose next patch that succeeds is to end with a broken stream.
	cut string
	// failing is a path whose patches never get to the API server, and failed counts them.
	failing string
	failed  int
}

// lagOf restarts a service behind a lag, and stops it when the test ends. Let the service do some work before
// delaying any events, or its caches may never fill.
func (a *app) lagOf(name bus.Service) *lag {
	a.t.Helper()
	l := &lag{held: map[string]chan struct{}{}}
	a.restartBehindProxy(name, func(upstream *httputil.ReverseProxy) http.Handler {
		upstream.ModifyResponse = l.intercept
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if l.fails(request) {
				http.Error(w, "etcd is away", http.StatusInternalServerError)
			} else {
				upstream.ServeHTTP(w, request)
			}
		})
	})
	return l
}

// restartBehindProxy restarts a service with a handler between it and the API server, and stops it when the test ends.
func (a *app) restartBehindProxy(name bus.Service, handler func(*httputil.ReverseProxy) http.Handler, flags ...string) {
	a.t.Helper()
	service := a.stack.Service(name)
	front, err := apiproxy.Start(service.Kubeconfig, handler)
	a.must(err)
	a.t.Cleanup(func() {
		defer front.Close()
		a.must(service.Stop(context.WithoutCancel(a.t.Context())))
	})
	a.must(service.Restart(a.t.Context(), append(flags, "--kubeconfig="+front.Kubeconfig)...))
}

func (l *lag) intercept(response *http.Response) error {
	if l.losesAnswer(response) {
		<-response.Request.Context().Done()
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if request := response.Request; request.URL.Query().Has("watch") {
		response.Body = laggingWatch{ReadCloser: response.Body, lag: l, resource: path.Base(request.URL.Path)}
	} else if request.Method == http.MethodGet {
		l.reads = append(l.reads, request.URL.Path)
	} else if request.Method == http.MethodPatch && path.Base(path.Dir(request.URL.Path)) == l.cut {
		l.breakOff(response)
	}
	return nil
}

func (l *lag) breakOff(response *http.Response) {
	if response.StatusCode == http.StatusOK {
		l.cut = ""
		_ = response.Body.Close()
		response.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
		return
	}
	// The cache was held back a moment too soon, and no patch will succeed until it has had the earlier events.
	select {
	case l.held[l.cut] <- struct{}{}:
	default:
	}
}

// loseAnswer lets the next patch of path be stored, and withholds the response until the service times out.
func (l *lag) loseAnswer(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unanswered = path
}

// cutAnswer lets the next patch of a resource be stored, and then breaks the connection as a killed API server would.
func (l *lag) cutAnswer(resource string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = resource
}

// failPatches answers every patch of path with an error that does not say whether it was stored.
func (l *lag) failPatches(path string) (count func() int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failing, l.failed = path, 0
	return func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.failed
	}
}

func (l *lag) fails(request *http.Request) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if request.Method != http.MethodPatch || request.URL.Path != l.failing {
		return false
	}
	l.failed++
	return true
}

func (l *lag) readsOf(path string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(l.reads), func(read string) bool { return read != path }))
}

func (l *lag) losesAnswer(response *http.Response) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if response.Request.Method != http.MethodPatch || response.Request.URL.Path != l.unanswered ||
		response.StatusCode != http.StatusOK {
		return false
	}
	l.unanswered = ""
	return true
}

type laggingWatch struct {
	io.ReadCloser
	lag      *lag
	resource string
}

func (w laggingWatch) Read(into []byte) (int, error) {
	count, err := w.ReadCloser.Read(into)
	w.lag.mu.Lock()
	passing := w.lag.held[w.resource]
	w.lag.mu.Unlock()
	if passing != nil {
		<-passing
	}
	return count, err
}

// holdBack delays a resource's events until catchUp is called, or the test ends.
func (a *app) holdBack(l *lag, resource string) (catchUp func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	passing := make(chan struct{})
	l.held[resource], catchUp = passing, sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, resource)
		close(passing)
	})
	a.t.Cleanup(catchUp)
	return catchUp
}

// awaitDoubt waits until the service has listed one of the app's resources twice. That shows that it found its cache
// stale the first time, and waited instead of acting.
func (a *app) awaitDoubt(l *lag, resource string) {
	a.t.Helper()
	eventually(a.t, func(context.Context) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		lists := slices.DeleteFunc(slices.Clone(l.reads), func(read string) bool {
			return path.Base(read) != resource || path.Base(path.Dir(read)) != a.name
		})
		return equal("the lists of "+resource+", up to two", min(len(lists), 2), 2)
	})
}

// awaitLookup waits until the service has asked the API server for one of the app's pods by name, as it does when its
// cache has long lacked a pod that it created.
func (a *app) awaitLookup(l *lag) {
	a.t.Helper()
	eventually(a.t, func(context.Context) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		isLookup := func(read string) bool { return path.Dir(read) == "/api/v1/namespaces/"+a.name+"/pods" }
		return equal("whether a pod was looked up", slices.ContainsFunc(l.reads, isLookup), true)
	})
}
