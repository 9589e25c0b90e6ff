package rules

// checkRest judges a write to a pod. A pod is disturbed by being created, taken down or given an image.
func (r *replay) checkRest(p *pod, disturbed bool) {
	if disturbed && r.Rest > 0 && r.version > r.Rest {
		r.report(NoRestarts, "%s was disturbed when there was nothing to roll out", p.Name)
	}
}
