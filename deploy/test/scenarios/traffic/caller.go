package traffic

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const requestLimit = 20 * time.Second

// caller sends requests to one address, one at a time. It does not use http.Client, which would hide a reset
// connection by retrying on another.
type caller struct {
	address string
	// keepAlive keeps a connection until the server says that it is over.
	keepAlive bool
	conn      net.Conn
	reader    *bufio.Reader
}

func (c *caller) String() string { return fmt.Sprintf("%s (keep-alive %t)", c.address, c.keepAlive) }

// call returns who answered: the app's name and version, after any proxy's.
func (c *caller) call(ctx context.Context) (who string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.address, nil)
	if err != nil {
		return "", err
	}
	request.Close = !c.keepAlive
	if c.conn == nil {
		if c.conn, err = (&net.Dialer{Timeout: requestLimit}).DialContext(ctx, "tcp", c.address); err != nil {
			return "", err
		}
		c.reader = bufio.NewReader(c.conn)
	}
	reusable := false
	defer func() {
		if !reusable {
			c.hangUp()
		}
	}()
	if err := c.conn.SetDeadline(time.Now().Add(requestLimit)); err != nil {
		return "", err
	}
	if err := request.Write(c.conn); err != nil {
		return "", err
	}
	response, err := http.ReadResponse(c.reader, request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	reusable = c.keepAlive && !response.Close
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the answer is %s %q", response.Status, body)
	}
	return strings.Join(append(response.Header.Values("X-Proxied-By"), strings.TrimSpace(string(body))), ", "), nil
}

func (c *caller) hangUp() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}
