package v1alpha1

// UndoAnnotation returns a rollout's pods to a stored revision, with no Gate and no edit of a spec. Its value is
// <from>/<to>/<id>: the revision that the spec asks for, the revision to return to, and any text that differs from the
// previous request's. Each value is acted on once.
const UndoAnnotation = "refit.dev/undo"

// UndoAnswer is the result of an undo command.
type UndoAnswer struct {
	// Request is the value that the annotation refit.dev/undo had.
	Request string `json:"request"`
	// Refusal says why nothing was done. It is absent if the request was carried out.
	// +optional
	Refusal string `json:"refusal,omitempty"`
}
