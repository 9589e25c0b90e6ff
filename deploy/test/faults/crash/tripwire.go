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
type tripwire struct {
	upstream *httputil.ReverseProxy
	// volatile matches the timestamps and resource versions that differ when the same write is repeated.
	moments *regexp.Regexp
	// kill kills the service and starts its next process.
	kill func() error
	// kills counts the kills, so that writes which a killed process had queued are not forwarded.
	life atomic.Int64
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

func newTripwire(upstream *httputil.ReverseProxy, kill func() error) *tripwire {
	return &tripwire{
		upstream: upstream,
		kill:     kill,
		moments:  regexp.MustCompile(timestamp + `|resourceVersion"(,"value")?:"\d+"`),
	}
}

// arm resets the count of writes. From now on, the service is killed after each write that fatal selects.
func (t *tripwire) arm(fatal func(Write) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fatal, t.seen, t.tally, t.err = fatal, map[string]bool{}, Tally{}, nil
}

func (t *tripwire) disarm() (Tally, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.fatal = nil
	return t.tally, t.err
}

func (t *tripwire) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if !isWrite(request) {
		t.upstream.ServeHTTP(w, request)
		return
	}
	life := t.life.Load()
	body, err := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil || life != t.life.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	answer := httptest.NewRecorder()
	t.upstream.ServeHTTP(answer, request)
	if t.fatal != nil && answer.Code < http.StatusMultipleChoices && t.trips(request.Method+" "+request.URL.Path, body) {
		t.err = errors.Join(t.err, t.kill())
		t.life.Add(1)
		t.killedAt.Store(time.Now().UnixNano())
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (t *tripwire) trips(what string, body []byte) bool {
	content := what + string(t.moments.ReplaceAll(body, nil))
	t.tally.Writes++
	fatal := t.fatal(Write{Number: t.tally.Writes, Repeat: t.seen[content]})
	if t.seen[content] = true; fatal {
		t.tally.Fatal = append(t.tally.Fatal, what)
	}
	return fatal
}

// isWrite reports whether a request changes state that Refit later decides by. Leases, events, access reviews and dry
// runs do not.
func isWrite(request *http.Request) bool {
	path := request.URL.Path
	return request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") &&
		!strings.Contains(
			path,
			"/leases",
		) && !strings.Contains(path, "/events") && !strings.Contains(path, "/authorization.k8s.io/")
}
