// Package sidecars applies the manifests in deploy/examples/sidecars, changes them as their comments
// say, and checks what comes of it. The same scenarios run on simulated nodes and on a real one.
package sidecars

import (
	"sync"
	"testing"

	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/access"
)

// Options say what a cluster can do.
type Options struct {
	// Traffic says that containers really run, and that pods and Services can be reached by their
	// addresses from this process.
	Traffic bool
}

// Run runs every scenario, side by side, on a cluster that has Refit installed in refit-system. Each
// has a namespace and a SidecarSet of its own, and deletes them if it passes.
func Run(t *testing.T, cluster access.Cluster, options Options) {
	admin, err := user.New(cluster)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	for name, play := range map[string]func(*scenario){
		"hot-upgrade":     hotUpgrade,
		"launch-ordered":  launchOrdered,
		"launch-priority": launchPriority,
		"native":          native,
		"bad-tag":         badTag,
		"bad-private-tag": badPrivateTag,
		"resize":          resize,
		"recreate":        recreate,
	} {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				s := &scenario{T: t, Options: options, user: admin, namespace: name}
				s.open()
				play(s)
				s.close()
			})
		})
	}
	running.Wait()
}
