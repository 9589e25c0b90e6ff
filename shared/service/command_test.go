package service

import (
	"strings"
	"testing"
)

func runWith(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	code = execute(t.Context(), Definition{Name: "injector", Version: "1.2.3"}, args, &out, &errOut)
	return code, out.String(), errOut.String()
}

func TestABadFlagGetsOneLine(t *testing.T) {
	for arg, want := range map[string]string{
		"--nope":                          "unknown flag: --nope",
		"extra":                           `unexpected argument "extra"`,
		"--log-level=loud":                "--log-level must be debug, info or error",
		"--log-format=xml":                "--log-format must be json or console",
		"--leader-elect=maybe":            "--leader-elect",
		"--lease-duration=1ms":            "--lease-duration must be at least",
		"--namespace=Refit":               "--namespace",
		"--watch-namespaces=shop,*":       "--watch-namespaces",
		"--metrics-address=8080":          "--metrics-address must look like",
		"--health-address=:99999":         "--health-address must look like",
		"--nats-url=http://user:pw@host":  "--nats-url must list",
		"--nats-password-file=/not/there": "--nats-password-file",
	} {
		code, stdout, stderr := runWith(t, arg)
		if code != exitBadUsage || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, want) ||
			strings.Contains(stderr, "pw@") {
			t.Errorf("%s: got exit %d, %q and %q", arg, code, stdout, stderr)
		}
	}
}

func TestTheEnvironmentFillsFlagsThatWereNotGiven(t *testing.T) {
	t.Setenv("REFIT_LOG_LEVEL", "from-env")
	if _, _, stderr := runWith(t); !strings.Contains(stderr, "from-env") {
		t.Errorf("got %q", stderr)
	}
	if _, _, stderr := runWith(t, "--log-level=from-flag"); !strings.Contains(stderr, "from-flag") {
		t.Errorf("got %q", stderr)
	}
	t.Setenv("REFIT_LEASE_DURATION", "soon")
	if _, _, stderr := runWith(t); stderr != "injector: REFIT_LEASE_DURATION must be a duration, not \"soon\"\n" {
		t.Errorf("got %q", stderr)
	}
}

func TestHelpAndVersion(t *testing.T) {
	for arg, want := range map[string]string{"--help": "[$REFIT_NATS_URL]", "--version": "injector version 1.2.3"} {
		if code, stdout, _ := runWith(t, arg); code != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%s: got exit %d and %q", arg, code, stdout)
		}
	}
}
