// Package publish pushes images to a registry, each as one index of every architecture that Refit runs on.
package publish

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"refit.dev/deploy/images/archive"
	"refit.dev/deploy/images/catalog"
)

// Publisher pushes to one registry, with the credentials that `docker login` or `podman login` stored.
type Publisher struct {
	root, registry string
}

// New makes a Publisher for the repository at root. registry is a host, with an optional port and path.
func New(root, registry string) Publisher { return Publisher{root: root, registry: registry} }

// Push builds and pushes an image, and returns its reference with both tag and digest.
func (p Publisher) Push(ctx context.Context, spec catalog.Image) (string, error) {
	// Without a host of its own, a name would go to Docker Hub unasked.
	tag, err := name.NewTag(p.registry+strings.TrimPrefix(spec.Reference, catalog.Registry), name.StrictValidation)
	if err != nil || strings.Contains(p.registry, "://") || strings.HasSuffix(p.registry, "/") {
		return "", fmt.Errorf(
			"cannot push %s to %q: the registry must be a host, with an optional port and path, and no scheme",
			spec.Reference,
			p.registry,
		)
	}
	// Check the address and the login first, because compiling takes minutes.
	if err := remote.CheckPushPermission(tag, authn.DefaultKeychain, remote.DefaultTransport); err != nil {
		return "", fmt.Errorf("cannot push %s: %w", tag, err)
	}
	index, err := p.index(ctx, spec)
	if err != nil {
		return "", err
	}
	err = remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return "", fmt.Errorf("pushing %s: %w", tag, err)
	}
	digest, err := index.Digest()
	return tag.String() + "@" + digest.String(), err
}

func (p Publisher) index(ctx context.Context, spec catalog.Image) (v1.ImageIndex, error) {
	// The images have Docker's media types, and some registries refuse those in an OCI index.
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := archive.NewWriter(p.root, arch).Image(ctx, spec)
		if err != nil {
			return nil, fmt.Errorf("building %s for %s: %w", spec.Reference, arch, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
		})
	}
	return index, nil
}
