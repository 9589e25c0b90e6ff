package lossybus

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestDeliver(t *testing.T) {
	const messages = 100
	var sent strings.Builder
	for i := range messages {
		fmt.Fprintf(&sent, "HMSG refit.%03d 1 2 6\r\n\r\nPING\r\nMSG _INBOX.a 2 2\r\nok\r\nPING\r\n", i)
	}
	deliver := func(p *Proxy) string {
		var got bytes.Buffer
		if err := p.deliver(&got, strings.NewReader(sent.String())); !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		return got.String()
	}
	p := &Proxy{}
	if deliver(p) != sent.String() {
		t.Error("something changed before Disturb")
	}

	p.Disturb(1)
	var subjects []string
	others := 0
	for frames := bufio.NewReader(strings.NewReader(deliver(p))); ; {
		_, subject, err := readFrame(frames)
		if err != nil {
			break
		}
		if strings.HasPrefix(subject, "refit.") {
			subjects = append(subjects, subject)
		} else {
			others++
		}
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(subjects))))
	if others != 2*messages || distinct > messages-10 || len(subjects) == distinct || slices.IsSorted(subjects) {
		t.Errorf("want all %d other frames, and messages lost, repeated and out of order; got %d and %v",
			2*messages, others, subjects)
	}
	if tally := p.Calm(); tally.Dropped == 0 || deliver(p) != sent.String() {
		t.Errorf("after %+v and Calm, messages are still disturbed", tally)
	}
}
