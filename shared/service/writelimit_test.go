package service

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
)

const pod = "/api/v1/namespaces/shop/pods/web"

// server holds each request until it is given a status to answer with.
type server struct {
	holding atomic.Int32
	answers chan int
}

func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	s.holding.Add(1)
	defer s.holding.Add(-1)
	select {
	case status := <-s.answers:
		return &http.Response{StatusCode: status, Body: http.NoBody}, nil
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}

func TestWritesAreHalvedByARefusalAndRecoverWithTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		s, clock := &server{answers: make(chan int)}, clocktesting.NewFakePassiveClock(time.Now())
		client := newWriteLimit(clock).Wrap(s)
		send := func(count int, method, path string) {
			for range count {
				go func() {
					if response, err := client.RoundTrip(httptest.NewRequestWithContext(ctx, method, path, nil)); err == nil {
						response.Body.Close()
					}
				}()
			}
		}
		answer := func(count, status int) {
			for range count {
				s.answers <- status
				synctest.Wait()
			}
		}
		expect := func(when string, want int32) {
			t.Helper()
			synctest.Wait()
			if s.holding.Load() != want {
				t.Fatalf("%s, %d requests are in flight, not %d", when, s.holding.Load(), want)
			}
		}

		send(1, http.MethodPost, pod+"/eviction")
		answer(1, http.StatusTooManyRequests)
		send(8, http.MethodPatch, pod)
		expect("after a budget's refusal", 8)
		answer(1, http.StatusTooManyRequests)
		send(20, http.MethodPatch, pod)
		answer(7, http.StatusOK)
		expect("after the server's", 4)
		clock.SetTime(clock.Now().Add(6 * time.Second))
		answer(1, http.StatusOK)
		expect("six seconds later", 7)
		send(1, http.MethodGet, pod)
		send(1, http.MethodPut, "/apis/coordination.k8s.io/v1/namespaces/refit-system/leases/refit")
		expect("with a read and a lease", 9)
	})
}
