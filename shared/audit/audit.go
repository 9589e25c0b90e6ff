// Package audit keeps the record of who changed or steered a rollout. The record is an annotation that admission works
// out from the stored object in every write, so a user can neither forge nor remove an entry.
package audit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Read returns the entries in an object's annotations, oldest first. A record that does not parse has none.
func Read(annotations map[string]string) []refit.AuditEntry {
	var entries []refit.AuditEntry
	if json.Unmarshal([]byte(annotations[refit.AuditAnnotation]), &entries) != nil {
		return nil
	}
	return entries
}

// Encode returns the annotation's value, which is "" for no entries.
func Encode(entries []refit.AuditEntry) string {
	if len(entries) == 0 {
		return ""
	}
	text, _ := json.Marshal(entries) //nolint:errchkjson // Strings and times always encode.
	return string(text)
}

// Changes returns the entries that are not commands.
func Changes(entries []refit.AuditEntry) []refit.AuditEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry refit.AuditEntry) bool { return !isChange(entry) })
}

func isChange(entry refit.AuditEntry) bool { return entry.Verb == refit.VerbChange }

// Describe puts an entry in words, such as "Step 2 approved by release-manager". It leaves out the time.
func Describe(entry refit.AuditEntry) string {
	_, detail, _ := strings.Cut(entry.Value, "/")
	switch entry.Verb {
	case refit.VerbApprove:
		return fmt.Sprintf("Step %s approved by %s", detail, entry.User)
	case refit.VerbExpedite:
		return fmt.Sprintf("Expedited by %s: %q", entry.User, detail)
	case refit.VerbUndo:
		// The entry is made at admission, before the rollout's service carries the request out or refuses it.
		return "Undo requested by " + entry.User
	default:
		return PastTense(entry.Verb) + " by " + entry.User
	}
}

// PastTense returns a verb as one word with a capital, such as Aborted.
func PastTense(verb refit.Verb) string {
	return map[refit.Verb]string{
		refit.VerbChange: "Changed", refit.VerbApprove: "Approved", refit.VerbAbort: "Aborted",
		refit.VerbPromote: "Promoted", refit.VerbRetry: "Retried", refit.VerbExpedite: "Expedited",
		refit.VerbUndo: "Undone", refit.VerbPause: "Paused", refit.VerbResume: "Resumed",
	}[verb]
}
