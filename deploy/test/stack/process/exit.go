package process

import (
	"fmt"
	"io"
	"os"
	"strings"
)

const (
	tailLines = 15
	tailBytes = 8 << 10
)

// ExitError says that a child has ended. Its text includes the end of the child's log, because the
// log itself is often removed before anyone reads the error.
type ExitError struct {
	Name string
	// Status is nil for exit status 0, and otherwise usually an *exec.ExitError.
	Status error
	tail   string
}

func (e *ExitError) Error() string {
	if e.Status == nil {
		return e.Name + " ended: exit status 0" + e.tail
	}
	return fmt.Sprintf("%s ended: %v%s", e.Name, e.Status, e.tail)
}

func (e *ExitError) Unwrap() error { return e.Status }

// tail formats the last lines of a log for appending to an error.
func tail(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	// Seeking fails on a shorter file, which is then read from its start.
	_, _ = file.Seek(-tailBytes, io.SeekEnd)
	text, err := io.ReadAll(file)
	if err != nil || len(text) == 0 {
		return ""
	}
	lines := strings.Split(strings.TrimRight(string(text), "\n"), "\n")
	lines = lines[max(0, len(lines)-tailLines):]
	return fmt.Sprintf("\nlast lines of %s:\n  %s", path, strings.Join(lines, "\n  "))
}
