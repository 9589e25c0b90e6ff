package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
)

// settings is the configuration of one of a pod's two copies, read from its environment.
type settings struct {
	identity      string
	address       string
	upstream      *url.URL
	empty, crash  bool
	version, peer uint64
	// dir is a volume that both copies mount.
	dir string
}

func readSettings(getenv func(string) string) (settings, error) {
	// A sidecar that is not upgraded hot is given no versions, and has no peer.
	version, versionErr := strconv.ParseUint(cmp.Or(getenv("SIDECARSET_VERSION"), "1"), 10, 64)
	peer, peerErr := strconv.ParseUint(cmp.Or(getenv("SIDECARSET_VERSION_ALT"), "0"), 10, 64)
	upstream, upstreamErr := url.Parse(getenv("MESH_UPSTREAM"))
	if err := errors.Join(versionErr, peerErr, upstreamErr); err != nil {
		return settings{}, fmt.Errorf("reading the environment: %w", err)
	}
	return settings{
		identity: "mesh " + getenv("MESH_RELEASE"), address: getenv("MESH_ADDRESS"), upstream: upstream,
		empty: getenv("MESH_RELEASE") == "empty", crash: getenv("MESH_FAULT") == "crash",
		version: version, peer: peer, dir: getenv("MESH_DIR"),
	}, nil
}

// idle reports whether this copy must not serve. That includes an old copy that was restarted after its successor had
// started.
func (s settings) idle() bool { return s.empty || s.version == 0 || s.version < s.peer }

func (s settings) controlPath(version uint64) string {
	return filepath.Join(s.dir, strconv.FormatUint(version, 10)+".sock")
}
