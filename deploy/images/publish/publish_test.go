package publish

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"refit.dev/deploy/images/archive"
	"refit.dev/deploy/images/catalog"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startRegistry returns the address of one that takes only me:secret, and logs in with password.
func startRegistry(t *testing.T, password string) string {
	t.Helper()
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if user, given, _ := request.BasicAuth(); user != "me" || given != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	address, dir := server.Listener.Addr().String(), t.TempDir()
	must(
		t,
		os.WriteFile(
			filepath.Join(dir, "config.json"),
			fmt.Appendf(nil, `{"auths": {%q: {"username": "me", "password": %q}}}`, address, password),
			0o600,
		),
	)
	t.Setenv("DOCKER_CONFIG", dir)
	return address
}

// pause stands in for the services, which take minutes to compile for another architecture.
func pause() catalog.Image { return catalog.Node.Images("")[0] }

func TestEachArchitecturePullsItsOwnImage(t *testing.T) {
	root, err := filepath.Abs("../../..")
	must(t, err)
	address := startRegistry(t, "secret")
	pushed, err := New(root, address+"/team").Push(t.Context(), pause())
	must(t, err)
	tag, digest, _ := strings.Cut(pushed, "@")
	reference, err := name.NewTag(address + "/team/node/pause:1")
	must(t, err)
	login := remote.WithAuthFromKeychain(authn.DefaultKeychain)
	stored, err := remote.Head(reference, login)
	must(t, err)
	if tag != reference.String() || digest != stored.Digest.String() || !stored.MediaType.IsIndex() {
		t.Errorf("pushed %s, and the registry has %+v", pushed, stored)
	}
	for _, arch := range []string{"amd64", "arm64"} {
		pulled, err := remote.Image(reference, login, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		must(t, err)
		must(t, validate.Image(pulled))
		built, err := archive.NewWriter(root, arch).Image(t.Context(), pause())
		must(t, err)
		got, _ := pulled.Digest()
		if want, _ := built.Digest(); got != want {
			t.Errorf("%s pulls %s, not %s", arch, got, want)
		}
	}
}

func TestMistakesShowBeforeAnythingIsCompiled(t *testing.T) {
	address := startRegistry(t, "wrong")
	for registry, want := range map[string]string{
		address:             "401",
		"http://" + address: "no scheme",
		address + "/":       "must be a host",
		address + "/Team":   "must be a host",
	} {
		_, err := New(t.TempDir(), registry).Push(t.Context(), pause())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", registry, err, want)
		}
	}
}
