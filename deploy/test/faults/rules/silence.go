package rules

import (
	"fmt"
	"strconv"
	"strings"
)

// quietRenewals take three seconds with the shortest lease of the embedded stack.
const quietRenewals = 6

// Listener tells from a service's metrics when it has fallen silent. Its clock is the service's own lease
// renewals, so that a process that is stuck does not pass for a quiet one. The zero value is usable.
type Listener struct {
	heard            bool
	renewals, others float64
}

// Silent takes the latest metrics, and returns a Violation until only renewals have been sent for a while.
func (l *Listener) Silent(service, metrics string) error {
	var renewals, others float64
	for line := range strings.Lines(metrics) {
		if !strings.HasPrefix(line, "rest_client_requests_total{") {
			continue
		}
		count, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
		if err != nil {
			return fmt.Errorf("reading the metrics of %s: %w", service, err)
		}
		// Refit patches everything else.
		if strings.Contains(line, `method="PUT"`) {
			renewals += count
		} else {
			others += count
		}
	}
	if !l.heard || others != l.others || renewals < l.renewals {
		*l = Listener{heard: true, renewals: renewals, others: others}
	}
	if quiet := renewals - l.renewals; quiet < quietRenewals {
		return Violation{
			Rule:   Silence,
			Detail: fmt.Sprintf("%s has renewed its lease only %v times since its last other request", service, quiet),
		}
	}
	return nil
}
