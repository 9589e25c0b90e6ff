package outbound

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Control is what the dialler asks before it connects, so nothing is dialled here.
func TestLinkLocalAddressesAreRefusedUnlessAllowed(t *testing.T) {
	for address, refused := range map[string]bool{
		"169.254.1.2:80":          true,
		"[::ffff:169.254.1.2]:80": true,
		"[fe80::1%eth0]:80":       true,
		"10.0.0.1:80":             false,
		"[2001:db8::1]:443":       false,
	} {
		if err := (Policy{}).Control("tcp", address, nil); errors.Is(err, ErrLinkLocal) != refused {
			t.Errorf("%s: got %v", address, err)
		}
		if err := (Policy{AllowLinkLocal: true}).Control("tcp", address, nil); err != nil {
			t.Errorf("%s, when allowed: got %v", address, err)
		}
	}
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	}))
	defer server.Close()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	response, err := Policy{}.Transport(Connection{}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if read, err := io.Copy(io.Discard, response.Body); read != MaxReply || !strings.Contains(Cause(err), "over 32 MiB") {
		t.Errorf("read %d bytes, then %v", read, err)
	}
}
