package process

// Name is what the child's Spec calls it.
func (p *Process) Name() string { return p.spec.Name }

// Restart kills the child, and starts another from the same Spec.
func (p *Process) Restart() (*Process, error) {
	p.Kill()
	return Start(p.spec)
}
