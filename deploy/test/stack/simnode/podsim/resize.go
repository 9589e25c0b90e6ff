package podsim

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A simulated node has room for anything. These annotations on a pod give the most CPU that its
// containers may request in all, and so make the node put off or refuse a resize.
const (
	// FreeCPUAnnotation is what the node can spare at present. Beyond it, a resize is Deferred.
	FreeCPUAnnotation = "simulated.refit.dev/free-cpu"
	// NodeCPUAnnotation is all that the node has. Beyond it, a resize is Infeasible.
	NodeCPUAnnotation = "simulated.refit.dev/node-cpu"
)

// allocate grants the resources in the spec, either to every container or to none. Until they are granted, containers
// run and restart with their previous resources.
func (p *stepper) allocate() {
	wanted, grows := map[string]corev1.ResourceRequirements{}, false
	var total resource.Quantity
	for _, m := range p.members {
		granted := p.allocated[m.Name].Requests
		wanted[m.Name], grows = m.Resources, grows || m.Resources.Requests.Cpu().Cmp(*granted.Cpu()) > 0
		total.Add(*m.Resources.Requests.Cpu())
	}
	if p.unallocated = (obstacle{}); p.allocated != nil && grows {
		p.unallocated = p.shortage(total)
	}
	if p.unallocated == (obstacle{}) {
		p.allocated = wanted
		return
	}
	for i, m := range p.members {
		p.members[i].Container = m.DeepCopy()
		p.members[i].Resources = p.allocated[m.Name]
	}
}

func (p *stepper) shortage(cpu resource.Quantity) obstacle {
	exceeds := func(annotation string) bool {
		most, err := resource.ParseQuantity(p.pod.Annotations[annotation])
		return err == nil && cpu.Cmp(most) > 0
	}
	switch {
	case exceeds(NodeCPUAnnotation):
		return obstacle{
			corev1.PodReasonInfeasible,
			fmt.Sprintf("Node didn't have enough capacity: cpu, requested: %d", cpu.MilliValue()),
		}
	case exceeds(FreeCPUAnnotation):
		return obstacle{
			corev1.PodReasonDeferred,
			fmt.Sprintf("Node didn't have enough resource: cpu, requested: %d", cpu.MilliValue()),
		}
	default:
		return obstacle{}
	}
}
