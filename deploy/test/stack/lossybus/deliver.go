package lossybus

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"
)

// deliver copies what the server sends, until either side fails.
func (p *Proxy) deliver(client io.Writer, server io.Reader) error {
	frames := bufio.NewReader(server)
	var late []byte
	for {
		frame, subject, err := readFrame(frames)
		if err != nil {
			return err
		}
		if strings.HasPrefix(subject, "refit.") {
			frame, late = p.disturb(frame, late)
		}
		if _, err := client.Write(frame); err != nil {
			return err
		}
	}
}

// disturb returns the bytes to send now, and a message to delay until after a later one.
func (p *Proxy) disturb(message, late []byte) (now, later []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.random == nil {
		return message, nil
	}
	switch p.random.IntN(4) {
	case 0:
		p.tally.Dropped++
		return nil, late
	case 1:
		p.tally.Repeated++
		return message, slices.Concat(message, late)
	case 2:
		p.tally.Reordered++
		return nil, slices.Concat(message, late)
	default:
		return slices.Concat(message, late), nil
	}
}

// readFrame reads one operation of NATS' protocol. Only a message has a subject.
func readFrame(from *bufio.Reader) (frame []byte, subject string, err error) {
	line, err := from.ReadString('\n')
	fields := strings.Fields(line)
	if err != nil || len(fields) < 4 || (fields[0] != "MSG" && fields[0] != "HMSG") {
		return []byte(line), "", err
	}
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil {
		return nil, "", err
	}
	body := make([]byte, size+len("\r\n"))
	_, err = io.ReadFull(from, body)
	return append([]byte(line), body...), fields[1], err
}
