// Package elasticsearch leaves Elasticsearch 8 out of Refit's Jaeger, which keeps its traces in
// memory. Jaeger has no build tag for that, and the real client is over half a million lines to
// compile. This declares only what Jaeger names.
package elasticsearch

import (
	"errors"
	"net/http"

	"github.com/elastic/go-elasticsearch/v9/esapi"
)

// Config has the fields that Jaeger sets.
type Config struct {
	Addresses                                 []string
	Username, Password                        string
	DiscoverNodesOnStart, CompressRequestBody bool
	Header                                    http.Header
	Transport                                 http.RoundTripper
}

// Client is never made.
type Client struct{ Indices *esapi.Indices }

// NewClient always fails.
func NewClient(Config) (*Client, error) {
	return nil, errors.New("this Jaeger was built without Elasticsearch 8")
}
