package ports

import (
	"net"
	"testing"
)

func TestAPortIsFreeForItsServerAndForNoOtherPool(t *testing.T) {
	var mine, theirs Pool
	defer mine.Release()
	defer theirs.Release()
	address, err := mine.Reserve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if theirs.hold(t.Context(), address) == nil {
		t.Error("a second pool took a reserved port")
	}

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address.String())
	if err != nil {
		t.Fatalf("the server cannot use its port: %v", err)
	}
	defer listener.Close()
	mine.Release()
	if theirs.hold(t.Context(), address) == nil {
		t.Error("a pool took a port that a server listens on")
	}
	listener.Close()
	if err := theirs.hold(t.Context(), address); err != nil {
		t.Errorf("a released port cannot be taken: %v", err)
	}
}
