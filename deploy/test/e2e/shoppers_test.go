package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	shopperCount = 4
	shopperPause = 20 * time.Millisecond
	// flakyAnswer is the flaky image's own failure, which reached a backend and so was not lost.
	flakyAnswer = "500 failing a share of requests, on purpose"
)

// shoppers send requests through a gateway, and keep every answer.
type shoppers struct {
	url    string
	client *http.Client

	mu      sync.Mutex
	answers []answer
}

type answer struct {
	sent time.Time
	text string
}

func newShoppers(url string) *shoppers {
	return &shoppers{
		url:    url,
		client: &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: shopperCount}},
	}
}

// ask returns the status and the body, or what went wrong.
func (s *shoppers) ask(ctx context.Context) string {
	// No client or proxy sends a POST twice, so none can hide a request that was lost.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, nil)
	if err != nil {
		return err.Error()
	}
	request.Host = "shop.example.com"
	response, err := s.client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", response.StatusCode, strings.TrimSpace(string(body)))
}

// start sends up to 200 requests a second until stop is called.
func (s *shoppers) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for range shopperCount {
		running.Go(func() {
			ticker := time.NewTicker(shopperPause)
			defer ticker.Stop()
			for ; ctx.Err() == nil; <-ticker.C {
				got := answer{time.Now(), s.ask(context.WithoutCancel(ctx))}
				s.mu.Lock()
				s.answers = append(s.answers, got)
				s.mu.Unlock()
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// between returns the answers to the requests that were sent in a period.
func (s *shoppers) between(from, to time.Time) (answers []answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, got := range s.answers {
		if got.sent.After(from) && got.sent.Before(to) {
			answers = append(answers, got)
		}
	}
	return answers
}

func count(answers []answer, texts ...string) (n int) {
	for _, got := range answers {
		if slices.Contains(texts, got.text) {
			n++
		}
	}
	return n
}
