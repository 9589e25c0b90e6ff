package promserver

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/crypto/bcrypt"
)

// ScrapeInterval puts two samples in the shortest window that a Gate can have.
const ScrapeInterval = 500 * time.Millisecond

// Labelled returns Options.Scrapes for one endpoint whose series carry their own target labels.
func Labelled(job string, address netip.AddrPort) string {
	return fmt.Sprintf(`- job_name: %q
  honor_labels: true
  static_configs: [{targets: [%q]}]
`, job, address)
}

// configure writes the server's files, and returns the flags that name them.
func configure(options Options) ([]string, error) {
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	config := filepath.Join(options.Dir, "prometheus.yaml")
	text := fmt.Sprintf("global:\n  scrape_interval: %s\n  evaluation_interval: %[1]s\n", ScrapeInterval)
	if options.Replica != "" {
		text += fmt.Sprintf("  external_labels: {prometheus_replica: %q}\n", options.Replica)
	}
	text += "remote_read:\n"
	for _, address := range options.RemoteReads {
		text += fmt.Sprintf("- {url: %q, read_recent: true}\n", address+"/api/v1/read")
	}
	text += "scrape_configs:\n" + options.Scrapes
	if options.Rules != "" {
		text = fmt.Sprintf("rule_files: [%q]\n%s", options.Rules, text)
	}
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		return nil, err
	}
	flags := []string{"--config.file=" + config}
	if options.Login == (Login{}) {
		return flags, nil
	}

	hash, err := bcrypt.GenerateFromPassword([]byte(options.Login.Password), bcrypt.MinCost)
	if err != nil {
		return nil, err
	}
	web := filepath.Join(options.Dir, "web.yaml")
	text = fmt.Sprintf("basic_auth_users: {%q: %q}\n", options.Login.Username, hash)
	return append(flags, "--web.config.file="+web), os.WriteFile(web, []byte(text), 0o600)
}
