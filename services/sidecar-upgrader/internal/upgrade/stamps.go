package upgrade

import (
	"sync"

	"refit.dev/services/sidecar-upgrader/internal/fleet"
)

// stamps keeps each SidecarSet's fleet.Stamps between reconciles. Only the map needs a lock, since a SidecarSet is
// never reconciled twice at once.
type stamps struct {
	mu           sync.Mutex
	bySidecarSet map[string]*fleet.Stamps
}

func (s *stamps) of(set string) *fleet.Stamps {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bySidecarSet[set] == nil {
		s.bySidecarSet[set] = &fleet.Stamps{}
	}
	return s.bySidecarSet[set]
}

func (s *stamps) forget(set string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.bySidecarSet, set)
}
