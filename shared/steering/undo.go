package steering

import (
	"fmt"
	"strings"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// UndoFormat describes the value of the undo annotation.
const UndoFormat = "<from>/<to>/<id>"

// maxUndoLength is enough for two object names and an ID.
const maxUndoLength = 600

// UndoRequest asks a rollout to return to an earlier revision, while its spec stays as it is.
// The effect is kept in the rollout's status, so a tool that removes the annotation does not reverse it.
type UndoRequest struct {
	// Text is the annotation's value.
	Text string
	// From is the revision that the spec asked for when the request was made. To is the revision to return to.
	From, To string
	// Refusal says why the request cannot be carried out. It is empty if it can.
	Refusal string
}

// NewUndo makes a request. id distinguishes it from earlier requests between the same two revisions.
func NewUndo(from, to, id string) UndoRequest {
	return UndoRequest{Text: from + "/" + to + "/" + id, From: from, To: to}
}

// ParseUndo reads the annotation's value. It reports false if the text does not have UndoFormat.
func ParseUndo(text string) (UndoRequest, bool) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 || parts[0] == "" || parts[1] == "" || len(text) > maxUndoLength {
		return UndoRequest{}, false
	}
	return NewUndo(parts[0], parts[1], parts[2]), true
}

// PendingUndo returns the request that the rollout has yet to answer, or nil. specRevision is the revision that the
// spec asks for now, and isKept reports whether the rollout still stores a revision.
func PendingUndo(
	annotations map[string]string,
	lastAnswer *refit.UndoAnswer,
	specRevision string,
	isKept func(revision string) bool,
) *UndoRequest {
	request, valid := ParseUndo(annotations[refit.UndoAnnotation])
	answered := lastAnswer != nil && lastAnswer.Request == request.Text
	if !valid || answered {
		return nil
	}
	switch {
	case request.From != specRevision:
		request.Refusal = fmt.Sprintf("the spec no longer asks for %s", request.From)
	case request.To == request.From:
		request.Refusal = fmt.Sprintf("%s is what the spec asks for", request.To)
	case !isKept(request.To):
		request.Refusal = fmt.Sprintf("revision %s is not kept", request.To)
	}
	return &request
}

// Accepted reports whether there is a request, and it is to be carried out.
func (r *UndoRequest) Accepted() bool { return r != nil && r.Refusal == "" }

// Answer is what the rollout's status says once it has carried out or refused the request.
func (r *UndoRequest) Answer() *refit.UndoAnswer {
	return &refit.UndoAnswer{Request: r.Text, Refusal: r.Refusal}
}
