package crash

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// killProxy is a proxy between a service and the API server. It forwards one write at a time. It can kill the service
// after the API server has stored a write, and before the service gets the response.
type killProxy struct {
	upstream *httputil.ReverseProxy
	// volatile matches the timestamps and resource versions that differ when the same write is repeated.
	volatile *regexp.Regexp
	// kill kills the service and starts its next process.
	kill func() error
	// kills counts the kills, so that writes which a killed process had queued are not forwarded.
	kills atomic.Int64
	// killedAt is the time of the latest kill, in Unix nanoseconds.
	killedAt atomic.Int64

	mu    sync.Mutex
	fatal func(Write) bool
	seen  map[string]bool
	tally Tally
	err   error
}

// Write is a service's write that the API server has accepted.
type Write struct {
	// Number counts from 1.
	Number int
	// Repeat is set if the service has made the same write before, ignoring timestamps and resource versions.
	Repeat bool
}

// Tally is what one service did in one run.
type Tally struct {
	// Writes is how many writes the API server accepted.
	Writes int
	// Fatal has the method and path of each write after which the service was killed.
	Fatal []string
}

func newKillProxy(upstream *httputil.ReverseProxy, kill func() error) *killProxy {
	return &killProxy{
		upstream: upstream,
		kill:     kill,
		volatile: regexp.MustCompile(timestamp + `|resourceVersion"(,"value")?:"\d+"`),
	}
}

// arm resets the count of writes. From now on, the service is killed after each write that fatal selects.
func (p *killProxy) arm(fatal func(Write) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fatal, p.seen, p.tally, p.err = fatal, map[string]bool{}, Tally{}, nil
}

func (p *killProxy) disarm() (Tally, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fatal = nil
	return p.tally, p.err
}

func (p *killProxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if !isWrite(request) {
		p.upstream.ServeHTTP(w, request)
		return
	}
	kills := p.kills.Load()
	body, err := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil || kills != p.kills.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	answer := httptest.NewRecorder()
	p.upstream.ServeHTTP(answer, request)
	if p.fatal != nil && answer.Code < http.StatusMultipleChoices &&
		p.recordWrite(request.Method+" "+request.URL.Path, body) {
		p.err = errors.Join(p.err, p.kill())
		p.kills.Add(1)
		p.killedAt.Store(time.Now().UnixNano())
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (p *killProxy) recordWrite(what string, body []byte) bool {
	content := what + string(p.volatile.ReplaceAll(body, nil))
	p.tally.Writes++
	fatal := p.fatal(Write{Number: p.tally.Writes, Repeat: p.seen[content]})
	p.seen[content] = true
	if fatal {
		p.tally.Fatal = append(p.tally.Fatal, what)
	}
	return fatal
}

// isWrite reports whether a request changes state that Refit later decides by. Leases, events, access reviews and dry
// runs do not.
func isWrite(request *http.Request) bool {
	path := request.URL.Path
	ignored := strings.Contains(path, "/leases") || strings.Contains(path, "/events") ||
		strings.Contains(path, "/authorization.k8s.io/")
	return request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") && !ignored
}
