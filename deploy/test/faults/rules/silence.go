package rules

import (
	"fmt"
	"strconv"
	"strings"
)

// quietRenewals is how many lease renewals must go by with no other request. They take three seconds with the
// embedded stack's short lease.
const quietRenewals = 6

// SilenceDetector tells from a service's metrics when it has stopped making API requests. It measures time in the
// service's own lease renewals, so that a hung process is not mistaken for an idle one. The zero value is usable.
type SilenceDetector struct {
	started          bool
	renewals, others float64
}

// Silent takes the latest metrics, and returns a Violation until only renewals have been sent for a while.
func (l *SilenceDetector) Silent(service, metrics string) error {
	var renewals, others float64
	for line := range strings.Lines(metrics) {
		if !strings.HasPrefix(line, "rest_client_requests_total{") {
			continue
		}
		count, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
		if err != nil {
			return fmt.Errorf("reading the metrics of %s: %w", service, err)
		}
		// Only lease renewals use PUT. Refit makes its other updates with PATCH.
		if strings.Contains(line, `method="PUT"`) {
			renewals += count
		} else {
			others += count
		}
	}
	if !l.started || others != l.others || renewals < l.renewals {
		*l = SilenceDetector{started: true, renewals: renewals, others: others}
	}
	if quiet := renewals - l.renewals; quiet < quietRenewals {
		return Violation{
			Rule:   Silence,
			Detail: fmt.Sprintf("%s has renewed its lease only %v times since its last other request", service, quiet),
		}
	}
	return nil
}
