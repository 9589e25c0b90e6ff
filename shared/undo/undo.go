// Package undo reads a request to take a rollout back to an earlier revision.
//
// The request is an annotation and its effect is kept in status, so a tool that syncs specs, or one that
// drops annotations, does not reverse it.
package undo

import (
	"fmt"
	"strings"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// Form describes the annotation's value.
const Form = "<from>/<to>/<id>"

// maxText leaves room for two names of objects.
const maxText = 600

// Request is one value of the annotation.
type Request struct {
	Text string
	// From is the revision that the spec asked for when the request was made.
	From, To string
	// Refusal says why it cannot be carried out, if it cannot.
	Refusal string
}

// New makes a request that id tells from any other between the same revisions.
func New(from, to, id string) Request {
	return Request{Text: from + "/" + to + "/" + id, From: from, To: to}
}

// Parse reports false if text does not have the Form.
func Parse(text string) (Request, bool) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 || parts[0] == "" || parts[1] == "" || len(text) > maxText {
		return Request{}, false
	}
	return New(parts[0], parts[1], parts[2]), true
}

// Pending returns the request that has not been answered, or nil. asked is the revision of the present
// spec, and kept reports whether the rollout still has a revision.
func Pending(
	annotations map[string]string,
	last *refit.UndoAnswer,
	asked string,
	kept func(revision string) bool,
) *Request {
	request, valid := Parse(annotations[refit.UndoAnnotation])
	switch {
	case !valid || (last != nil && last.Request == request.Text):
		return nil
	case request.From != asked:
		request.Refusal = fmt.Sprintf("the spec no longer asks for %s", request.From)
	case request.To == request.From:
		request.Refusal = fmt.Sprintf("%s is what the spec asks for", request.To)
	case !kept(request.To):
		request.Refusal = fmt.Sprintf("revision %s is not kept", request.To)
	}
	return &request
}

// Accepted reports whether there is a request, and it is to be carried out.
func (r *Request) Accepted() bool { return r != nil && r.Refusal == "" }

// Answer is what status says once the request has been dealt with.
func (r *Request) Answer() *refit.UndoAnswer {
	return &refit.UndoAnswer{Request: r.Text, Refusal: r.Refusal}
}
