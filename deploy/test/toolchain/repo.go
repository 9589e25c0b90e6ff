package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
)

// RepoRoot returns the directory that holds go.work, looking upwards from the working directory.
func RepoRoot() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("finding the repository: %w", err)
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%s is not inside Refit's repository: no go.work there or above", start)
		}
	}
}
