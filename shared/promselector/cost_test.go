package promselector

import (
	"strings"
	"testing"
)

func TestASelectorThatIsCostlyToCompileIsRefused(t *testing.T) {
	for pattern, refused := range map[string]bool{
		"(" + strings.Repeat("ab", 100) + "){1000}":      true,
		strings.Repeat(`\\pL`, 200):                      true,
		`[0-9a-f]{8,10}-\\pL+`:                           false,
		strings.Repeat("web-5d4f-x2[.]z|", 5000) + "web": false,
	} {
		if _, err := Parse("up{a=~ # why\n\"" + pattern + `"}`); (err != nil) != refused {
			t.Errorf("%.40s: got %v", pattern, err)
		}
	}
}
