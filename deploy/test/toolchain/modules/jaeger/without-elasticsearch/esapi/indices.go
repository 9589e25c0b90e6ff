// Package esapi declares what Jaeger names of the real package.
package esapi

import "io"

// Indices is never made.
type Indices struct {
	PutIndexTemplate func(name string, body io.Reader) (*Response, error)
}

// Response is never made.
type Response struct{ StatusCode int }
