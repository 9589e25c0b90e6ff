package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

const dependencyLimit = 5 * time.Second

// shop answers with its name and version. If it has a dependency, it calls that first, and fails if the call fails.
type shop struct {
	identity, dependency string
	client               *http.Client
}

func (s shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.dependency != "" {
		if err := s.ask(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
	}
	fmt.Fprintln(w, s.identity)
}

func (s shop) ask(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.dependency, nil)
	if err != nil {
		return err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	// A connection is used again only if its answer was read.
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", s.dependency, response.Status)
	}
	return nil
}
