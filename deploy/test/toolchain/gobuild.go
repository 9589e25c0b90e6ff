package toolchain

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// goBuild says how to build a program from one of the modules under modules/. Each program family
// has a module of its own, so that its dependencies never move Refit's or another's.
type goBuild struct {
	module  string
	main    string
	version string
	// stamps are values for the linker's -X flag.
	stamps []string
	// tags, if set, replace the build tags in GOFLAGS.
	tags string
}

func (b goBuild) linkerFlags() string {
	return strings.Join(append([]string{"-s -w"}, b.stamps...), " -X ")
}

// build returns a directory whose bin holds program.
func (c *Cache) build(ctx context.Context, program Program, b goBuild) (string, error) {
	module := filepath.Join(c.modules, b.module)
	pins, err := os.ReadFile(filepath.Join(module, "go.mod"))
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(append(pins, b.linkerFlags()+b.tags...))
	dir := c.entry(fmt.Sprintf("go-%s-%s-%x", program, b.version, digest[:4]))

	return dir, c.install(ctx, dir, func(staging string) error {
		c.say(fmt.Sprintf("Building %s %s from Go modules; this happens once and can take minutes", program, b.version))
		args := []string{"build", "-v", "-mod=readonly", "-trimpath", "-buildvcs=false", "-ldflags", b.linkerFlags()}
		if b.tags != "" {
			args = append(args, "-tags", b.tags)
		}
		cmd := command(ctx, "go", append(args, "-o", filepath.Join(staging, "bin", string(program)), b.main)...)
		cmd.Dir = module
		// The program runs here, whatever the caller is cross-compiling for.
		cmd.Env = append(cmd.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOOS=", "GOARCH=")
		var output buildOutput
		cmd.Stderr = &output
		if err := c.run(ctx, cmd, func() string { return string(program) + ": " + output.status() }); err != nil {
			return fmt.Errorf("go build: %w%s", err, output.complaints())
		}
		return nil
	})
}

// buildOutput collects what go build -v prints: downloads, compiled packages and errors.
type buildOutput struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *buildOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *buildOutput) sort() (downloads, packages int, others []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for line := range strings.Lines(o.text.String()) {
		switch {
		case strings.HasPrefix(line, "go: downloading "):
			downloads++
		case !strings.Contains(line, " "):
			packages++
		default:
			others = append(others, strings.TrimRight(line, "\n"))
		}
	}
	return downloads, packages, others
}

func (o *buildOutput) status() string {
	downloads, packages, _ := o.sort()
	return fmt.Sprintf("%d modules downloaded, %d packages compiled", downloads, packages)
}

func (o *buildOutput) complaints() string {
	_, _, others := o.sort()
	return strings.Join(append([]string{""}, others...), "\n")
}
