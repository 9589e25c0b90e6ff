// Package rules checks what happens in a cluster against the rules in docs/design/architecture.md.
//
// An Observer records every version of every object that a rollout involves, and Judge replays that
// record. It knows Refit's API types and nothing else of Refit: it reads no record that Refit keeps on
// a pod, so a mistake in the planners cannot hide itself here.
package rules

import "fmt"

// Rule is a rule's number.
type Rule int

// The rules that show in a cluster.
const (
	SameEnd    Rule = 1
	OnlyProven Rule = 2
	Budgets    Rule = 3
	Intent     Rule = 4
	DoneIsSeen Rule = 5
	OnlyItsOwn Rule = 6
	NoRestarts Rule = 7
	TrueStatus Rule = 8
	Silence    Rule = 10
)

// Violation is one breach of a rule.
type Violation struct {
	Rule Rule
	// Version is the resourceVersion of the write that broke it, or zero if the end state does.
	Version int64
	Detail  string
}

func (v Violation) Error() string {
	if v.Version == 0 {
		return fmt.Sprintf("rule %d, at the end: %s", v.Rule, v.Detail)
	}
	return fmt.Sprintf("rule %d, at resourceVersion %d: %s", v.Rule, v.Version, v.Detail)
}
