package cpulock

import (
	"context"
	"errors"
	"testing"
)

func TestOneHolderAtATime(t *testing.T) {
	root := t.TempDir()
	release, err := Acquire(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}

	brief, cancel := context.WithTimeout(t.Context(), retryInterval)
	defer cancel()
	if _, err := Acquire(brief, root); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("acquiring a lock that is held ended with %v, and should have run out of time", err)
	}

	release()
	release, err = Acquire(t.Context(), root)
	if err != nil {
		t.Fatalf("acquiring a lock that was released: %v", err)
	}
	release()
}
