package simnode

import (
	"errors"
	"net/netip"
	"testing"
)

func TestAnAddressComesBackOnlyAfterAllTheOthers(t *testing.T) {
	pool := addressPoolOf(netip.MustParsePrefix("198.18.0.0/30"))
	take := func(want string) {
		t.Helper()
		if got, err := pool.take(); err != nil || got.String() != want {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	}
	take("198.18.0.1")
	pool.release(netip.MustParseAddr("198.18.0.1"))
	take("198.18.0.2")
	take("198.18.0.3")
	take("198.18.0.1")
	if _, err := pool.take(); !errors.Is(err, errNoAddress) {
		t.Errorf("taking from a full pool: got %v", err)
	}
}
