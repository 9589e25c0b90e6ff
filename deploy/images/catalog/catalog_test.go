package catalog_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"refit.dev/deploy/images/catalog"
)

// Only make images compiles the catalog's programs, so a package that has moved would otherwise first fail in make e2e.
func TestEveryProgramIsAMainPackage(t *testing.T) {
	seen := map[catalog.Program]bool{}
	for _, group := range catalog.Groups() {
		for _, image := range group.Images("test") {
			if seen[image.Program] {
				continue
			}
			seen[image.Program] = true
			list := exec.CommandContext(t.Context(), "go", "list", "-find", "-f", "{{.Name}}", image.Program.Package)
			list.Dir = filepath.Join("..", "..", "..", image.Program.Module)
			list.Stderr = t.Output()
			name, err := list.Output()
			if err != nil || strings.TrimSpace(string(name)) != "main" {
				t.Errorf("%s: %s is package %q: %v", image.Reference, image.Program.Package, name, err)
			}
		}
	}
}
