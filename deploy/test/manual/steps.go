package manual

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Step is one shell block of a guide, with the result that the guide promises.
type Step struct {
	Line   int
	Script string
	// ExitCode is 0 unless the fence says otherwise, as in "sh exit=2".
	ExitCode int
	// Output is the text of a "text" block that follows the shell block, if there is one.
	Output string
}

// Steps returns a guide's shell blocks in order. Blocks of YAML are only illustrations. Any other kind of block is
// an error, so that a mistyped fence cannot keep a command from being tested.
func (p Page) Steps() ([]Step, error) {
	var steps []Step
	for _, block := range p.Blocks {
		code, hasCode := strings.CutPrefix(block.Info, "sh exit=")
		switch {
		case block.Info == "sh":
			steps = append(steps, Step{Line: block.Line, Script: block.Text})
		case hasCode:
			exitCode, err := strconv.Atoi(code)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", block.Line, err)
			}
			steps = append(steps, Step{Line: block.Line, Script: block.Text, ExitCode: exitCode})
		case block.Info == "text" && len(steps) > 0 && steps[len(steps)-1].Output == "":
			steps[len(steps)-1].Output = block.Text
		case block.Info != "yaml":
			return nil, fmt.Errorf("line %d: a %q block is neither a command nor a command's output", block.Line, block.Info)
		}
	}
	return steps, nil
}

// Verify returns an error unless a script's result is the one that the guide promises.
//
// Each line of Output must equal a line that was printed, in order. Other lines may come between them. The amount of
// white space does not matter, and "..." stands for any text within a line.
func (s Step) Verify(exitCode int, printed string) error {
	if exitCode != s.ExitCode {
		return fmt.Errorf("the exit code is %d, and the guide says %d", exitCode, s.ExitCode)
	}
	rest := squeeze(printed)
	for shown := range strings.SplitSeq(squeeze(s.Output), "\n") {
		if shown == "" || shown == "..." {
			continue
		}
		pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), regexp.QuoteMeta("..."), ".*")
		found := regexp.MustCompile("(?m)^" + pattern + "$").FindStringIndex(rest)
		if found == nil {
			return fmt.Errorf("the guide shows a line that was not printed: %s", shown)
		}
		rest = rest[found[1]:]
	}
	return nil
}

// squeeze trims each line, and leaves one space between its words.
func squeeze(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}
