package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// pod is what the two copies share. Its upstream holds a request for /slow until it is released.
type pod struct {
	*testing.T
	base             settings
	entered, release chan struct{}
	client           *http.Client
}

func newPod(t *testing.T) *pod {
	t.Helper()
	p := &pod{T: t, entered: make(chan struct{}), release: make(chan struct{})}
	upstream := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			close(p.entered)
			<-p.release
		}
	}))
	t.Cleanup(upstream.Close)
	target, err := url.Parse(upstream.URL)
	p.must(err)
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	p.must(err)
	p.must(free.Close())
	// The test's name would make a socket's path too long.
	dir, err := os.MkdirTemp("", "mesh") //nolint:usetesting // See above.
	p.must(err)
	t.Cleanup(func() { p.must(os.RemoveAll(dir)) })
	p.base = settings{address: free.Addr().String(), upstream: target, dir: dir}
	p.client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return p
}

func (p *pod) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *pod) settings(version, peer uint64) settings {
	own := p.base
	own.identity, own.version, own.peer = fmt.Sprint(version), version, peer
	return own
}

// start does as a kubelet does: it runs a copy and waits for its hook.
func (p *pod) start(version, peer uint64) (stop func()) {
	p.Helper()
	ctx, cancel := context.WithCancel(p.Context())
	ended := make(chan error, 1)
	go func() { ended <- run(ctx, p.settings(version, peer)) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			p.Error(err)
		}
	})
	p.Cleanup(stop)
	p.must(await(ctx, p.settings(version, peer)))
	return stop
}

// ask posts, so that the client never hides a failure by trying again.
func (p *pod) ask(path string) (string, error) {
	request, err := http.NewRequestWithContext(p.Context(), http.MethodPost, "http://"+p.base.address+path, nil)
	if err != nil {
		return "", err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return "", err
	}
	return response.Header.Get("X-Proxied-By"), response.Body.Close()
}

func (p *pod) expectAnswerFrom(want string) {
	p.Helper()
	if got, err := p.ask("/"); err != nil || got != want {
		p.Errorf("the answer came from %q, %v; want %q", got, err, want)
	}
}

func TestTheOldCopyFinishesItsRequests(t *testing.T) {
	p := newPod(t)
	stopOld := p.start(1, 0)
	var slow sync.WaitGroup
	slow.Go(func() {
		if got, err := p.ask("/slow"); err != nil || got != "1" {
			t.Errorf("the slow answer came from %q, %v", got, err)
		}
	})
	<-p.entered
	p.start(2, 1)
	slow.Go(stopOld)
	p.must(
		wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			_, err := os.Stat(p.base.controlPath(1))
			return errors.Is(err, os.ErrNotExist), nil
		}),
	)
	p.expectAnswerFrom("2")
	close(p.release)
	slow.Wait()
	p.expectAnswerFrom("2")
}

func TestAKeptConnectionIsAnsweredOnceMoreAndThenMoves(t *testing.T) {
	p := newPod(t)
	p.client = &http.Client{Transport: &http.Transport{MaxConnsPerHost: 1}}
	defer p.client.CloseIdleConnections()
	p.start(1, 0)
	p.expectAnswerFrom("1")
	p.start(2, 1)
	p.expectAnswerFrom("1")
	p.expectAnswerFrom("2")
}

func TestNoConnectionIsLostOverManyHandovers(t *testing.T) {
	p := newPod(t)
	stop := p.start(1, 0)
	for version := uint64(2); version < 30; version++ {
		var clients sync.WaitGroup
		for range 4 {
			clients.Go(func() {
				for range 10 {
					if _, err := p.ask("/"); err != nil {
						t.Error(err)
					}
				}
			})
		}
		next := p.start(version, version-1)
		stop()
		stop = next
		clients.Wait()
	}
}

func TestTheOldCopyOutlivesAFailedSuccessor(t *testing.T) {
	p := newPod(t)
	p.start(1, 0)
	broken := p.settings(2, 1)
	broken.crash = true
	if err := run(t.Context(), broken); !errors.Is(err, errCrashed) {
		t.Errorf("got %v, want %v", err, errCrashed)
	}
	p.expectAnswerFrom("1")

	stop := p.start(3, 1)
	p.expectAnswerFrom("3")
	stop()
	p.expectAnswerFrom("1")
}

func TestACopyWhosePeerIsDeadStartsByItself(t *testing.T) {
	p := newPod(t)
	p.start(2, 1)
	p.expectAnswerFrom("2")
}

func TestIdleCopiesLeaveThePortAlone(t *testing.T) {
	p := newPod(t)
	p.start(0, 1)
	p.start(1, 2)
	p.start(2, 1)
	p.expectAnswerFrom("2")
}

func TestTheHookFailsIfTheCopyNeverServes(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	env := map[string]string{"MESH_DIR": t.TempDir(), "SIDECARSET_VERSION": "2", "SIDECARSET_VERSION_ALT": "1"}
	getenv := func(name string) string { return env[name] }
	if command(ctx, []string{"await"}, getenv) == nil {
		t.Error("the hook passed with nothing running")
	}
	env["MESH_RELEASE"] = "empty"
	if err := command(ctx, []string{"await"}, getenv); err != nil {
		t.Errorf("the empty image's hook: %v", err)
	}
}
