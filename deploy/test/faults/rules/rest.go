package rules

// checkRest checks that no pod is created, taken down or given an image after the rollouts have ended.
func (r *replay) checkRest(p *pod, disturbed bool) {
	if disturbed && r.Rest > 0 && r.version > r.Rest {
		r.report(NoRestarts, "%s was disturbed when there was nothing to roll out", p.Name)
	}
}
