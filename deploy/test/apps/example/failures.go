package main

import (
	"fmt"
	"net/http"
	"sync"
)

const (
	faultFlaky = "flaky"
	flakyShare = 0.05
)

// failures fails a share of requests. The failures are evenly spaced, so that even a short test sees the true share.
type failures struct {
	mu          sync.Mutex
	share, owed float64
}

func newFailures(env environment) *failures {
	if env.get("EXAMPLE_FAULT") == faultFlaky {
		return &failures{share: flakyShare}
	}
	return &failures{}
}

func (f *failures) due() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.owed += f.share; f.owed < 1 {
		return false
	}
	f.owed--
	return true
}

func (f *failures) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.due() {
			http.Error(w, "failing a share of requests, on purpose", http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// set reads a new share from a request's body. Tests use it to begin and end an outage.
func (f *failures) set(w http.ResponseWriter, r *http.Request) {
	const limit = 64
	var share float64
	_, err := fmt.Fscan(http.MaxBytesReader(w, r.Body, limit), &share)
	if valid := share >= 0 && share <= 1; err != nil || !valid {
		http.Error(w, "the body must be a number from 0 to 1", http.StatusBadRequest)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.share = share
}
